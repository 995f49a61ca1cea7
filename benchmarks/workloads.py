"""What each task is asked to do. Samples, pairs and labels are made up, since only time matters."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import firstwire
from firstwire.messages import Message
from firstwire.messages.linking import LinkRequest
from firstwire.messages.quality import Judgment
from firstwire.messages.stories import Story
from firstwire.messages.tracking import SampleStory, TrackerRequest
from firstwire.segmentation.transcript_files import read_pieces

SIZES = (800, 8000)
TRACKERS = 50
WARM_UP = 200  # the first stories load models and kernels, and are not timed

# What is compared on each topic: an answer's fields, if it is an answer.
ANSWERS: dict[str, Callable[[Any], Any]] = {
    "detections": attrgetter("id", "event", "novelty", "first"),
    "matches": lambda match: not match.earlier and (match.tracker, match.id, match.score),
    "links": lambda link: link.requested and (link.a, link.b, link.score, link.linked),
    "scores": lambda score: score.task == "detect" and (score.targets, score.non_targets),
    "wire": lambda story: story.transcript and (story.id, story.text),
}


def samples_of(stories: Sequence[Story]) -> list[dict[str, str]]:
    return [{"tracker": story.id, "id": story.id} for story in stories[:TRACKERS]]


def pairs_of(stories: Sequence[Story]) -> list[dict[str, str]]:
    draw = random.Random(0)
    return [{"a": story.id, "b": draw.choice(stories).id} for story in stories for _ in range(2)]


def transcript_of(stories: Sequence[Story], path: Path) -> Path:
    path.write_text("\n".join(story.text[:300] for story in stories), "utf-8")
    return path


def answers_in(topic: str, messages: Iterable[Message]) -> list[Any]:
    """Sorted, since shards interleave as they please. Only the latest score stands."""
    answers = list(filter(None, map(ANSWERS[topic], messages)))
    return answers[-1:] if topic == "scores" else sorted(answers)


class Workload(NamedTuple):
    """Messages for a running system, and the answers that each topic must then hold."""

    task: str
    count: int
    unit: str
    messages: Sequence[Message]
    expected: dict[str, list[Any]]


def warm_up_of(stories: Sequence[Story]) -> list[Message]:
    """Each tracker starts just after its sample, as in `firstwire.track`."""
    messages: list[Message] = []
    for story in stories[:TRACKERS]:
        messages += [story, TrackerRequest(tracker=story.id, samples=[SampleStory(id=story.id)])]
    return [*messages, *stories[TRACKERS:WARM_UP]]


def workloads(stories: Sequence[Story], profile: str, folder: Path) -> Iterator[Workload]:
    """For one system, in this order, after `warm_up_of`. The Python API gives the expected answers."""
    timed, detections = stories[WARM_UP:], list(firstwire.detect(stories, profile))
    expected = {
        "detections": answers_in("detections", detections),
        "matches": answers_in("matches", firstwire.track(stories, samples_of(stories), profile)),
    }
    yield Workload("detect, group and track", len(timed), "stories", timed, expected)

    requests = [LinkRequest(**pair) for pair in pairs_of(timed)]
    links = firstwire.link(stories, requests, profile)
    for link in links:
        link.requested = True
    yield Workload("link", len(requests), "pairs", requests, {"links": answers_in("links", links)})

    judgments = [Judgment(id=each.id, seq=each.seq, event=each.event) for each in detections[WARM_UP:]]
    events = len({each.event for each in judgments})
    expected = {"scores": [(events, len(judgments) - events)]}
    yield Workload("evaluate", len(judgments), "judgments", judgments, expected)

    transcript = transcript_of(timed, folder / "transcript.txt")
    segments = answers_in("wire", firstwire.segment(transcript, profile=profile))
    yield Workload("segment", len(segments), "segments", read_pieces(transcript), {"wire": segments})
