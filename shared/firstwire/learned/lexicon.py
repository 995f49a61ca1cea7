"""What is known of each term: background statistics that ship with the package, and the stream's own.

A term is as rare as the events that use it, not the stories. Otherwise a big event would wear out the very
words that hold it together. So a story that has a term from an earlier one of its event counts as an echo.
"""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from firstwire.compiled import Floats, Ints, Terms, kernel
from firstwire.messages.vectors import Vector
from firstwire.representations import views
from firstwire.representations.probing import Table, find, table_of
from firstwire.representations.views import HEADLINE, LEAD, LOWER_CASE, NAME, NUMBER, PAIR, SHORT, WHEN
from firstwire.state import State, unpack

BACKGROUND = Path(__file__).with_name("data") / "background.bin"

# A described term's marks drop what only served to describe it, and gain four more views.
PLAIN, KEY_NAME, SCARCE, FRESH = (1 << bit for bit in range(6, 10))
VIEWS = 10
_KEPT_MARKS = HEADLINE | LEAD | NAME | NUMBER | PAIR | WHEN

KINDS, TRAITS = 5, 15  # plain word, name, number, pair, pair of names; and what is measured of each

_BUCKETS, _WAYS = 1 << 17, 4
_ENTRY = np.dtype([("term", "u4"), ("seen", "u4"), ("count", "f4"), ("echoes", "f4"), ("row", "i4")])
_LIFE = 3000  # stories over which counts fade by 1/e, so an old stream looks like a young one
_PRIOR, _FOREIGN_PRIOR = 200, 20  # how many stories the background counts for
_UNKNOWN_RATE = 2.0**-16
_ENGLISH_SHARE = 0.6


class Background(NamedTuple):
    terms: Terms
    statistics: Floats  # share of stories with the term; of those, shares that repeat and capitalise it
    meanings: NDArray[np.int8]  # of the first terms; alike for words that turn up in the same stories
    leanings: Floats


class Described(NamedTuple):
    terms: Terms
    marks: NDArray[np.uint16]
    kinds: Ints
    traits: Floats
    rows: Ints  # in the background, or -1
    english: bool


def view_of(mark: int) -> int:
    return mark.bit_length() - 1


@cache
def background() -> Background:
    return Background(**unpack(BACKGROUND.read_bytes(), str(BACKGROUND)))


@kernel
def _look_up(
    table: NDArray[np.void], index: Table, known: Terms, terms: Terms, clock: int, learn: bool
) -> tuple[Floats, Ints]:
    """Each term's faded counts of stories and of echoes, and its row in the background."""
    counts, rows = np.zeros((len(terms), 2), np.float32), np.empty(len(terms), np.int64)
    for i, term in enumerate(terms):  # fetching every bucket first lets the cache misses overlap
        rows[i] = table[(term & (_BUCKETS - 1)) * _WAYS]["row"]
    for i, term in enumerate(terms):
        first = (term & (_BUCKETS - 1)) * _WAYS
        chosen, longest = first, -1
        for slot in range(first, first + _WAYS):
            gap = (clock - table[slot]["seen"]) & 0xFFFFFFFF
            if table[slot]["term"] == term and table[slot]["count"] > 0:
                fade = np.exp(np.float32(-gap / _LIFE))
                counts[i, 0], counts[i, 1] = table[slot]["count"] * fade, table[slot]["echoes"] * fade
                chosen, rows[i] = slot, table[slot]["row"]
                break
            if gap > longest:
                chosen, longest = slot, gap
        else:
            rows[i] = index[find(index, known, term)]
        if learn:
            entry = table[chosen]
            entry["term"], entry["seen"], entry["row"] = term, clock, rows[i]
            entry["count"], entry["echoes"] = counts[i, 0] + 1, counts[i, 1]
    return counts, rows


@kernel
def count_echoes(table: NDArray[np.void], terms: Terms, chances: Floats) -> None:
    """`chances` are those that the newest story has each term from an earlier one of its event."""
    for i, term in enumerate(terms):
        first = (term & (_BUCKETS - 1)) * _WAYS
        for slot in range(first, first + _WAYS * (chances[i] > 0)):
            if table[slot]["term"] == term:
                table[slot]["echoes"] += chances[i]


@kernel
def _describe(
    table: NDArray[np.void],
    totals: NDArray[np.float64],
    index: Table,
    known: Terms,
    statistics: Floats,
    terms: Terms,
    repeats: Floats,
    raw_marks: NDArray[np.uint16],
    learn: bool,
) -> tuple[Terms, NDArray[np.uint16], Ints, Floats, Ints, bool]:
    counts, rows = _look_up(table, index, known, terms, int(totals[0]) + 1, learn)
    words = familiar = 0
    for i in range(len(terms)):
        if not raw_marks[i] & (NAME | NUMBER | PAIR):
            words, familiar = words + 1, familiar + (rows[i] >= 0)
    english = words < 4 or familiar >= _ENGLISH_SHARE * words
    # The background says nothing of other languages, so their terms are judged among their own stories.
    scale = math.log2(totals[1] + _PRIOR + 1)
    stretch = 1 if english else scale / math.log2(totals[2] + _FOREIGN_PRIOR + 1)
    stories = 1 + (totals[1] + _PRIOR if english else totals[2] + _FOREIGN_PRIOR)
    if learn:
        fade = 1 - 1 / _LIFE
        totals[0], totals[1], totals[2] = (
            totals[0] + 1,
            totals[1] * fade + 1,
            totals[2] * fade + (not english),
        )

    kept, marks = np.empty(len(terms), np.uint32), np.empty(len(terms), np.uint16)
    kinds = np.empty(len(terms), np.int64)
    traits = np.empty((len(terms), TRAITS), np.float32)
    size = 0
    for i in range(len(terms)):
        raw, row = raw_marks[i], rows[i] if english else -1
        if not english and raw & SHORT and not raw & NAME:
            continue  # stands in for that language's stop list
        rate, repeated, capitalised = _UNKNOWN_RATE, 0.3, 0.7 * english
        if row >= 0:
            rate, repeated, capitalised = statistics[row, 0], statistics[row, 1], statistics[row, 2]
        count, events = counts[i, 0], max(counts[i, 0] - counts[i, 1], 0)
        rarity = max(math.log2(stories / (events + 1 + _PRIOR * rate)), 0) * stretch
        mark = raw & _KEPT_MARKS
        if not raw & (LOWER_CASE | NUMBER | PAIR) and capitalised > 0.5:
            mark |= NAME  # the story's own case did not tell
        if mark & WHEN:
            mark &= ~NAME
        kind = 3 + bool(mark & NAME) if mark & PAIR else 2 if mark & NUMBER else int(bool(mark & NAME))
        mark |= (kind == 0) * PLAIN | (bool(mark & NAME) and bool(mark & (HEADLINE | LEAD))) * KEY_NAME
        if not mark & PAIR:
            mark |= (events + _PRIOR * rate < 3) * SCARCE | (count < 0.4) * FRESH
        trait = traits[size]
        trait[0] = 1
        trait[1] = np.log(rarity + 0.5) - 2
        trait[2] = (-math.log2(rate) if english else rarity) / 5 - 2
        trait[3] = np.log(repeats[i]) if repeats[i] > 1 else 0
        trait[4] = bool(mark & HEADLINE)
        trait[5] = bool(mark & LEAD)
        trait[6] = (raw >> views.POSITION_SHIFT) / 8
        trait[7] = np.log((count + 1) / (events + 1)) if count > events else 0
        trait[8] = count < 0.4
        trait[9] = repeated
        trait[10] = capitalised
        trait[11] = bool(mark & WHEN)
        trait[12] = bool(raw & views.PERSON)
        trait[13] = bool(raw & views.PLACE)
        trait[14] = bool(raw & views.ORGANISATION)
        kept[size], marks[size], kinds[size], rows[size] = terms[i], mark, kind, row
        size += 1
    return kept[:size], marks[:size], kinds[:size], traits[:size], rows[:size], english


@kernel
def weigh(term_weights: Floats, kinds: Ints, traits: Floats) -> Floats:
    weights = np.empty(len(kinds), np.float32)
    for i, kind in enumerate(kinds):
        power = np.float32(0)
        for trait in range(TRAITS):
            power += traits[i, trait] * term_weights[kind, trait]
        weights[i] = np.exp(power)
    return weights


class Lexicon:
    """A table of fixed size: a new term takes the place of one that has long gone unseen."""

    def __init__(self) -> None:
        terms, statistics, *_ = background()
        self._background = table_of(terms), terms, statistics
        self.table = np.zeros(_BUCKETS * _WAYS, _ENTRY)
        self._totals = np.zeros(3)  # stories read; faded counts of all stories, and of those not in English

    def describe(self, vector: Vector, learn: bool = True) -> Described:
        """What each term of a `views` vector is like. With `learn`, the story then counts as seen."""
        terms, repeats, marks = (
            vector.term_array(),
            vector.value_array(),
            np.frombuffer(vector.marks, np.uint16),
        )
        return Described(
            *_describe(self.table, self._totals, *self._background, terms, repeats, marks, learn)
        )

    def state(self) -> State:
        return {"table": self.table, "totals": self._totals}

    def restore(self, state: State) -> None:
        self.table, self._totals = state["table"].view(_ENTRY), state["totals"]
