"""The running system, on the embedded log and on Kafka: CPU, rate, latency, idling and disk.

Each function takes `broker`: a local broker, or None for the embedded log. Start-up is left out.
"""

import tempfile
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.fleet import Fleet
from benchmarks.workloads import WARM_UP, Workload, answers_in
from deploy.local_kafka import Broker
from firstwire.messages import Message
from firstwire.messages.events import Detection
from firstwire.messages.stories import Story
from firstwire.settings import Settings
from firstwire_services.evaluator import LONGEST_REST
from firstwire_services.runtime.catalogue import SERVICES
from firstwire_services.runtime.follow import Follower, messages
from firstwire_services.runtime.log import Log, desk_folder, open_log
from firstwire_services.runtime.progress import wait_until_settled
from firstwire_services.runtime.service import Shard
from firstwire_services.runtime.topics import TOPIC_OF

WINDOWS = ("ingest.window", "detect.window", "track.window", "link.window", "evaluate.window")


@contextmanager
def local_broker() -> Iterator[Broker]:
    with tempfile.TemporaryDirectory() as folder, closing(Broker(Path(folder))) as broker:
        yield broker


@contextmanager
def _system(
    warm_up: Sequence[Message], profile: str, broker: Broker | None, changes: dict[str, Any] | None = None
) -> Iterator[tuple[Fleet, Log]]:
    """`firstwire run` on the embedded log, or a process for each service on Kafka."""
    with tempfile.TemporaryDirectory() as folder:
        place = {"broker": broker.address, "desk": f"bench-{time.time_ns()}"} if broker else {"data": folder}
        with Fleet(Path(folder), profile, place | (changes or {})) as fleet:
            for name in SERVICES if broker else ["run"]:
                fleet.start(name)
            fleet.wait_until_ready()
            with open_log(fleet.settings) as log:
                _send(fleet, log, warm_up)
                yield fleet, log


def _send(fleet: Fleet, log: Log, inputs: Sequence[Message]) -> None:
    log.publish(inputs)
    while not wait_until_settled(log, 10):
        fleet.check_alive()


class InMemory:
    """Every service that reads a topic but the console, with messages handed over as objects."""

    def __init__(self, settings: Settings) -> None:
        self.services = {
            name: each.load()(settings, Shard()) for name, each in SERVICES.items() if each.inputs
        }

    def send(self, inputs: Iterable[Message]) -> float:
        """Returns the services' CPU seconds."""
        seconds, rest = 0.0, iter(inputs)
        while block := list(islice(rest, 100)):
            waiting = deque([block])
            while waiting:
                batch = waiting.popleft()
                for name, service in self.services.items():
                    taken = [each for each in batch if TOPIC_OF[type(each)].name in SERVICES[name].inputs]
                    started, now = time.process_time(), time.time()
                    if outputs := [output for each in taken for output in service.process(each, now)]:
                        waiting.append(outputs)
                    seconds += time.process_time() - started
        return seconds

    def tick(self) -> float:
        """Trackers report their progress, and the evaluator scores. Returns the CPU seconds."""
        started = time.process_time()
        for service in self.services.values():
            self.send(service.tick(time.time()))
        return time.process_time() - started

    def close(self) -> None:
        for service in self.services.values():
            service.close()


def in_memory(warm_up: Sequence[Message], loads: Sequence[Workload], profile: str) -> list[float]:
    """For each workload, the CPU milliseconds of all services' work on one of its units."""
    with closing(InMemory(Settings.of(profile))) as services:
        for message in warm_up:  # one by one, since no request is held here for its story
            services.send([message])
        return [1000 * (services.send(load.messages) + services.tick()) / load.count for load in loads]


def backlogs(
    warm_up: Sequence[Message], loads: Sequence[Workload], profile: str, broker: Broker | None = None
) -> Iterator[tuple[float, dict[str, float]]]:
    """Publish each workload at once. Yields its units a second, and each process's CPU ms a unit."""

    def cpu_seconds() -> dict[str, float]:
        spent = fleet.cpu_seconds()
        if broker:
            return spent | {"broker": sum(psutil.Process(broker.process.pid).cpu_times()[:2])}
        console = sum(sum(each.cpu_times()[:2]) for each in fleet.members[0].family()[1:])
        return {"run": spent["run"] - console, "console": console}

    def wrong(load: Workload) -> list[str]:
        found = {topic: answers_in(topic, messages(log, topic)) for topic in load.expected}
        return [
            topic for topic, expected in load.expected.items() if not expected or found[topic] != expected
        ]

    with _system(warm_up, profile, broker) as (fleet, log):
        for load in loads:
            before, started = cpu_seconds(), time.monotonic()
            _send(fleet, log, load.messages)
            late = time.monotonic() + LONGEST_REST  # the evaluator publishes a little after it has read
            while "scores" in load.expected and wrong(load) and time.monotonic() < late:
                time.sleep(0.1)
            seconds, after = time.monotonic() - started, cpu_seconds()
            if topics := wrong(load):
                raise RuntimeError(f"{load.task}: not the expected answers on {', '.join(topics)}")
            yield (
                load.count / seconds,
                {name: 1000 * (after[name] - before[name]) / load.count for name in after},
            )


def latency(
    stories: Sequence[Story], profile: str, broker: Broker | None = None, rate: float = 20
) -> dict[str, float]:
    """Milliseconds from the moment that a story is due to be published until a reader has its detection.

    On the embedded log, also what the system then uses with nothing to do.
    """
    due: dict[str, float] = {}

    def publish() -> None:
        started = time.monotonic()
        for number, story in enumerate(stories[WARM_UP:]):
            due[story.id] = started + number / rate
            time.sleep(max(0, due[story.id] - time.monotonic()))
            log.publish([story])
        time.sleep(5)

    waits = []
    with (
        _system(stories[:WARM_UP], profile, broker) as (fleet, log),
        closing(Follower(log, log.ends("detections"))) as follower,
        ThreadPoolExecutor(1) as thread,
    ):
        publishing = thread.submit(publish)
        while (found := follower.poll(1)) or not publishing.done():
            now = time.monotonic()
            waits += [now - due[each.id] for _, each in found if isinstance(each, Detection)]
        publishing.result()
        idle = {} if broker else {"idle %": 100 * _idle_share(fleet)}
    median, slow = 1000 * np.percentile(waits, [50, 99])
    return {"stories": len(waits), "median_ms": float(median), "p99_ms": float(slow)} | idle


def _idle_share(fleet: Fleet, seconds: float = 15) -> float:
    """Of one core, for all of our processes."""
    before = sum(fleet.cpu_seconds().values())
    time.sleep(seconds)
    return (sum(fleet.cpu_seconds().values()) - before) / seconds


def disk(stories: Sequence[Story], profile: str, rounds: int, retention: float = 2) -> list[float]:
    """Megabytes of the embedded log after each of several equal parts, with every window soon full."""
    windows = dict.fromkeys(WINDOWS, 1000)
    size, megabytes = len(stories) // rounds, []
    with _system([], profile, None, {"log.retention": retention, **windows}) as (fleet, log):
        for start in range(0, size * rounds, size):
            _send(fleet, log, stories[start : start + size])
            time.sleep(2 * retention)
            files = desk_folder(fleet.settings).glob("log.sqlite*")
            megabytes.append(round(sum(file.stat().st_size for file in files) / 1e6, 1))
    return megabytes
