"""The recent stream as cards, and each new story's neighbours in it."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from firstwire.compiled import Floats, Ints, Terms, kernel
from firstwire.errors import InputError
from firstwire.learned.cards import CARD, Card, Cards, Meaning, keys_of, terms_of, write
from firstwire.learned.leanings import LEANINGS, leanings_of
from firstwire.learned.lexicon import Described, Lexicon, background, weigh
from firstwire.learned.meanings import centred, narrowness, sum_of_words
from firstwire.learned.model import FEATURES_VERSION, Model
from firstwire.learned.neighbours import Neighbours, Trend, meet, new_trend
from firstwire.messages.vectors import Vector, Vectorized
from firstwire.representations.encoder import WIDTH
from firstwire.representations.index import InvertedIndex
from firstwire.state import State

Seq = TypeVar("Seq", int, Ints)

_DEPTH = 32  # postings read for each key
# How far back meanings are compared (a power of two), and how many neighbours that gives.
# Sums of words find none that the index misses, so they are compared only to learn what is usual.
_BY_ENCODER, _BY_WORDS = (4096, 6), (256, 0)
_NO_MEANING = Vector(b"").value_array()


@kernel
def _write_story(
    cards: Cards,
    slot: int,
    seq: int,
    time: float,
    terms: Terms,
    marks: NDArray[np.uint16],
    kinds: Ints,
    traits: Floats,
    rows: Ints,
    english: bool,
    term_weights: Floats,
    encoded: Floats,
    word_meanings: Meaning,
    term_leanings: Floats,
    centre: Floats,
) -> tuple[Terms, Floats]:
    """Returns the terms to search and index it by."""
    card, weights = cards[slot], weigh(term_weights, kinds, traits)
    meaning = encoded.copy() if len(encoded) else sum_of_words(word_meanings, rows, weights)
    understood = english and len(terms) > 0  # the encoder finds a meaning even in no words
    usual_meaning, usual_leanings = centre[:-LEANINGS], centre[-LEANINGS:]
    write(card, terms, weights, marks, centred(meaning if understood else meaning[:0], usual_meaning, seq))
    for kind, leaning in enumerate(leanings_of(term_leanings, rows, weights, usual_leanings, seq)):
        card["leanings"][kind] = leaning
    card["narrowness"] = narrowness(usual_meaning, seq)
    card["seq"], card["time"], card["english"], card["length"] = seq, time, english, np.log(len(terms) + 4)
    return keys_of(terms_of(card))


class Memory:
    """Searches the last `window` stories for neighbours, and keeps the cards of at least `keep`."""

    def __init__(self, model: Model, window: int, keep: int = 0) -> None:
        self._model, self._window, self._kept = model, window, max(window, keep) + 1
        self._word_meanings, self._term_leanings = background().meanings, background().leanings
        width = WIDTH if model.neural else self._word_meanings.shape[1]
        reach, self._by_meaning = _BY_ENCODER if model.neural else _BY_WORDS
        self.cards = np.zeros(self._kept + 1, CARD)  # a ring by seq, and one more for an outsider
        self._recent = np.zeros((reach, width), np.int8)
        self.lexicon, self._index = Lexicon(), InvertedIndex(window)
        self._trend = new_trend()
        self._centre = np.zeros(width + LEANINGS, np.float32)  # the stream's mean meaning, then mean leanings
        self.newest = -1

    def slot(self, seq: Seq) -> Seq:
        return seq % self._kept

    def holds(self, seq: int) -> bool:
        return 0 <= seq <= self.newest and self.cards["seq"][self.slot(seq)] == seq

    def read(self, story: Vectorized) -> Neighbours:
        """Take in the stream's next story."""
        seq, slot, recent = story.seq, story.seq % self._kept, self._recent
        encoded = self._encoded(story)
        if seq > self.newest + 1:
            recent[np.arange(max(self.newest + 1, seq - len(recent)), seq) % len(recent)] = 0
            self._index.add(seq - 1, np.zeros(0, np.uint32), np.zeros(0, np.float32))  # moves the window on
        described = self.lexicon.describe(story.vectors["views"])
        keys, neighbours = self._place(slot, seq, story.time, described, encoded, self._trend, self._centre)
        self._index.add(seq, *keys)
        recent[seq % len(recent)] = self.cards["meaning"][slot, : recent.shape[1]]
        self.newest = seq
        return neighbours

    def card_for(self, story: Vectorized) -> Card:
        """A story's card, until the next call. One that is not kept is carded as if it came next, undated."""
        if self.holds(story.seq):
            return self.cards[self.slot(story.seq)]
        encoded, described = self._encoded(story), self.lexicon.describe(story.vectors["views"], learn=False)
        self._place(
            self._kept, self.newest + 1, 0.0, described, encoded, self._trend.copy(), self._centre.copy()
        )
        return self.cards[self._kept]

    def _encoded(self, story: Vectorized) -> Floats:
        """Also checks the vectors' shapes, which the kernels take on trust."""
        views = story.vectors["views"]
        encoded = story.vectors["encoder"].value_array() if self._model.neural else _NO_MEANING
        if len(encoded) != WIDTH * self._model.neural or 2 * len(views.marks) != len(views.values):
            raise InputError(f"story {story.seq} has vectors of the wrong shape.")
        return encoded

    def _place(
        self,
        slot: int,
        seq: int,
        time: float,
        described: Described,
        encoded: Floats,
        trend: Trend,
        centre: Floats,
    ) -> tuple[tuple[Terms, Floats], Neighbours]:
        model, cards = self._model, self.cards
        words, leanings = self._word_meanings, self._term_leanings
        keys = _write_story(
            cards, slot, seq, time, *described, model.term_weights, encoded, words, leanings, centre
        )
        found, reach = self._index.search(*keys, _DEPTH), min(seq, self._window, len(self._recent))
        met = meet(
            cards, slot, *found, self._recent, reach, self._by_meaning, model.near, trend, self.lexicon.table
        )
        return keys, Neighbours(*met)

    def state(self) -> State:
        return {
            "features": FEATURES_VERSION,
            "cards": self.cards[: self.newest + 1],
            "recent": self._recent,
            "lexicon": self.lexicon.state(),
            "index": self._index.state(),
            "newest": self.newest,
            "trend": self._trend,
            "centre": self._centre,
        }

    def restore(self, state: State) -> None:
        if state.get("features") != FEATURES_VERSION:
            raise InputError("this state was saved by a release that describes stories differently.")
        self.cards[: len(state["cards"])] = state["cards"].view(CARD)
        self._recent, self.newest = state["recent"], state["newest"]
        self._trend, self._centre = state["trend"], state["centre"]
        self.lexicon.restore(state["lexicon"])
        self._index.restore(state["index"])
