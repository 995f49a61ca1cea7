"""An inverted index over a sliding window of sparse vectors."""

import numpy as np

from firstwire.compiled import Floats, Ints, Terms, kernel
from firstwire.state import State

# Postings lie in a ring, in order of arrival. Each points back to the one before in its term's bucket,
# so a search runs from newest to oldest and expiry costs nothing.
_TERM, _WEIGHT, _NUMBER, _BACK = range(4)
_GROUPS = 1 << 16
_ONE = 2.0**40


@kernel
def _append(postings: Terms, heads: Ints, end: int, number: int, terms: Terms, weights: Floats) -> None:
    packed = weights.view(np.uint32)
    for i in range(len(terms)):
        bucket, row = terms[i] & (len(heads) - 1), (end + i) & (len(postings) - 1)
        postings[row, _TERM], postings[row, _WEIGHT], postings[row, _NUMBER] = terms[i], packed[i], number
        postings[row, _BACK] = min(end + i - heads[bucket], 0xFFFFFFFF)
        heads[bucket] = end + i


@kernel
def _plus_product(total: int, weight: float, other_weight: float) -> int:
    # Fixed point, so that the order of terms changes no sum; and odd, so that none looks untouched.
    return (total | 1) + 2 * int(weight * other_weight * _ONE)


@kernel
def _walk(
    postings: Terms,
    heads: Ints,
    totals: Ints,
    start: int,
    newest: int,
    terms: Terms,
    weights: Floats,
    depth: int,
) -> Ints:
    """Adds the postings from `start` on to `totals`, by age. Returns the ages that it touched."""
    stored, ring, found = postings.view(np.float32), np.uint64(len(postings) - 1), 0
    ages = np.empty(min(len(totals), depth * len(terms)) + 1, np.int64)
    walks, walking = np.empty((len(terms), 3), np.int64), 0  # each term's place, next posting and depth left
    for place, term in enumerate(terms):
        walks[walking, 0], walks[walking, 1], walks[walking, 2] = place, heads[term & (len(heads) - 1)], depth
        walking += walks[walking, 1] >= start
    while walking:  # all lists advance together, so that their cache misses overlap
        going = 0
        for walk in range(walking):
            i, at, left = np.uint64(walks[walk, 0]), walks[walk, 1], walks[walk, 2]
            row = np.uint64(at) & ring
            if postings[row, _TERM] == terms[i]:
                ages[found] = age = np.uint32(newest - postings[row, _NUMBER])
                found += totals[age] == 0
                totals[age] = _plus_product(totals[age], weights[i], stored[row, _WEIGHT])
                left -= 1
            at -= postings[row, _BACK]
            walks[going, 0], walks[going, 1], walks[going, 2] = i, at, left
            going += (at >= start) & (left > 0)
        walking = going
    return ages[:found]


@kernel
def _regroup(postings: Terms, start: int, end: int) -> tuple[Ints, Terms]:
    """A copy of some postings with each bucket's side by side, and where each bucket begins."""
    bounds, grouped = np.zeros(_GROUPS + 2, np.int64), np.empty((end - start, _BACK), np.uint32)
    for at in range(start, end):
        bounds[postings[at & (len(postings) - 1), _TERM] % _GROUPS + 2] += 1
    for bucket in range(2, len(bounds)):
        bounds[bucket] += bounds[bucket - 1]
    for at in range(start, end):
        row = at & (len(postings) - 1)
        bucket = postings[row, _TERM] % _GROUPS + 1
        for column in range(_BACK):
            grouped[bounds[bucket], column] = postings[row, column]
        bounds[bucket] += 1
    return bounds, grouped


@kernel
def _sweep(bounds: Ints, grouped: Terms, totals: Ints, newest: int, terms: Terms, weights: Floats) -> None:
    stored = grouped.view(np.float32)
    for i, term in enumerate(terms):
        weight = weights[i]
        for row in range(np.uint64(bounds[term % _GROUPS]), np.uint64(bounds[term % _GROUPS + 1])):
            age = np.uint32(newest - grouped[row, _NUMBER])
            if grouped[row, _TERM] == term and age < len(totals):
                totals[age] = _plus_product(totals[age], weight, stored[row, _WEIGHT])


@kernel
def _collect(totals: Ints, ages: Ints, newest: int) -> tuple[Ints, Floats]:
    """Leaves `totals` all zeros again."""
    scores = np.empty(len(ages), np.float32)
    for place, age in enumerate(ages):
        ages[place], scores[place], totals[age] = newest - age, (totals[age] >> 1) / _ONE, 0
    return ages, scores


class InvertedIndex:
    """Holds vectors under rising numbers, and forgets those `window` or more behind the newest."""

    def __init__(self, window: int) -> None:
        self._window = window
        self._newest, self._end = -1, 1  # positions start at 1, so that a head of 0 is no posting
        self._starts = np.ones(window, np.int64)
        self._totals = np.zeros(window, np.int64)
        self._heads = np.zeros(1 << min(max((16 * window).bit_length(), 16), 23), np.int64)
        self._postings = np.zeros((1 << 12, 4), np.uint32)
        self._start = self._grouped_end = 1
        self._grouped = np.zeros(_GROUPS + 2, np.int64), np.zeros((0, _BACK), np.uint32)

    def add(self, number: int, terms: Terms, weights: Floats) -> None:
        for skipped in range(max(self._newest, number - self._window) + 1, number + 1):
            self._starts[skipped % self._window] = self._end
        self._newest, self._start = number, int(self._starts[(number + 1) % self._window])
        if self._end + len(terms) - self._start > len(self._postings):
            self._grow(self._end + len(terms) - self._start)
        _append(self._postings, self._heads, self._end, number, terms, weights)
        self._end += len(terms)

    def search(self, terms: Terms, weights: Floats, depth: int | None = None) -> tuple[Ints, Floats]:
        """The numbers of vectors that share a term, and their dot products.

        `depth` looks at only that many of each term's newest postings, which bounds the time.
        """
        totals, newest = self._totals, self._newest
        if depth:
            ages = _walk(self._postings, self._heads, totals, self._start, newest, terms, weights, depth)
            return _collect(totals, ages, newest)
        # Long lists are far quicker to read side by side, so all but the newest postings are copied so.
        if self._end - self._grouped_end > len(self._grouped[1]) // 16 + 4096:
            self._grouped, self._grouped_end = _regroup(self._postings, self._start, self._end), self._end
        _sweep(*self._grouped, totals, newest, terms, weights)
        start = max(self._start, self._grouped_end)
        _walk(self._postings, self._heads, totals, start, newest, terms, weights, self._window)
        return _collect(totals, np.flatnonzero(totals[: newest + 1]), newest)

    def _grow(self, needed: int) -> None:
        # Repeating the ring leaves every posting where the longer ring looks for it.
        self._postings = np.tile(self._postings, ((1 << needed.bit_length()) // len(self._postings), 1))

    def state(self) -> State:
        return {
            "marks": [self._newest, self._start, self._end],
            "starts": self._starts,
            "heads": self._heads,
            "postings": self._postings,
        }

    def restore(self, state: State) -> None:
        self._newest, self._start, self._end = state["marks"]
        self._starts, self._heads, self._postings = state["starts"], state["heads"], state["postings"]
