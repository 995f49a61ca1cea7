"""The features of a pair of cards. Every learned decision starts from these.

They are few and relative on purpose. Raw encoder similarity, or the number of stories between two reports,
means something else on each wire, and a model that reads them does worse on a wire that it has not seen.
"""

import numpy as np

from firstwire.compiled import Floats, Ints, Terms, kernel
from firstwire.learned.cards import (
    Card,
    Cards,
    add_to_views,
    context_meaning_of,
    context_of,
    meaning_of,
    similarity,
    terms_of,
)
from firstwire.learned.leanings import JOINING, LASTING, apartness
from firstwire.learned.lexicon import VIEWS
from firstwire.learned.model import Network, log_odds
from firstwire.representations.probing import Table, find, table_of

# The first columns are similarities. "To context" sets the later card against the earlier one's context.
COSINE, TO_CONTEXT, FROM_CONTEXT, CONTEXTS = range(4)
MEANING, MEANING_TO_CONTEXT, MEANING_FROM_CONTEXT, MEANING_CONTEXTS = range(4, 8)
HEAVIEST, DATED, HOURS, ENGLISH, PACE, NARROWNESS, LEANING = range(8, 15)
BY_CARD = 15  # for each card: length, crowding, support, stories
# For each view: the share of each card's weight that the other has, and how much both have unshared.
COVERED, COVERS, CONFLICT, FEATURES = range(23, 24 + 3 * VIEWS, VIEWS)

LONGEST_HOURS = 24 * 90  # the training corpora say little of longer gaps


@kernel
def _describe_side(row: Floats, at: int, card: Card) -> None:
    row[at], row[at + 1] = card["length"], card["crowding"]
    row[at + 2], row[at + 3] = np.sqrt(card["support"]), np.log(min(card["stories"], np.float32(50)))


@kernel
def _dot(table: Table, a: tuple[Terms, Floats], b: tuple[Terms, Floats]) -> np.float32:
    (terms, weights), (others, other_weights) = a, b
    total = np.float32(0)
    for i in range(len(others)):
        j = table[find(table, terms, others[i])]
        if j >= 0:
            total += weights[j] * other_weights[i]
    return total


@kernel
def _shared_terms(row: Floats, table: Table, later: Card, card: Card) -> None:
    terms, weights, marks = card["terms"], card["weights"], card["marks"]
    later_terms, later_weights, later_marks = later["terms"], later["weights"], later["marks"]
    covered_views, covering_views = row[COVERED:], row[COVERS:]
    for i in range(card["size"]):
        j = table[find(table, later_terms, terms[i])]
        if j >= 0:
            weight, later_weight, mark, later_mark = weights[i], later_weights[j], marks[i], later_marks[j]
            row[COSINE] += weight * later_weight
            row[HEAVIEST] = max(row[HEAVIEST], weight * later_weight)
            add_to_views(covered_views, mark, weight * weight)
            add_to_views(covering_views, later_mark, later_weight * later_weight)
    masses, later_masses, none, little = card["masses"], later["masses"], np.float32(0), np.float32(0.003)
    for view in range(VIEWS):
        covered, covers = row[COVERED + view], row[COVERS + view]
        conflict = max(masses[view] - covered, none) * max(later_masses[view] - covers, none)
        row[CONFLICT + view] = np.sqrt(np.sqrt(conflict))
        row[COVERED + view] = np.sqrt(covered / (masses[view] + little))
        row[COVERS + view] = np.sqrt(covers / (later_masses[view] + little))


@kernel
def compare(later: Card, cards: Cards, earlier: Ints) -> Floats:
    """A row for each of `cards[earlier]`, set against `later`."""
    rows = np.zeros((len(earlier), FEATURES), np.float32)
    own, context = terms_of(later), context_of(later)
    table, context_table = table_of(own[0]), table_of(context[0])
    for number, slot in enumerate(earlier):
        card, row = cards[slot], rows[number]
        _shared_terms(row, table, later, card)
        row[TO_CONTEXT] = _dot(table, own, context_of(card))
        row[MEANING] = similarity(meaning_of(card), meaning_of(later))
        row[MEANING_TO_CONTEXT] = similarity(context_meaning_of(card), meaning_of(later))
        if later["support"] > 1:
            row[FROM_CONTEXT] = _dot(context_table, context, terms_of(card))
            row[CONTEXTS] = _dot(context_table, context, context_of(card))
            row[MEANING_FROM_CONTEXT] = similarity(meaning_of(card), context_meaning_of(later))
            row[MEANING_CONTEXTS] = similarity(context_meaning_of(card), context_meaning_of(later))
        else:
            row[FROM_CONTEXT], row[CONTEXTS] = row[COSINE], row[TO_CONTEXT]
            row[MEANING_FROM_CONTEXT], row[MEANING_CONTEXTS] = row[MEANING], row[MEANING_TO_CONTEXT]
        for column in (COSINE, TO_CONTEXT, FROM_CONTEXT, CONTEXTS, HEAVIEST):
            row[column] = np.sqrt(row[column])
        row[ENGLISH], row[PACE] = card["english"] * later["english"], later["pace"]
        usual, spread = (card["usual"] + later["usual"]) / 2, (card["spread"] + later["spread"]) / 2
        for column in range(MEANING, HEAVIEST):
            row[column] = min((row[column] - usual) / spread, 12) * row[ENGLISH]
        if card["time"] != 0 and later["time"] != 0:
            row[DATED] = 1
            row[HOURS] = np.log(1 + min(abs(later["time"] - card["time"]) / 3600, LONGEST_HOURS))
        row[NARROWNESS] = later["narrowness"]
        joining = card["leanings"][JOINING] + later["leanings"][JOINING]
        lasting = card["leanings"][LASTING] + later["leanings"][LASTING]
        row[LEANING] = joining + lasting * apartness(row[HOURS], row[DATED])
        _describe_side(row, BY_CARD, card)
        _describe_side(row, BY_CARD + 4, later)
    return rows


@kernel
def judge(network: Network, cards: Cards, earlier: Ints, stories: Cards, later: int) -> tuple[Floats, Floats]:
    """The features of each of `cards[earlier]` with `stories[later]`, and its log odds of one event."""
    rows = compare(stories[later], cards, earlier)
    odds = log_odds(network, rows)
    for i, slot in enumerate(earlier):
        if not (cards[slot]["size"] and stories[later]["size"]):
            odds[i] = -np.inf  # no words means no conflict, which a network takes for likeness
    return rows, odds
