"""What the pages show and the API returns."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic, Literal, TypeVar

from firstwire.messages.quality import TaskScore
from firstwire_services.console.mirror import fields_of
from firstwire_services.console.store import JSON

Item = TypeVar("Item")


@dataclass
class Page(Generic[Item]):
    """Pass `next` as `cursor` for the following page. It is null on the last."""

    items: list[Item]
    next: int | None = None

    @classmethod
    def at_offset(cls, found: list[Item], skipped: int, limit: int) -> "Page[Item]":
        """From a query that asked for one item more than `limit`."""
        return cls(found[:limit], skipped + limit if len(found) > limit else None)


@dataclass
class Problem:
    detail: str


@dataclass
class Reasons:
    """What a story shares with the nearest earlier one, and what it adds."""

    shared_entities: list[str]
    shared_terms: list[str]
    new_entities: list[str]
    new_terms: list[str]


@dataclass
class Story:
    """`seq` names a story on a desk; `id` is its source's own. In lists, `text` is only the opening."""

    seq: int
    id: str
    title: str
    text: str
    source: str | None
    url: str | None
    dateline: str | None
    published: datetime
    event: int
    first: bool
    novelty: float
    copy_of: int | None
    revised: bool
    moved: bool
    nearest: int | None
    nearest_title: str | None
    why: Reasons | None = field(metadata=JSON)


@dataclass
class Entry:
    """A story of an event, with its copies there."""

    story: Story
    copies: list[Story]
    copy_count: int


@dataclass
class Event:
    """`activity` counts its stories in equal spans, from `started` to `updated`."""

    id: int
    headline: str
    opening: str
    latest_headline: str
    first_source: str | None
    started: datetime
    updated: datetime
    stories: int
    sources: int
    names: list[str]
    activity: list[int]


@dataclass
class Source:
    name: str | None
    first_story: datetime
    stories: int
    copies: int


@dataclass
class EventDetail:
    event: Event
    summary: list[str]
    sources: list[Source]
    related: list[Event]


@dataclass
class Tracker:
    name: str
    state: Literal["active", "paused"]
    samples: int
    matches: int
    latest: str | None


@dataclass
class Match:
    """`right` is an editor's judgment, if there is one."""

    story: Story
    score: float
    earlier: bool
    right: bool | None


@dataclass
class Link:
    score: float
    linked: bool
    right: bool | None
    shared_entities: list[str] = field(metadata=JSON)
    shared_terms: list[str] = field(metadata=JSON)


@dataclass
class Comparison:
    """With neither `link` nor `error`, the links service has yet to answer: ask again."""

    a: Story
    b: Story
    link: Link | None
    error: str | None = None


@dataclass
class Trial:
    """A decision to review: is the story first, or does it match `tracker`? Judge it with this `weight`."""

    task: Literal["detect", "track"]
    tracker: str | None
    story: Story
    beside: Story | None
    decision: bool
    weight: float


@dataclass(kw_only=True)
class Score(fields_of(TaskScore)):  # type: ignore[misc]
    """The evaluator's figures, as Prometheus gets them. `det` is (false-alarm rate, miss rate) points."""

    time: datetime


@dataclass
class Notice:
    """Something that happened, with the story and the event as they are now."""

    id: int
    kind: Literal["story", "event", "sources", "match", "merge", "move", "revised", "withdrawn"]
    alert: bool
    seq: int | None
    tracker: str | None
    merged: int | None
    story: Story | None
    event: Event | None


@dataclass
class Feed:
    url: str
    name: str | None
    state: str
    items: int
    error: str | None
    last_success: datetime | None


@dataclass
class DeadLetter:
    number: int
    id: str
    service: str
    topic: str
    error: str
    time: datetime
    replayable: bool


@dataclass
class Lag:
    """How many messages a service has yet to read."""

    service: str
    lag: int
    started: bool


@dataclass
class WebhookHealth:
    name: str
    pending: int
    sent: int
    dropped: int
    error: str | None
