"""A new card meets its neighbours: they are found, ranked, and followed if they seem to share its event."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from firstwire.compiled import Floats, Ints, kernel
from firstwire.learned.cards import Card, Cards, Meaning, absorb, heaviest, terms_of
from firstwire.learned.leanings import JOINING, OPENING
from firstwire.learned.lexicon import FRESH, KEY_NAME, SCARCE, count_echoes, view_of
from firstwire.learned.meanings import most_alike
from firstwire.learned.model import Network, chance, log_odds
from firstwire.learned.pairs import compare
from firstwire.representations.probing import find, table_of
from firstwire.representations.views import HEADLINE, NAME, NUMBER

Trend = NDArray[np.float64]  # the stream's share of follow-ups, its seconds between stories, its clock

_BY_TERMS = 14  # neighbours found in the index
_FOLLOWED, _LEAST_CHANCE = 3, 0.15
_LOWEST_ODDS, HIGHEST_ODDS = -10.0, 6.0  # log odds beyond these say no more
_USUAL_GAP, _LONGEST_GAP = 2500, 2 * 86_400  # seconds between stories

PACE, FLOOD, DATED, LENGTH, CROWDING, NARROWNESS = range(6)
_JOINING, _OPENING, _NEAREST_OPENING, _NEAREST_BOND, _MASSES = range(6, 11)
_WEIGHED_VIEWS = tuple(map(view_of, (FRESH, HEADLINE, NAME, NUMBER, KEY_NAME, SCARCE)))
SETTING_FEATURES = _MASSES + len(_WEIGHED_VIEWS)


class Neighbours(NamedTuple):
    """Likeliest first."""

    seqs: Ints
    odds: Floats  # log odds of being about the same event
    features: Floats
    setting: Floats  # what the stream, the story and its nearest neighbour are like


def new_trend() -> Trend:
    return np.array([0.5, _USUAL_GAP, 0])


@kernel
def odds_at(odds: Floats, rank: int) -> float:
    """A neighbour's, within bounds. The lowest if there are not so many."""
    return float(min(max(odds[rank], _LOWEST_ODDS), HIGHEST_ODDS)) if rank < len(odds) else _LOWEST_ODDS


@kernel
def _setting(card: Card, nearest: Card, trend: Trend, followed: float) -> Floats:
    """Also moves the trend on."""
    step = 1 / min(card["seq"] + 5, 200)
    trend[0] += (followed - trend[0]) * step
    if trend[2] != 0:
        trend[1] += (min(max(card["time"] - trend[2], 0), _LONGEST_GAP) - trend[1]) * step
    trend[2] = card["time"]
    setting = np.empty(SETTING_FEATURES, np.float32)
    setting[PACE], setting[FLOOD], setting[DATED] = card["pace"], trend[0], card["time"] != 0
    setting[LENGTH], setting[CROWDING] = card["length"], card["crowding"]
    setting[NARROWNESS], setting[_NEAREST_BOND] = card["narrowness"], nearest["bond"]
    setting[_JOINING], setting[_OPENING] = card["leanings"][JOINING], card["leanings"][OPENING]
    setting[_NEAREST_OPENING] = nearest["leanings"][OPENING]
    for column, view in enumerate(_WEIGHED_VIEWS):
        setting[_MASSES + column] = np.sqrt(card["masses"][view])
    return setting


@kernel
def _candidates(card: Card, found: Ints, scores: Floats, alike: Ints) -> Ints:
    """The best of those `found` by their terms, and any others that are `alike` in meaning."""
    for i, seq in enumerate(found):
        scores[i] /= 1 + (card["seq"] - seq) / 10_000  # in a long window, near misses would crowd out news
    seqs, count, card["crowding"] = np.empty(_BY_TERMS + len(alike), np.int64), 0, 0
    for place in heaviest(scores, _BY_TERMS):
        seqs[count], count = found[place], count + 1
        card["crowding"] += np.sqrt(scores[place]) / _BY_TERMS
    for seq in alike:
        seqs[count] = seq
        count += not (seqs[:count] == seq).any()
    return seqs[:count]


@kernel
def _ranked(card: Card, cards: Cards, unranked: Ints, near: Network) -> tuple[Ints, Floats, Floats]:
    rows = compare(card, cards, unranked % (len(cards) - 1))
    judged = log_odds(near, rows)
    seqs, odds, features = np.empty_like(unranked), np.empty_like(judged), np.empty_like(rows)
    for i in range(len(seqs)):
        rank = 0
        for j in range(len(seqs)):
            rank += judged[j] > judged[i] or (judged[j] == judged[i] and j < i)
        seqs[rank], odds[rank] = unranked[i], judged[i]
        for column in range(rows.shape[1]):
            features[rank, column] = rows[i, column]
    return seqs, odds, features


@kernel
def _follow(card: Card, cards: Cards, seqs: Ints, odds: Floats, total: float) -> Floats:
    """Takes context from these neighbours. Returns the chance that each term only echoes one of them."""
    own = terms_of(card)[0]
    table, echoes = table_of(own), np.zeros(len(own), np.float32)
    for i, seq in enumerate(seqs):
        other, likelihood = cards[seq % (len(cards) - 1)], chance(odds[i])
        if likelihood > _LEAST_CHANCE:
            absorb(card, other, likelihood / max(total, 1) * (1 + (other["support"] - 1) * likelihood))
            for term in terms_of(other)[0]:
                place = table[find(table, own, term)]
                if place >= 0:
                    echoes[place] = max(echoes[place], likelihood)
    return echoes


@kernel
def meet(
    cards: Cards,
    slot: int,
    found: Ints,
    scores: Floats,
    recent: Meaning,
    reach: int,
    by_meaning: int,
    near: Network,
    trend: Trend,
    lexicon: NDArray[np.void],
) -> tuple[Ints, Floats, Floats, Floats]:
    """`cards` is a ring by seq. Its last slot is for an outsider, which teaches `lexicon` nothing."""
    card = cards[slot]
    card["pace"] = np.log(_USUAL_GAP / (trend[1] + 1)) * (card["time"] != 0)
    unranked = _candidates(card, found, scores, most_alike(card, recent, reach, by_meaning))
    seqs, odds, features = _ranked(card, cards, unranked, near)
    total = 0.0
    for each in odds[:_FOLLOWED]:
        total += chance(each)
    echoes = _follow(card, cards, seqs[:_FOLLOWED], odds, total)
    if slot < len(cards) - 1:
        count_echoes(lexicon, terms_of(card)[0], echoes)
    card["bond"] = odds_at(odds, 0)
    nearest = cards[seqs[0] % (len(cards) - 1) if len(seqs) else slot]
    return seqs, odds, features, _setting(card, nearest, trend, min(total, 1))
