"""Runs one system on each task, on stories that were vectorized once. The system never sees a label."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from firstwire import plugins
from firstwire.detection.online import DetectionStream
from firstwire.evaluation import protocol
from firstwire.evaluation.clusters import b_cubed, b_cubed_by_story, best_matches, clusters_in, partition_of
from firstwire.evaluation.corpus import Stream
from firstwire.evaluation.cost import Costs
from firstwire.evaluation.results import Accepted, Figures, Mirror, Result, result_of, table_figures
from firstwire.evaluation.trials import Flags, Ints, Trials
from firstwire.intake.clock import StreamClock
from firstwire.linking.api import compare
from firstwire.messages.tracking import SampleRow
from firstwire.messages.vectors import Vectorized
from firstwire.pipeline import Analyser, workers_of
from firstwire.settings import Settings
from firstwire.tracking.api import scores

Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]  # wraps items, given their number and name
Results = Iterator[tuple[str, Result]]

MIRRORED_EVENTS = 4


class Run:
    """Has a method for each task. A task for which the corpus has no trials gives no result."""

    def __init__(self, stream: Stream, settings: Settings, tasks: Sequence[str], progress: Progress) -> None:
        self._stream, self._events, self._settings, self._progress = stream, stream.events, settings, progress
        self._costs = Costs.of(settings.evaluate)
        methods = {
            "detect": lambda: plugins.detectors.load(settings.detect.method).needs(settings),
            "cluster": lambda: plugins.clusterers.load(settings.cluster.method).needs(settings),
            "track": lambda: plugins.trackers.load(settings.track.method).needs(settings),
            "link": lambda: plugins.linkers.load(settings.link.method).needs(settings),
        }
        analyser = Analyser(settings, sorted({name for task in tasks for name in methods[task]()}))
        analysed = analyser.analyse_ahead(stream.stories, workers_of(settings))
        self.stories: list[Vectorized] = list(self._shown(analysed, "analysed"))

    def _shown(self, stories: Iterable[Any], what: str, total: int | None = None) -> Iterable[Any]:
        return self._progress(stories, total or len(self._events), f"stories {what}")

    def detect(self) -> Results:
        passes: list[Trials] = []
        for kept in protocol.skip_passes(self._events, self._settings.evaluate.passes):
            stories = self._shown(_renumbered(self.stories, kept), f"in pass {len(passes) + 1}", len(kept))
            detections = map(DetectionStream(self._settings).detect, stories)
            novelty, first, given = zip(
                *((each.novelty, each.first, each.event) for each in detections), strict=True
            )
            trials = protocol.first_story_trials(self._events[kept], novelty, first)
            if not passes:
                result = result_of(trials, self._costs, _accepted(trials.decisions, trials.targets))
                result.figures |= self._b_cubed(given)
                result.clusters = given
                yield "detect", result
            passes.append(trials)
        if len(passes) > 1:
            result = result_of(Trials.joined(passes), self._costs)
            result.figures["passes"] = len(passes)
            yield "detect-passes", result

    def cluster(self) -> Results:
        forest = plugins.clusterers.load(self._settings.cluster.method)(self._settings).cluster(self.stories)
        roots, clusters = partition_of(forest), clusters_in(forest)
        best = best_matches(self._events, clusters)
        precision, recall = b_cubed_by_story(self._events, roots)
        scored = self._events[self._events >= 0]
        sizes = np.bincount(scored)
        figures = self._b_cubed(roots) | table_figures(best.tables) | {"clusters": len(forest)}
        result = Result(
            figures, np.bincount(scored, 2 * precision * recall / (precision + recall)).astype(float)
        )
        result.clusters = roots
        for event in np.argsort(-sizes, kind="stable")[:MIRRORED_EVENTS]:
            members, cluster = np.flatnonzero(self._events == event), np.array(clusters[best.clusters[event]])
            label = str(self._stream.labels[members[0]])
            result.mirrors.append(Mirror(label, members, cluster[self._events[cluster] >= 0]))
        yield "cluster", result

    def track(self) -> Results:
        most = max(protocol.CURVE_SAMPLE_COUNTS)
        groups = {"track": protocol.tracked_events(self._events)}
        for count in protocol.CURVE_SAMPLE_COUNTS:
            groups[f"track-{count}"] = protocol.tracked_events(self._events, [count], most + 1)
        if not groups["track"]:
            return
        trackers = list({each.name: each for group in groups.values() for each in group}.values())
        tracker, position, score, match = self._tracked(trackers)
        trials = protocol.tracking_trials(self._events, trackers, tracker, position, score, match)
        followed = np.array([each.event for each in trackers])
        tracker, position = tracker[match > 0].astype(np.int64), position[match > 0]
        targets, numbers = self._events[position] == followed[tracker], tracker * len(self._events) + position
        for name, group in groups.items():
            if names := {each.name for each in group}:
                chosen = np.array([each.name in names for each in trackers])
                part, accepted = (
                    trials.where(chosen[trials.topics]),
                    _accepted(chosen[tracker], targets, numbers),
                )
                result = result_of(part, self._costs, accepted, units=followed[part.topics])
                result.figures["trackers"] = len(group)
                yield name, result

    def _tracked(self, trackers: Sequence[protocol.TrackedEvent]) -> list[NDArray[Any]]:
        """The tracker, position, score and decision of each answer. They are packed, for they are many."""
        numbers = {each.name: number for number, each in enumerate(trackers)}
        samples = [SampleRow(tracker=each.name, seq=seq) for each in trackers for seq in each.samples]
        columns: list[array[Any]] = [array(code) for code in "iidb"]
        for story, scored in scores(self._shown(self.stories, "tracked"), samples, self._settings):
            if scored and self._events[story.seq] >= 0:
                values, decisions = zip(*scored.values(), strict=True)
                answers = map(numbers.get, scored), [story.seq] * len(scored), values, decisions
                for column, more in zip(columns, answers, strict=True):
                    column.extend(more)
        return [np.asarray(column) for column in columns]

    def link(self) -> Results:
        pairs = protocol.link_pairs(self._events)
        if len(pairs):
            links = compare(self.stories, pairs.tolist(), self._settings)
            score, linked = [link.score for link in links], [link.linked for link in links]
            trials = protocol.link_trials(self._events, pairs, score, linked)
            accepted = _accepted(trials.decisions, trials.targets)
            yield "link", result_of(trials, self._costs, accepted, units=self._events[pairs[:, 0]])

    def _b_cubed(self, clusters: Sequence[int] | Ints) -> Figures:
        return dict(zip(("b3_f1", "b3_p", "b3_r"), b_cubed(self._events, clusters), strict=True))


def _accepted(decisions: Flags, targets: Flags, numbers: Ints | None = None) -> Accepted:
    numbers = np.arange(len(targets)) if numbers is None else numbers
    return Accepted(numbers[decisions & targets], numbers[decisions & ~targets])


def _renumbered(stories: Sequence[Vectorized], kept: Ints) -> Iterator[Vectorized]:
    """The stream as if the other stories had never come: a skipped story's first copy takes its place."""
    originals: dict[int, int] = {}
    clock = StreamClock()
    for seq, position in enumerate(kept.tolist()):
        story = stories[position]
        clock.read(story.story)
        family = position if story.copy_of is None else story.copy_of
        original = originals.setdefault(family, seq)
        if original != seq:
            exact = story.exact_copy and kept[original] == family
            yield replace(story, seq=seq, time=clock.time, copy_of=original, exact_copy=exact)
        else:
            yield replace(
                stories[family] if story.exact_copy else story, seq=seq, time=clock.time, copy_of=None
            )
