"""Tracking: a tracker is one card, made from its samples. Sure matches move only its context."""

from collections.abc import Sequence

import numpy as np

from firstwire.compiled import Floats, Ints, Terms, kernel
from firstwire.learned import model
from firstwire.learned.cards import CARD, Card, Cards, absorb, combine, context_of, keys_of
from firstwire.learned.memory import Memory
from firstwire.learned.model import Network
from firstwire.learned.pairs import COSINE, judge
from firstwire.messages.vectors import Vectorized
from firstwire.protocols import Sample, Score
from firstwire.representations.index import InvertedIndex
from firstwire.settings import Settings
from firstwire.state import State

_GATE = 0.028  # a tracker whose context's keys are less like the story's than this is not scored
_FOLLOWING_ODDS = 4.5
_ANCHOR = 0.35  # to be followed, a story must be this like the samples themselves: it stops drift
_BRIEF_WEIGHT = 0.3
_KEPT_NOES = 32


@kernel
def _follow(cards: Cards, row: int, stories: Cards, slot: int) -> None:
    absorb(cards[row], stories[slot], 1.0)
    cards[row]["seq"], cards[row]["time"] = stories[slot]["seq"], stories[slot]["time"]


class Profiles:
    """The trackers' cards, indexed by their contexts."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self.cards = np.zeros(16, CARD)
        self.rows: dict[str, int] = {}
        self.names: list[str] = []  # by row
        self.noes: dict[str, Cards] = {}
        self._reindex()

    def teach(self, name: str, card: Card, weight: float = 1.0) -> None:
        if name in self.rows:
            combine(self.cards[self.rows[name]], card, weight)
        else:
            if len(self.names) == len(self.cards):
                self.cards = np.concatenate([self.cards, np.zeros_like(self.cards)])
            self.rows[name], self.cards[len(self.names)] = len(self.names), card
            self.names.append(name)
        self._enter(self.rows[name])

    def warn_off(self, name: str, card: Card) -> None:
        self.noes[name] = np.append(self.noes.get(name, self.cards[:0]), card)[-_KEPT_NOES:]

    def forget(self, name: str) -> None:
        row, last = self.rows.pop(name), self.names.pop()
        self.noes.pop(name, None)
        self._retire(len(self.names))
        if last != name:
            self.rows[last], self.names[row], self.cards[row] = row, last, self.cards[len(self.names)]
            self._enter(row)

    def read(self, stories: Cards, slot: int) -> tuple[Ints, Floats, Floats]:
        """The rows of the trackers worth scoring for a story, with their features and log odds."""
        entries, likeness = self._index.search(*_context(stories, slot))
        rows = self._entry_rows[entries[likeness >= _GATE]]
        rows = rows[rows >= 0]
        features, odds = judge(self._network, self.cards, rows, stories, slot)
        if self.noes:
            for place in np.flatnonzero(odds > 0).tolist():
                odds[place] = self._heeding_noes(self.names[rows[place]], stories, slot, odds[place])
        for row in rows[(odds > _FOLLOWING_ODDS) & (features[:, COSINE] > _ANCHOR)].tolist():
            _follow(self.cards, row, stories, slot)
            self._enter(row)
        return rows, features, odds

    def odds_of(self, name: str, stories: Cards, slot: int) -> float:
        odds = judge(self._network, self.cards, np.array([self.rows[name]]), stories, slot)[1][0]
        return self._heeding_noes(name, stories, slot, odds) if odds > 0 else float(odds)

    def _heeding_noes(self, name: str, stories: Cards, slot: int, odds: float) -> float:
        """A story that is more like a rejected one than like the samples is rejected too."""
        if name not in self.noes:
            return odds
        rivals = np.append(self.noes[name], self.cards[self.rows[name]])
        *noes, own = judge(self._network, rivals, np.arange(len(rivals)), stories, slot)[0][:, COSINE]
        return odds if own >= max(noes) else float(20 * (own - max(noes)))

    def _enter(self, row: int) -> None:
        """A changed context is a new entry, since the index only appends."""
        if self._count == len(self._entry_rows):
            self._reindex()
        self._retire(row)
        self._index.add(self._count, *_context(self.cards, row))
        self._entry_rows[self._count], self._entries[row] = row, self._count
        self._count += 1

    def _retire(self, row: int) -> None:
        if row in self._entries:
            self._entry_rows[self._entries.pop(row)] = -1

    def _reindex(self) -> None:
        room = len(self.names) * 3 // 2 + 256
        self._index, self._entry_rows = InvertedIndex(room), np.full(room, -1)
        self._entries: dict[int, int] = {}
        self._count = 0
        for row in range(len(self.names)):
            self._enter(row)

    def state(self) -> State:
        return {"cards": self.cards, "names": self.names, "noes": self.noes}

    def restore(self, state: State) -> None:
        self.cards, self.names = state["cards"].view(CARD), state["names"]
        self.rows = {name: row for row, name in enumerate(self.names)}
        self.noes = {name: cards.view(CARD) for name, cards in state["noes"].items()}
        self._reindex()


@kernel
def _context(cards: Cards, slot: int) -> tuple[Terms, Floats]:
    return keys_of(context_of(cards[slot]))


class LearnedTracker:
    needs = staticmethod(model.needs)

    def __init__(self, settings: Settings) -> None:
        fitted, self._threshold = model.load_model(settings), model.threshold(settings)
        self._memory = Memory(fitted, settings.detect.window, settings.track.window)
        self._profiles = Profiles(fitted.track)

    def teach(self, name: str, samples: Sequence[Sample]) -> None:
        for story, label in sorted(samples, key=lambda sample: sample.label != "yes"):
            card = self._memory.card_for(story)
            if label == "no":
                self._profiles.warn_off(name, card)
            else:
                self._profiles.teach(name, card, 1.0 if label == "yes" else _BRIEF_WEIGHT)

    def forget(self, name: str) -> None:
        self._profiles.forget(name)

    def read(self, story: Vectorized) -> dict[str, Score]:
        self._memory.read(story)
        if not (names := self._profiles.names):
            return {}
        rows, _, odds = self._profiles.read(self._memory.cards, self._memory.slot(story.seq))
        near = odds > self._threshold - 2  # enough below the threshold for a trade-off curve
        return dict(
            zip(
                [names[row] for row in rows[near].tolist()],
                model.scores(odds[near], self._threshold),
                strict=True,
            )
        )

    def look_back(self, name: str, stories: Sequence[Vectorized]) -> list[Score]:
        memory = self._memory
        odds = [self._profiles.odds_of(name, memory.cards, memory.slot(story.seq)) for story in stories]
        return model.scores(np.array(odds, np.float32), self._threshold)

    def state(self) -> State:
        return {"memory": self._memory.state(), "profiles": self._profiles.state()}

    def restore(self, state: State) -> None:
        self._memory.restore(state["memory"])
        self._profiles.restore(state["profiles"])
