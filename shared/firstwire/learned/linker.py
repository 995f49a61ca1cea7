"""Link detection: one network over the features of a pair."""

import numpy as np

from firstwire.compiled import Ints
from firstwire.learned import model
from firstwire.learned.memory import Memory
from firstwire.learned.pairs import judge
from firstwire.messages.vectors import Vectorized
from firstwire.protocols import Score
from firstwire.settings import Settings
from firstwire.state import State


class LearnedLinker:
    needs = staticmethod(model.needs)

    def __init__(self, settings: Settings) -> None:
        self._model, self._threshold = model.load_model(settings), model.threshold(settings)
        self._window = settings.link.window
        self._memory = Memory(self._model, settings.detect.window, self._window)
        self._neighbours: Ints = np.zeros(0, np.int64)

    def read(self, story: Vectorized) -> None:
        seqs = self._memory.read(story).seqs
        self._neighbours = seqs[seqs > story.seq - self._window]

    def compare(self, a: int, b: int) -> Score:
        return self._scores(max(a, b), np.array([min(a, b)]))[0]

    def strongest(self, count: int) -> list[tuple[int, Score]]:
        seqs = self._neighbours[: 2 * count]
        links = zip(seqs.tolist(), self._scores(self._memory.newest, seqs), strict=True)
        return sorted(links, key=lambda link: -link[1].value)[:count]

    def _scores(self, later: int, earlier: Ints) -> list[Score]:
        memory = self._memory
        _, odds = judge(
            self._model.link, memory.cards, memory.slot(earlier), memory.cards, memory.slot(later)
        )
        return model.scores(odds, self._threshold)

    def state(self) -> State:
        return {"memory": self._memory.state(), "neighbours": self._neighbours}

    def restore(self, state: State) -> None:
        self._memory.restore(state["memory"])
        self._neighbours = state["neighbours"]
