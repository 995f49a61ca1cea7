"""Judgments of decisions, and the scores made from them."""

import unicodedata
from typing import Annotated, Literal

import msgspec

from firstwire.messages import Message

Task = Literal["detect", "track", "link"]


def event_label(text: str) -> str:
    """Labels that look the same in a table name one event."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


class Judgment(Message, kw_only=True):
    """The truth about a story, on `judgments`. A later judgment of the same trial replaces an earlier.

    Either `event` labels the story, or `truth` answers one trial of `task`: is the story first,
    does it match `tracker`, is it linked to `other`? A `source` or `seq` settles clashing ids.
    """

    id: str
    source: str | None = None
    seq: int | None = None
    event: str | int | None = None
    task: Task = "detect"
    truth: bool | None = None
    tracker: str | None = None
    other: str | None = None
    other_seq: int | None = None
    weight: Annotated[float, msgspec.Meta(gt=0, le=1e9)] = 1.0  # decisions that a sampled answer stands for

    def __post_init__(self) -> None:
        if isinstance(self.event, str):
            self.event = event_label(self.event)


class TaskScore(Message, kw_only=True):
    """One task's running figures, on `scores`. A figure with no trials behind it is null."""

    task: Task
    time: float
    targets: int
    non_targets: int
    cost: float | None = None
    min_cost: float | None = None
    miss_rate: float | None = None
    false_alarm_rate: float | None = None
    det: list[tuple[float, float]] = []  # noqa: RUF012 (false-alarm rate, miss rate)
