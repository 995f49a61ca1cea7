"""INCR, the single-pass clustering of Yang et al., "Learning Approaches for Detecting and Tracking News
Events" (1999)."""

from typing import Literal

import numpy as np

from firstwire.detection.events import EventBook
from firstwire.intake.clock import unix_seconds
from firstwire.messages.vectors import Vectorized
from firstwire.protocols import Verdict
from firstwire.representations.index import InvertedIndex
from firstwire.representations.ltc import Ltc, Weights, total
from firstwire.settings import Settings
from firstwire.settings.detect import IncrSettings
from firstwire.state import State

Decay = Literal["linear", "uniform"]


class _Window:
    """Unit vectors, each under the number of the story that last changed it."""

    def __init__(self, stories: int, seconds: float | None) -> None:
        self._stories, self._seconds = stories, seconds
        self._index = InvertedIndex(stories)
        self._times = np.zeros(stories)
        self._current = np.zeros(stories, bool)

    def add(self, seq: int, time: float, vector: Weights) -> None:
        self._index.add(seq, *vector)
        self._times[seq % self._stories], self._current[seq % self._stories] = time, True

    def retire(self, seq: int) -> None:
        self._current[seq % self._stories] = False

    def nearest(self, seq: int, time: float, vector: Weights, decay: Decay) -> tuple[int | None, float]:
        earlier, similarities = self._index.search(*vector)
        slots = earlier % self._stories
        age = (seq - 1 - earlier) / self._stories
        weight = self._current[slots] & (age < 1)
        if self._seconds:
            age = abs(time - self._times[slots]) / self._seconds
            weight &= age <= 1
        scores = similarities * weight * (1 - age if decay == "linear" else 1)
        best = scores.max(initial=0)
        return (int(earlier[scores == best].max()), min(float(best), 1)) if best > 0 else (None, 0)

    def state(self) -> State:
        return {"index": self._index.state(), "times": self._times, "current": self._current}

    def restore(self, state: State) -> None:
        self._index.restore(state["index"])
        self._times, self._current = state["times"], state["current"]


class Clusters:
    """Clusters as prototypes: the sum of their members, cut to the heaviest terms."""

    def __init__(self, settings: IncrSettings, window: int) -> None:
        self._settings, self._size = settings, window
        self._window = _Window(window, settings.window_seconds)
        self._sums: dict[int, Weights] = {}  # under each cluster's latest member, oldest first

    def nearest(self, seq: int, time: float, story: Weights) -> tuple[int | None, float]:
        """The latest member of the most similar cluster, and the similarity after the time penalty."""
        return self._window.nearest(seq, time, self._cut(story), self._settings.clustering_decay)

    def add(self, seq: int, time: float, story: Weights, joins: int | None) -> None:
        summed = self._cut(story)
        if joins is not None:
            self._window.retire(joins)
            summed = total(self._sums.pop(joins), summed).top(self._settings.clustering_terms)
        self._sums[seq] = summed
        self._window.add(seq, time, summed.unit())
        while (oldest := next(iter(self._sums))) <= seq - self._size:
            del self._sums[oldest]

    def _cut(self, story: Weights) -> Weights:
        return story.top(self._settings.clustering_terms).unit()

    def state(self) -> State:
        return {"window": self._window.state(), "sums": self._sums}

    def restore(self, state: State) -> None:
        self._window.restore(state["window"])
        self._sums = {seq: Weights(*summed) for seq, summed in state["sums"].items()}


class Incr:
    """Novelty is 1 minus the greatest similarity to an earlier story, or to a cluster."""

    @classmethod
    def needs(cls, settings: Settings) -> tuple[str, ...]:
        return (settings.incr.representation,)

    def __init__(self, settings: Settings) -> None:
        self._settings = chosen = settings.incr
        self._threshold = chosen.novelty_threshold * 2 * settings.sensitivity
        self._ltc = Ltc.online(settings, chosen.representation)
        # A window in time still needs a bound on memory.
        bound = settings.detect.window if chosen.window_seconds else None
        self._stories = _Window(bound or chosen.novelty_window, chosen.window_seconds)
        self._clusters = Clusters(chosen, bound or chosen.clustering_window)

    def judge(self, story: Vectorized, events: EventBook) -> Verdict:
        # The stream's clock waits for a second story to confirm a leap. A wrong date misleads only its own.
        published = unix_seconds(story.story.published) if story.story.published else 0
        chosen, place = self._settings, (story.seq, max(story.time, published))
        vector = self._ltc.read(story.vectors[chosen.representation])
        cluster, similarity = self._clusters.nearest(*place, vector)
        joins = cluster if similarity > chosen.clustering_threshold else None
        nearest = cluster
        if chosen.compare_with == "stories":
            whole = vector.top(chosen.novelty_terms).unit()
            nearest, similarity = self._stories.nearest(*place, whole, chosen.novelty_decay)
            self._stories.add(*place, whole)
        self._clusters.add(*place, vector, joins)
        return Verdict(1 - similarity, similarity < self._threshold, nearest, joins)

    def state(self) -> State:
        return {
            "ltc": self._ltc.state(),
            "stories": self._stories.state(),
            "clusters": self._clusters.state(),
        }

    def restore(self, state: State) -> None:
        self._ltc.restore(state["ltc"])
        self._stories.restore(state["stories"])
        self._clusters.restore(state["clusters"])
