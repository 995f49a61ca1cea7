"""The services by name, in the order that a story meets them. Each is imported only when it is run."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

_VECTORS = ("entities.tagger", "learned.neural")
_CARDS = (*_VECTORS, "detect.window", "learned.model")
_DETECTOR = (
    "detect.method",
    "incr.representation",
    "incr.compare_with",
    "incr.novelty_window",
    "incr.clustering_window",
)
_TRACKER = (
    "track.method",
    "track.window",
    "track.representation",
    "track.past",
    "track.time_window",
    "track.tree.stems",
)


@dataclass(frozen=True)
class Entry:
    name: str
    inputs: tuple[str, ...]
    # Work is divided into slots, and each slot has one writer at a time. A service that scales by
    # partition keeps no state; one that scales by shard reads everything in each slot.
    scales_by: Literal["partition", "shard"] | None = None
    pinned: tuple[str, ...] = ()  # settings that its stored state has no meaning without

    @property
    def state_topic(self) -> str:
        return f"state-{self.name}"

    def load(self) -> Any:
        return getattr(import_module(f"firstwire_services.{self.name}"), self.name.capitalize())


SERVICES = {
    entry.name: entry
    for entry in (
        Entry("feeds", ("feed-requests", "replays")),
        Entry("ingest", ("wire", "transcripts", "replays")),
        Entry("entities", ("stories",), "partition", ("entities.tagger",)),
        Entry("vectorizer", ("annotated",), "partition", _VECTORS),
        Entry(
            "novelty",
            ("vectors", "event-requests", "replays"),
            pinned=(*_CARDS, *_DETECTOR),
        ),
        Entry(
            "trackers",
            ("vectors", "revisions", "tracker-requests", "replays"),
            "shard",
            (*_CARDS, *_TRACKER),
        ),
        Entry(
            "links",
            ("vectors", "revisions", "link-requests", "replays"),
            pinned=(*_CARDS, "link.method", "link.window"),
        ),
        Entry(
            "evaluator",
            ("judgments", "detections", "matches", "tracker-status", "tracker-progress", "links", "replays"),
        ),
        Entry("console", ()),  # it follows topics into a store of its own
    )
}
PIPELINE = ("ingest", "entities", "vectorizer", "novelty")  # from the wire to detections
