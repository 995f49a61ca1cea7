"""Every task with `fast`, through its command and its Python call, at two sizes ten times apart."""

import gc
import time
from collections import deque
from pathlib import Path

import msgspec

import firstwire
from benchmarks.timing import FIRSTWIRE, STREAMS, cost_of, opening_of, write_lines
from benchmarks.workloads import SIZES, pairs_of, samples_of, transcript_of


def _inputs(stories_file: Path):
    """For each task, its command's arguments and its Python call."""
    stories = firstwire.read(stories_file)
    samples, pairs = samples_of(stories), pairs_of(stories)
    events = {found.id: found.event for found in firstwire.detect(stories, "fast")}
    labelled = [msgspec.to_builtins(story) | {"event": events.get(story.id)} for story in stories]
    transcript = transcript_of(stories, stories_file.with_suffix(".txt"))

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


def _call_seconds(calls):
    """Each call's best of three rounds, or of fewer if slow. They take turns, so that none is cached."""
    rounds, until = [], time.process_time() + 4
    while len(rounds) < 3 and time.process_time() < until:
        rounds.append([])
        for call in calls:
            gc.collect()
            gc.freeze()  # or a collection of every task's inputs falls on whichever call is unlucky
            started = time.process_time()
            deque(call(), 0)
            rounds[-1].append(time.process_time() - started)
    return map(min, zip(*rounds, strict=True))


def tasks(data, folder):
    for length, other in zip(STREAMS, reversed(STREAMS), strict=True):
        # Other stories load the code: caches that held the timed ones would flatter the small size.
        for _, call in _inputs(opening_of(data, other, 200, folder)).values():
            deque(call(), 0)
        small, large = (_inputs(opening_of(data, length, size, folder)) for size in SIZES)
        for task in small:
            row, (commands, calls) = (
                {"task": task, "stories": length},
                zip(small[task], large[task], strict=True),
            )
            for size, arguments, seconds in zip(SIZES, commands, _call_seconds(calls), strict=True):
                command = cost_of(*FIRSTWIRE, task, *arguments, "--profile", "fast")
                row[f"call s, {size}"] = seconds
                row[f"command s, {size}"], row[f"command MB, {size}"] = command.cpu, command.megabytes
            yield row
