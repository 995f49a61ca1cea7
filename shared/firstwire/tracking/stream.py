"""The named trackers of one stream, whatever the method."""

from collections.abc import Iterable, KeysView, Sequence
from functools import cached_property

import msgspec

from firstwire import plugins
from firstwire.directory import Directory
from firstwire.errors import InputError
from firstwire.messages.stories import Story
from firstwire.messages.tracking import Match, SampleStory, TrackerRequest, TrackerStatus
from firstwire.messages.vectors import Vectorized
from firstwire.pipeline import Analyser
from firstwire.protocols import Sample, Score
from firstwire.settings import Settings
from firstwire.state import State

FLOOR = -1000.0  # the score of a tracker that the method left out
LONGEST_NAME = 200


class _Tracker(msgspec.Struct, array_like=True):
    samples: int = 0
    labels: dict[int, str] = {}  # of its samples from the stream, by `seq`


def match_of(tracker: str, story: Vectorized, score: Score, earlier: bool = False) -> Match:
    return Match(
        tracker=tracker,
        seq=story.seq,
        id=story.story.id,
        score=float(score.value),
        match=bool(score.accepted),
        title=story.story.title,
        source=story.story.source,
        earlier=earlier,
        arrived=story.arrived,
    )


class TrackingStream:
    """Each tracker's answers depend on the stories and its own samples alone, so trackers can be sharded."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._method = plugins.trackers.load(settings.track.method)(settings)
        self._trackers: dict[str, _Tracker] = {}
        self.paused: set[str] = set()
        self._directory = Directory(settings.track.window)
        self._retained: dict[int, Vectorized] = {}

    @property
    def newest(self) -> int:
        """`seq` of the last story read."""
        return self._directory.newest

    @property
    def names(self) -> KeysView[str]:
        return self._trackers.keys()

    def read(self, story: Vectorized) -> dict[str, Score]:
        """The next story's scores, by tracker name. An active tracker that is left out does not match."""
        self._retained[story.seq] = story
        for seq in self._directory.add(story.seq, story.story.id, story.story.source):
            del self._retained[seq]
        self.withdraw(story.withdrawals)
        scores = self._method.read(story)
        return {name: self._decide(scores[name]) for name in sorted(scores) if name not in self.paused}

    def withdraw(self, seqs: Iterable[int]) -> None:
        """No tracker that starts from now on is shown these stories."""
        self._directory.withdraw(seqs)

    def teach(self, name: str, samples: Sequence[Sample]) -> None:
        """Start a tracker, or give it more samples."""
        tracker = self._trackers.get(name, _Tracker())
        if not name.strip() or len(name) > LONGEST_NAME:
            raise InputError(f"a tracker needs a name of 1 to {LONGEST_NAME} characters.")
        if not tracker.samples and all(sample.label != "yes" for sample in samples):
            raise InputError("a tracker needs at least one sample labelled yes.")
        self._check_count(tracker.samples + len(samples))
        self._method.teach(name, samples)
        tracker.samples += len(samples)
        tracker.labels.update((story.seq, label) for story, label in samples if story.seq >= 0)
        self._trackers[name] = tracker

    def sample_from_text(self, sample: SampleStory) -> Sample:
        if not (sample.title.strip() or sample.text.strip()):
            raise InputError("a sample needs the id of a story, or a title or text.")
        return Sample(self._analyser.analyse_text(Story(title=sample.title, text=sample.text)), sample.label)

    def awaits(self, request: TrackerRequest) -> bool:
        """Whether the request names a story that may be yet to come."""
        return any(self._directory.awaits(each.id, each.source, each.seq) for each in request.samples)

    def answer(self, request: TrackerRequest) -> list[Match | TrackerStatus]:
        """A new tracker's earlier matches, then the status. A request that is refused changes nothing."""
        name = request.tracker
        try:
            self._apply(request)
        except InputError as refusal:
            return [self.status(name, request.request_id, str(refusal))]
        return [
            *(self._look_back(name) if request.action == "add" else ()),
            self.status(name, request.request_id),
        ]

    def status(self, name: str, request_id: str | None, error: str | None = None) -> TrackerStatus:
        status = TrackerStatus(
            tracker=name,
            state="unknown" if error else "removed",
            since=self.newest + 1,
            error=error,
            request_id=request_id,
        )
        if tracker := self._trackers.get(name):
            status.state = "paused" if name in self.paused else "active"
            status.samples, status.sample_seqs = tracker.samples, list(tracker.labels)
            status.yes_seqs = [seq for seq, label in tracker.labels.items() if label == "yes"]
        return status

    def _apply(self, request: TrackerRequest) -> None:
        name, action = request.tracker, request.action
        if action == "add" and name in self._trackers:
            raise InputError(
                f"there is a tracker named {name!r} already. Send it feedback, or remove it first."
            )
        if action != "add" and name not in self._trackers:
            raise InputError(f"there is no tracker named {name!r}.")
        if action == "remove":
            self._method.forget(name)
            del self._trackers[name]
            self.paused.discard(name)
        elif action == "pause":
            self.paused.add(name)
        elif action == "resume":
            self.paused.discard(name)
        elif not request.samples:
            raise InputError(
                f"`{action}` needs `samples`: one or more stories, each an id or a title and text."
            )
        else:
            self._check_count(len(request.samples))  # before the work of analysing them
            self.teach(name, [self._sample(number, each) for number, each in enumerate(request.samples, 1)])

    def _check_count(self, samples: int) -> None:
        if samples > (most := self._settings.track.max_samples):
            raise InputError(f"a tracker takes at most {most:,} samples (track.max_samples).")

    def _sample(self, number: int, sample: SampleStory) -> Sample:
        try:
            if sample.id or sample.seq is not None:
                try:
                    seq = self._directory.find(sample.id, sample.source, sample.seq)
                    return Sample(self._retained[seq], sample.label)
                except InputError:
                    if not (sample.title or sample.text):
                        raise
            return self.sample_from_text(sample)
        except InputError as error:
            raise InputError(f"sample {number}: {error}") from error

    def _look_back(self, name: str) -> list[Match]:
        passed_over = self._directory.withdrawn.union(self._trackers[name].labels)
        stories = [story for seq, story in self._retained.items() if seq not in passed_over]
        scores = map(self._decide, self._method.look_back(name, stories))
        return [
            match_of(name, story, score, earlier=True)
            for story, score in zip(stories, scores, strict=True)
            if score.accepted
        ]

    def _decide(self, score: Score) -> Score:
        threshold = self._settings.track.threshold
        return score if threshold is None else Score(score.value, score.value >= threshold)

    @cached_property
    def _analyser(self) -> Analyser:
        """Made on first use, since it may load models that only samples given as text need."""
        return Analyser(self._settings, self._method.needs(self._settings))

    def state(self) -> State:
        return {
            "method": self._method.state(),
            "trackers": self._trackers,
            "paused": sorted(self.paused),
            "stories": list(self._retained.values()),
            "directory": self._directory.state(),
        }

    def restore(self, state: State) -> None:
        self._method.restore(state["method"])
        self._trackers = msgspec.convert(state["trackers"], dict[str, _Tracker])
        self.paused = set(state["paused"])
        self._retained = {story.seq: story for story in msgspec.convert(state["stories"], list[Vectorized])}
        self._directory.restore(state["directory"])
