"""A card is all that is remembered of a story: one fixed-size record, weighted once, on arrival.

Its context is the story blended with the earlier stories that it seems to follow, which lets two reports
of one event meet even when they share few words of their own.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from firstwire.compiled import Floats, Ints, Terms, kernel
from firstwire.learned.leanings import LEANINGS
from firstwire.learned.lexicon import VIEWS
from firstwire.representations.encoder import WIDTH
from firstwire.representations.probing import find, table_of

Cards = NDArray[np.void]
Card = Any  # one record of Cards
Meaning = NDArray[np.int8]

TERMS, CONTEXT_TERMS, _KEYS = 160, 64, 32
MOST_SUPPORT = 8  # a context weighs as this many stories at most, so that it can follow its event
_MEANING_SCALE = 14  # of a unit vector's typical value, when stored in a byte

# One layout for all profiles. Numba numbers layouts afresh in each process, so if it had cached a kernel
# for two of them, it could take one's code for the other's, and crash.
CARD = np.dtype(
    [
        ("seq", "i8"),
        ("time", "f8"),  # 0 if unknown
        ("size", "i4"),
        ("context_size", "i4"),
        ("width", "i4"),  # how much of the meanings is used
        ("stories", "f4"),  # more than 1 for a tracker
        ("support", "f4"),
        ("length", "f4"),
        ("english", "f4"),
        ("crowding", "f4"),  # how like its neighbours it was in terms
        ("pace", "f4"),  # of the stream when it came
        ("narrowness", "f4"),  # how much of the stream was on one subject
        ("bond", "f4"),  # its log odds with its likeliest neighbour
        ("usual", "f4"),  # the mean of its likeness in meaning to recent stories
        ("spread", "f4"),  # and the standard deviation
        ("leanings", "f4", LEANINGS),
        ("masses", "f4", VIEWS),  # each view's share of the squared weights
        ("terms", "u4", TERMS),
        ("weights", "f4", TERMS),
        ("context_terms", "u4", CONTEXT_TERMS),
        ("context_weights", "f4", CONTEXT_TERMS),
        ("marks", "u2", TERMS),
        ("meaning", "i1", WIDTH),
        ("context_meaning", "i1", WIDTH),
    ],
    align=True,
)


@kernel
def heaviest(weights: Floats, count: int) -> Ints:
    """The places of the `count` largest of non-negative weights, ascending. The first of equals wins."""
    count = min(count, len(weights))
    # Such floats sort as their bits do. Bisecting by counting has no branch to mispredict, unlike a sort.
    bits, least = weights.view(np.int32), np.int32(0)
    for bit in range(30 if count < len(bits) else -1, -1, -1):
        trial, above = np.int32(least | 1 << bit), np.int32(0)
        for i in range(len(bits)):
            above = np.int32(above + (bits[i] >= trial))
        if above >= count:
            least = trial
        if above == count:
            break
    ties = count
    for i in range(len(bits)):
        ties -= bits[i] > least
    places, found = np.empty(count + 1, np.int64), 0
    for i in range(len(bits)):
        places[found] = i
        tied = bits[i] == least and ties > 0
        found, ties = found + (tied or bits[i] > least), ties - tied
    return places[:count]


@kernel
def similarity(a: Meaning, b: Meaning) -> float:
    total = np.int32(0)
    for i in range(len(a)):
        total = np.int32(total + np.int32(a[i]) * np.int32(b[i]))
    return total / (_MEANING_SCALE**2 * len(a))


@kernel
def stored_length(width: int) -> float:
    """Of a meaning."""
    return float(_MEANING_SCALE * np.sqrt(width))


@kernel
def add_to_views(totals: Floats, mark: int, amount: float) -> None:
    for view in range(VIEWS):
        totals[view] += amount if mark >> view & 1 else np.float32(0)


@kernel
def _mixed(a: Meaning, weight_of_a: float, b: Meaning, weight_of_b: float) -> Floats:
    mixture = np.empty(len(a), np.float32)
    for i in range(len(a)):
        mixture[i] = a[i] * weight_of_a + b[i] * weight_of_b
    return mixture


@kernel
def _store_meaning(stored: Meaning, meaning: Floats) -> None:
    squares = 1e-12
    for value in meaning:
        squares += value * value
    scale = stored_length(len(meaning)) / np.sqrt(squares)
    for i in range(len(stored)):
        stored[i] = min(max(np.rint(meaning[i] * scale), -127), 127)


@kernel
def _store_heaviest(stored_terms: Terms, stored_weights: Floats, terms: Terms, weights: Floats) -> Ints:
    """As many as fit, at unit length."""
    kept, squares = heaviest(weights, len(stored_terms)), 1e-12
    for place in kept:
        squares += weights[place] ** 2
    scale = 1 / np.sqrt(squares)
    for i, place in enumerate(kept):
        stored_terms[i], stored_weights[i] = terms[place], weights[place] * scale
    return kept


@kernel
def _store_terms(card: Card, terms: Terms, weights: Floats, marks: NDArray[np.uint16]) -> None:
    kept = _store_heaviest(card["terms"], card["weights"], terms, weights)
    card["size"], kept_marks, kept_weights, masses = len(kept), card["marks"], card["weights"], card["masses"]
    for view in range(VIEWS):
        masses[view] = 0
    for i, place in enumerate(kept):
        kept_marks[i] = marks[place]
        add_to_views(masses, marks[place], kept_weights[i] * kept_weights[i])


@kernel
def _store_context(card: Card, terms: Terms, weights: Floats, meaning: Floats) -> None:
    card["context_size"] = len(
        _store_heaviest(card["context_terms"], card["context_weights"], terms, weights)
    )
    _store_meaning(context_meaning_of(card), meaning)


@kernel
def write(card: Card, terms: Terms, weights: Floats, marks: NDArray[np.uint16], meaning: Floats) -> None:
    """Fill in a card's terms and meaning. Its context starts as itself."""
    card["support"], card["stories"], card["width"] = 1, 1, len(meaning)
    _store_terms(card, terms, weights, marks)
    _store_meaning(meaning_of(card), meaning)
    _store_context(card, terms, weights, meaning)


@kernel
def _sum(
    a: Terms, a_weights: Floats, a_scale: float, b: Terms, b_weights: Floats, b_scale: float
) -> tuple[Terms, Floats, Ints]:
    """The scaled sum of two sparse vectors, and where in it the second one's terms lie."""
    size, table, places = len(a), table_of(a), np.empty(len(b), np.int64)
    terms, weights = np.empty(size + len(b), np.uint32), np.zeros(size + len(b), np.float32)
    for i in range(size):
        terms[i], weights[i] = a[i], a_weights[i] * a_scale
    for i in range(len(b)):
        places[i] = table[find(table, a, b[i])]
        if places[i] < 0:
            places[i], terms[size] = size, b[i]
            size += 1
        weights[places[i]] += b_weights[i] * b_scale
    return terms[:size], weights[:size], places


@kernel
def terms_of(card: Card) -> tuple[Terms, Floats]:
    return card["terms"][: card["size"]], card["weights"][: card["size"]]


@kernel
def context_of(card: Card) -> tuple[Terms, Floats]:
    return card["context_terms"][: card["context_size"]], card["context_weights"][: card["context_size"]]


@kernel
def meaning_of(card: Card) -> Meaning:
    meaning: Meaning = card["meaning"][: card["width"]]
    return meaning


@kernel
def context_meaning_of(card: Card) -> Meaning:
    meaning: Meaning = card["context_meaning"][: card["width"]]
    return meaning


@kernel
def keys_of(vector: tuple[Terms, Floats]) -> tuple[Terms, Floats]:
    """The heaviest terms, which are all that an index holds or is asked for."""
    places = heaviest(vector[1], _KEYS)
    keys, weights = np.empty(len(places), np.uint32), np.empty(len(places), np.float32)
    for i, place in enumerate(places):
        keys[i], weights[i] = vector[0][place], vector[1][place]
    return keys, weights


@kernel
def absorb(card: Card, other: Card, weight: float) -> None:
    """Blend another card's context into this one's, as if it were `weight` stories."""
    own, share = card["support"], weight
    (terms, weights), (more_terms, more_weights) = context_of(card), context_of(other)
    terms, weights, _ = _sum(terms, weights, own, more_terms, more_weights, share)
    _store_context(
        card, terms, weights, _mixed(context_meaning_of(card), own, context_meaning_of(other), share)
    )
    card["support"] = min(own + share, MOST_SUPPORT)


@kernel
def combine(card: Card, other: Card, weight: float) -> None:
    """Make a card stand for another story too, counted `weight` times."""
    own, share = card["stories"], weight
    (terms, weights), (more_terms, more_weights) = terms_of(card), terms_of(other)
    terms, weights, places = _sum(terms, weights, own, more_terms, more_weights, share)
    marks = np.zeros(len(terms), np.uint16)
    for i in range(card["size"]):
        marks[i] = card["marks"][i]
    for i, place in enumerate(places):
        marks[place] |= other["marks"][i]
    _store_terms(card, terms, weights, marks)
    _store_meaning(meaning_of(card), _mixed(meaning_of(card), own, meaning_of(other), share))
    absorb(card, other, card["support"] * share / own)
    part = share / (own + share)
    card["length"] += part * (other["length"] - card["length"])
    card["crowding"] += part * (other["crowding"] - card["crowding"])
    card["usual"] += part * (other["usual"] - card["usual"])
    card["spread"] += part * (other["spread"] - card["spread"])
    for kind in range(LEANINGS):
        card["leanings"][kind] += part * (other["leanings"][kind] - card["leanings"][kind])
    card["seq"], card["time"] = max(card["seq"], other["seq"]), max(card["time"], other["time"])
    card["stories"] = own + share
