"""Many trackers, a very long window and very long streams: all with `fast`, in memory, with no log."""

import re
import time
from collections import deque
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import accumulate, count, islice

import psutil

import firstwire
from benchmarks.systems import WINDOWS, InMemory
from benchmarks.timing import stream_file
from firstwire.messages.tracking import SampleStory, TrackerRequest
from firstwire.pipeline import vectorize
from firstwire.protocols import Sample
from firstwire.tracking.stream import TrackingStream

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{3,}")


def _endless(data):
    """The wire over and over, a story a minute, with other names each time round."""
    stories = firstwire.read(stream_file(data, "long"))[:25_000]
    patterns = [(_NAME.sub("\\g<0>\0", story.title), _NAME.sub("\\g<0>\0", story.text)) for story in stories]
    del stories
    for number in count():
        turn, place = divmod(number, len(patterns))
        ending = "".join("bdfgkmnprt"[int(digit)] + "o" for digit in str(turn))
        title, text = (pattern.replace("\0", ending) for pattern in patterns[place])
        published = datetime(2000, 1, 1, tzinfo=UTC) + timedelta(minutes=number)
        yield firstwire.Story(id=str(number), title=title, text=text, published=published)


def _stretches(covers, window, lengths, advance):
    """A row for each stretch. `advance` takes that many more stories."""
    for length, read in zip(lengths, accumulate(lengths), strict=True):
        started = time.process_time()
        advance(length)
        yield {
            "covers": covers,
            "window": window,
            "stories so far": read,
            "per CPU-second": length / (time.process_time() - started),
            "MB": psutil.Process().memory_info().rss / 1e6,
        }


def _detecting(data, window, lengths):
    """Only `detect.window` is changed: ingest keeps its own."""
    detections = firstwire.detect(_endless(data), firstwire.Settings.of("fast", {"detect.window": window}))
    return _stretches("ingest, views, detection", window, lengths, lambda n: deque(islice(detections, n), 0))


def window(data, folder):
    yield list(_detecting(data, 10_000, [15_000, 15_000]))[-1]
    yield list(_detecting(data, 500_000, [500_000, 15_000]))[-1]


def soak(data, folder):
    return _detecting(data, 10_000, [100_000] * 10)


def services_soak(data, folder, window=4000, live=5):
    """Shorter, since it does four times the work. Every thousandth story starts a tracker, and ends one."""
    stories, rounds = _endless(data), count()

    def advance(length):
        for number in islice(rounds, length // 1000):
            services.send(block := list(islice(stories, 1000)))
            added = TrackerRequest(tracker=str(number), samples=[SampleStory(id=block[-1].id)])
            services.send([added, TrackerRequest(tracker=str(number - live), action="remove")])

    with closing(InMemory(firstwire.Settings.of("fast", dict.fromkeys(WINDOWS, window)))) as services:
        yield from _stretches("ingest to evaluator, with no log", window, [8000] * 10, advance)


def trackers(data, folder, live=10_000, timed=3000):
    """Each of the stream's last `live` stories has started a tracker."""
    settings = firstwire.Settings.of("fast")
    stories = list(vectorize(firstwire.read(stream_file(data, "long"))[: live + timed], settings, ["views"]))
    for started_by in (0, live):
        stream = TrackingStream(settings)
        for story in stories[:-timed]:
            stream.read(story)
        for story in stories[:started_by]:
            stream.teach(story.story.id, [Sample(story)])
        started = time.process_time()
        matches = sum(score.accepted for story in stories[-timed:] for score in stream.read(story).values())
        spent = time.process_time() - started
        yield {"trackers": started_by, "ms a story": 1000 * spent / timed, "matches a story": matches / timed}
