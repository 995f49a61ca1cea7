"""The events that a story might join: those of its neighbours, each with its features."""

import numpy as np

from firstwire.compiled import Floats, Ints, kernel
from firstwire.learned.cards import Cards, meaning_of, stored_length
from firstwire.learned.model import chance
from firstwire.learned.neighbours import DATED, FLOOD, HIGHEST_ODDS, NARROWNESS, PACE

_EVENTS = 3  # judged for each story
LEAST_ODDS = -4  # of the neighbour that puts an event forward; the nearest needs none
_EXPECTED_MEMBERS, _UNMET = 8, -5.0  # so many of an event should be neighbours; the odds of any that is not
_MEMBERS, _REACH = 64, 4096  # an event's centre is that of its latest stories, among the stream's latest

BEST, _MEAN, _SHARE, _SUPPORT, _BEHIND, SIZE, TO_CENTRE, COHESION, NEWNESS, _STREAM = range(10)
_OF_STREAM = (PACE, FLOOD, DATED, NARROWNESS)
JOIN_FEATURES = _STREAM + len(_OF_STREAM)


@kernel
def _centre(cards: Cards, seq: int, leader: int, rows: Ints, size: int) -> tuple[float, float]:
    """The cosine of a story's meaning with the mean of the `leader`'s event, and the length of that mean.

    One story's meaning is mostly its own angle on the event. In the mean, the angles cancel.
    """
    ring, event = len(cards) - 1, rows[leader % len(rows)]
    own, total = meaning_of(cards[seq % ring]), meaning_of(cards[leader % ring]).astype(np.int32)
    count, at = 1, seq % len(rows)
    for other in range(seq - 1, max(seq - 1 - min(_REACH, len(rows)), -1), -1):
        if count >= min(size, _MEMBERS):
            break
        at = at - 1 if at else len(rows) - 1
        if rows[at] == event and other != leader and cards[other % ring]["seq"] == other:
            count += 1
            for i, value in enumerate(meaning_of(cards[other % ring])):
                total[i] += value
    product = squares = 0
    for i in range(len(own)):
        product, squares = product + total[i] * own[i], squares + total[i] * total[i]
    unit = stored_length(len(own))
    return product / (unit * np.sqrt(squares) + 1), np.sqrt(squares) / (count * unit)


@kernel
def candidate_events(
    cards: Cards, seq: int, seqs: Ints, odds: Floats, setting: Floats, rows: Ints, sizes: Ints
) -> tuple[Ints, Floats, Floats]:
    """For the likeliest events: each one's best neighbour, its features, and the sum of its chances.

    NEWNESS is left for the caller.
    """
    events, leaders = np.empty(_EVENTS, np.int64), np.empty(_EVENTS, np.int64)
    table, supports = np.zeros((_EVENTS, JOIN_FEATURES), np.float32), np.zeros(_EVENTS, np.float32)
    members, count, total = np.zeros(_EVENTS, np.int64), 0, 0.3
    for other, each in zip(seqs, odds):  # noqa: B905 (Numba's zip takes no options)
        event, place = rows[other % len(rows)], 0
        bounded, likelihood = min(max(each, -HIGHEST_ODDS), HIGHEST_ODDS), chance(each)
        while place < count and events[place] != event:
            place += 1
        if place == count < _EVENTS and event >= 0 and (each > LEAST_ODDS or not count):
            events[place], leaders[place], table[place, BEST] = event, other, bounded
            count += 1
        if place < count:
            supports[place] += likelihood
            table[place, _MEAN] += bounded - _UNMET
            members[place] += 1
        total += likelihood
    for place in range(count):
        size, row = sizes[events[place]], table[place]
        row[_MEAN] = row[_MEAN] / max(min(size, _EXPECTED_MEMBERS), members[place]) + _UNMET
        row[_SHARE], row[_SUPPORT] = supports[place] / total, np.log1p(supports[place])
        row[SIZE], row[_BEHIND] = np.log(size), row[BEST] - table[0, BEST]
        row[TO_CENTRE], row[COHESION] = _centre(cards, seq, leaders[place], rows, size)
        for column, feature in enumerate(_OF_STREAM):
            row[_STREAM + column] = setting[feature]
    return leaders[:count], table[:count], supports[:count]
