"""vectors, revisions and tracker-requests -> matches, tracker-status and tracker-progress."""

from collections.abc import Iterator, Sequence

import msgspec

from firstwire.messages import Message
from firstwire.messages.stories import Revision
from firstwire.messages.tracking import TrackerProgress, TrackerRequest
from firstwire.messages.vectors import Vectorized
from firstwire.settings import Settings
from firstwire.state import State
from firstwire.tracking.stream import TrackingStream, match_of
from firstwire_services.runtime.service import Reading, Service, Shard


class _Sender(msgspec.Struct):
    tracker: str
    request_id: str | None = None


class Trackers(Service):
    """Each shard reads every story, and keeps the trackers whose names fall to it."""

    tick_seconds = 0.5

    def __init__(self, settings: Settings, shard: Shard) -> None:
        super().__init__(settings, shard)
        self.stream = TrackingStream(settings)
        self.reported = -1

    def ready(self, request: TrackerRequest) -> bool:
        return not (self.shard.owns(request.tracker) and self.stream.awaits(request))

    def process(self, message: Vectorized | TrackerRequest | Revision, now: float) -> Sequence[Message]:
        if isinstance(message, Revision):  # the next story tells of a kill too, but may be long in coming
            self.stream.withdraw([message.seq] if message.kind == "withdrawn" else [])
            return []
        if isinstance(message, TrackerRequest):
            return self.stream.answer(message) if self.shard.owns(message.tracker) else []
        scores = self.stream.read(message)
        return [match_of(name, message, score) for name, score in scores.items() if score.accepted]

    def refuse(self, value: bytes, cause: str) -> list[Message]:
        """Answer a request that does not fit the schema, if it at least names its tracker."""
        try:
            name, request_id = msgspec.structs.astuple(msgspec.json.decode(value, type=_Sender))
        except (ValueError, RecursionError):
            return []
        return [self.stream.status(name, request_id, cause)] if self.shard.owns(name) else []

    def tick(self, now: float) -> list[Message]:
        """Only matches are published, so the evaluator needs this to tell a miss from a delay."""
        if self.reported == self.stream.newest:
            return []
        self.reported = self.stream.newest
        return [TrackerProgress(shard=self.shard.number, shards=self.shard.total, seq=self.reported)]

    def measure(self) -> Iterator[Reading]:
        yield Reading("trackers", len(self.stream.names) - len(self.stream.paused))

    def state(self) -> State:
        return {"stream": self.stream.state(), "reported": self.reported}

    def restore(self, state: State) -> None:
        self.stream.restore(state["stream"])
        self.reported = state["reported"]
