"""SMART `ltc` weights: (1 + log2 tf) x log2(N / n), scaled to unit length."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from firstwire.compiled import Floats, Terms, kernel
from firstwire.errors import SettingsError
from firstwire.messages.vectors import Vector
from firstwire.settings import Settings
from firstwire.state import State

_CELLS = 1 << 22  # terms share a fixed table by hash, so the vocabulary cannot outgrow memory


class Weights(NamedTuple):
    terms: Terms
    values: Floats

    def top(self, count: int | None) -> "Weights":
        """The `count` heaviest terms."""
        if count is None or count >= len(self.terms):
            return self
        kept = np.argsort(-self.values, kind="stable")[:count]
        return Weights(self.terms[kept], self.values[kept])

    def unit(self) -> "Weights":
        length = np.sqrt(np.square(self.values, dtype=np.float64).sum())
        return Weights(self.terms, (self.values / (length or 1)).astype(np.float32))

    def dot(self, other: "Weights") -> float:
        _, mine, theirs = np.intersect1d(self.terms, other.terms, assume_unique=True, return_indices=True)
        return float((self.values[mine] * other.values[theirs]).sum(dtype=np.float64))


def total(*vectors: Weights) -> Weights:
    terms, places = np.unique(np.concatenate([vector.terms for vector in vectors]), return_inverse=True)
    values = np.bincount(places, np.concatenate([vector.values for vector in vectors]))
    return Weights(terms, values.astype(np.float32))


@kernel
def _count(frequencies: NDArray[np.int32], terms: Terms) -> None:
    before = np.empty(len(terms), np.int32)  # so that two terms that share a cell count once
    for i, term in enumerate(terms):
        before[i] = frequencies[term % _CELLS]
    for i, term in enumerate(terms):
        frequencies[term % _CELLS] = before[i] + 1


@kernel
def _idf(frequencies: NDArray[np.int32], terms: Terms, stories: int) -> Floats:
    idf = np.empty(len(terms), np.float32)
    for i, term in enumerate(terms):
        idf[i] = np.log2(max(stories, 1) / max(frequencies[term % _CELLS], 1))
    return idf


class Ltc:
    """Document frequencies for one representation. A dense vector is passed through, at unit length."""

    def __init__(self, memory: int | None = None, adaptive: bool = True) -> None:
        self._memory, self._adaptive = memory, adaptive
        self._stories = 0
        self._frequencies = np.zeros(_CELLS, np.int32)

    @classmethod
    def online(cls, settings: Settings, representation: str) -> "Ltc":
        """As `settings.weighting` asks, started from its background corpus."""
        chosen = settings.weighting
        ltc = cls(chosen.memory, chosen.idf == "adaptive")
        if chosen.background:
            from firstwire.pipeline import vectorize
            from firstwire.readers.api import read

            for story in vectorize(read(chosen.background, settings=settings), settings, [representation]):
                ltc.count(story.vectors[representation])
        elif chosen.idf == "static":
            raise SettingsError("static IDF needs stories to count: set weighting.background to a file.")
        else:
            ltc._stories = chosen.prior
        return ltc

    def count(self, vector: Vector) -> None:
        if self._stories == self._memory:
            self._stories //= 2
            self._frequencies //= 2
        self._stories += 1
        _count(self._frequencies, vector.term_array())

    def idf(self, terms: Terms) -> Floats:
        """An unseen term counts as seen once."""
        return _idf(self._frequencies, terms, self._stories)

    def weigh(self, vector: Vector, top: int | None = None) -> Weights:
        """Changes nothing."""
        terms, values = vector.term_array(), vector.value_array()
        if not vector.terms:
            return Weights(np.arange(len(values), dtype=np.uint32), values).unit()
        # Below 1 the logarithm would turn a fractional count negative.
        damped = np.where(values < 1, values, 1 + np.log2(np.maximum(values, 1)))
        return Weights(terms, damped * self.idf(terms)).top(top).unit()

    def read(self, vector: Vector, top: int | None = None) -> Weights:
        """Weigh the stream's next story, which counts towards adaptive IDF first."""
        if self._adaptive:
            self.count(vector)
        return self.weigh(vector, top)

    def state(self) -> State:
        cells = np.flatnonzero(self._frequencies).astype(np.int32)
        return {"stories": self._stories, "cells": cells, "frequencies": self._frequencies[cells]}

    def restore(self, state: State) -> None:
        self._stories = state["stories"]
        self._frequencies = np.zeros(_CELLS, np.int32)
        self._frequencies[state["cells"]] = state["frequencies"]
