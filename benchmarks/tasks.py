"""Every task with `fast`, through its command and its Python call, at two sizes ten times apart."""

import random
import time
from collections import deque
from pathlib import Path

import msgspec

import firstwire
from benchmarks.timing import FIRSTWIRE, STREAMS, cost_of, opening_of, write_lines

SIZES = (800, 8000)
TRACKERS = 50


def _inputs(stories_file: Path):
    """For each task, its command's arguments and its Python call. Labels are made up: only time matters."""
    stories, draw = firstwire.read(stories_file), random.Random(0)
    samples = [{"tracker": story.id, "id": story.id} for story in stories[:TRACKERS]]
    pairs = [{"a": story.id, "b": draw.choice(stories).id} for story in stories for _ in range(2)]
    events = {found.id: found.event for found in firstwire.detect(stories, "fast")}
    labelled = [msgspec.to_builtins(story) | {"event": events.get(story.id)} for story in stories]
    transcript = stories_file.with_suffix(".txt")
    transcript.write_text("\n".join(story.text[:300] for story in stories), "utf-8")

    def beside(name, rows):
        return write_lines(stories_file.with_suffix(f".{name}.jsonl"), rows)

    report = stories_file.with_suffix(".html")
    return {
        "detect": ([stories_file], lambda: firstwire.detect(stories, "fast")),
        "cluster": ([stories_file], lambda: firstwire.cluster(stories, "fast")),
        "track": (
            [stories_file, "--samples", beside("samples", samples)],
            lambda: firstwire.track(stories, samples, "fast"),
        ),
        "link": (
            [stories_file, "--pairs", beside("pairs", pairs)],
            lambda: firstwire.link(stories, pairs, "fast"),
        ),
        "segment": ([transcript], lambda: firstwire.segment(transcript, profile="fast")),
        "evaluate": (
            [beside("labelled", labelled), "--report", report, "--set", "evaluate.passes=2"],
            lambda: [firstwire.evaluate(labelled, firstwire.Settings.of("fast", {"evaluate.passes": 2}))],
        ),
    }


def tasks(data, folder):
    for length, other in zip(STREAMS, reversed(STREAMS), strict=True):
        # Other stories load the code: caches that held the timed ones would flatter the small size.
        for _, call in _inputs(opening_of(data, other, 200, folder)).values():
            deque(call(), 0)
        small, large = (_inputs(opening_of(data, length, size, folder)) for size in SIZES)
        for task in small:
            row = {"task": task, "stories": length}
            for size, (arguments, call) in zip(SIZES, (small[task], large[task]), strict=True):
                command, started = (
                    cost_of(*FIRSTWIRE, task, *arguments, "--profile", "fast"),
                    time.process_time(),
                )
                deque(call(), 0)
                row[f"call s, {size}"] = time.process_time() - started
                row[f"command s, {size}"], row[f"command MB, {size}"] = command.cpu, command.megabytes
            yield row
