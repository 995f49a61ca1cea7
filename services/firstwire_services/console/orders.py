"""What a user can ask for. The API takes these as JSON, and the pages as forms."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from firstwire.messages.feeds import LONGEST_INTERVAL, SHORTEST_INTERVAL, FeedRequest
from firstwire.messages.quality import Task
from firstwire.messages.tracking import SampleStory
from firstwire_services.console.mirror import fields_of
from firstwire_services.console.parameters import LARGEST

Number = Annotated[int, Field(ge=0, le=LARGEST)]
Name = Annotated[str, Field(min_length=1, max_length=200)]


class Order(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class Merge(Order):
    into: Number


class Move(Order):
    into: Number | None = Field(None, description="Leave it out to give the story an event of its own.")


class Follow(Order):
    name: Name | None = None


class Sample(Order, fields_of(SampleStory)):  # type: ignore[misc]
    """A story of the stream, by `seq` or `id`, or any story as text."""

    seq: Number | None = None

    def message(self) -> SampleStory:
        return SampleStory(**self.model_dump())


class NewTracker(Order):
    name: Name
    samples: list[Sample] = Field(min_length=1, max_length=100)


class TrackerChange(Order):
    action: Literal["pause", "resume", "feedback"]
    samples: list[Sample] = Field([], max_length=100)


class Verdict(Order):
    """The truth: is story `seq` first, does it match `tracker`, or is it linked to story `other`?"""

    task: Task
    seq: Number
    truth: bool
    tracker: Name | None = None
    other: Number | None = None
    weight: float = Field(1, gt=0, le=1e6, description="As the review queue gave it.")


class NewFeed(Order):
    url: str = Field(max_length=4000)
    name: Name | None = None
    full_text: bool | None = None
    interval: float | None = Field(None, ge=SHORTEST_INTERVAL, le=LONGEST_INTERVAL, description="In seconds.")

    def message(self) -> FeedRequest:
        return FeedRequest(**self.model_dump())
