"""Stories as they come in, and as ingest passes them on."""

from datetime import datetime
from typing import Literal

from firstwire.messages import Message


class Story(Message, kw_only=True):
    """One news item, on the `wire` topic or read from a file."""

    id: str = ""
    title: str = ""
    text: str = ""
    published: datetime | None = None
    source: str | None = None
    url: str | None = None
    feed: str | None = None  # the address that it was polled from; an id is unique only within one
    url_is_shared: bool = False  # other items of its feed have this link too, so it names no story
    dateline: str | None = None  # the place that opened the text, such as "PEORIA, Ill."
    withdrawn: bool = False
    withheld: bool = False  # withdrawn only until it is sent again
    embargo: datetime | None = None
    backlog: bool = False  # already old when its feed was first polled, so it raises no alert
    transcript: str | None = None  # this and the next three: where in a broadcast the story lies
    start: int | None = None
    start_seconds: float | None = None
    end_seconds: float | None = None


class Admitted(Message, kw_only=True):
    """A cleaned story with its place in the stream, on the `stories` topic."""

    seq: int  # counts from 0 and names the story on a desk; `story.id` is only unique within a source
    story: Story
    time: float = 0.0  # the stream's clock, in Unix seconds: never goes back, and 0 until a story is dated
    arrived: float = 0.0  # wall clock, for latency; no answer depends on it
    copy_of: int | None = None  # `seq` of the first story with nearly this text
    exact_copy: bool = False  # headline and text are that story's, word for word
    withdrawals: list[int] = []  # noqa: RUF012 (`seq` of each story withdrawn since the one before this)


class Revision(Message, kw_only=True):
    """A later version of an admitted story, on the `revisions` topic. It is not judged again."""

    seq: int
    kind: Literal["revised", "withdrawn"]
    story: Story
    after: int = 0  # its place in the stream: `seq` of the last story admitted before it came
