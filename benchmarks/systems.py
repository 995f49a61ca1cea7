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
from deploy.local_kafka import Broker
from firstwire.messages import Message
from firstwire.messages.events import Detection
from firstwire.messages.stories import Story
from firstwire.settings import Settings
from firstwire_services.runtime.catalogue import SERVICES
from firstwire_services.runtime.follow import Follower
from firstwire_services.runtime.log import Log, desk_folder, open_log
from firstwire_services.runtime.progress import wait_until_settled
from firstwire_services.runtime.service import Shard
from firstwire_services.runtime.topics import TOPIC_OF

WARM_UP = 200  # the first stories load models and kernels, and are not timed
WINDOWS = ("ingest.window", "detect.window", "track.window", "link.window", "evaluate.window")


@contextmanager
def local_broker() -> Iterator[Broker]:
    with tempfile.TemporaryDirectory() as folder, closing(Broker(Path(folder))) as broker:
        yield broker


@contextmanager
def _system(
    warm_up: Sequence[Story], profile: str, broker: Broker | None, changes: dict[str, Any] | None = None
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


def _send(fleet: Fleet, log: Log, stories: Sequence[Story]) -> None:
    log.publish(stories)
    while not wait_until_settled(log, 10):
        fleet.check_alive()


class InMemory:
    """Every service that reads a topic but the console, with messages handed over as objects."""

    def __init__(self, settings: Settings) -> None:
        self.services = {
            name: each.load()(settings, Shard()) for name, each in SERVICES.items() if each.inputs
        }

    def send(self, messages: Iterable[Message]) -> dict[str, float]:
        """Returns the CPU seconds of each service."""
        seconds, rest = dict.fromkeys(self.services, 0.0), iter(messages)
        while block := list(islice(rest, 100)):
            waiting = deque([block])
            while waiting:
                batch = waiting.popleft()
                for name, service in self.services.items():
                    inputs = [each for each in batch if TOPIC_OF[type(each)].name in SERVICES[name].inputs]
                    started, now = time.process_time(), time.time()
                    if outputs := [output for each in inputs for output in service.process(each, now)]:
                        waiting.append(outputs)
                    seconds[name] += time.process_time() - started
        return seconds

    def close(self) -> None:
        for service in self.services.values():
            service.close()


def in_memory(stories: Sequence[Story], profile: str) -> dict[str, float]:
    """CPU milliseconds a story for each service's work."""
    with closing(InMemory(Settings.of(profile))) as services:
        services.send(stories[:WARM_UP])
        seconds = services.send(stories[WARM_UP:])
    return {name: 1000 * each / (len(stories) - WARM_UP) for name, each in seconds.items()}


def backlog(stories: Sequence[Story], profile: str, broker: Broker | None = None) -> dict[str, Any]:
    """Publish everything at once, and wait for every service. CPU is in milliseconds a story."""
    count = len(stories) - WARM_UP

    def cpu_seconds() -> dict[str, float]:
        spent = fleet.cpu_seconds()
        if broker:
            return spent | {"broker": sum(psutil.Process(broker.process.pid).cpu_times()[:2])}
        console = sum(sum(each.cpu_times()[:2]) for each in fleet.members[0].family()[1:])
        return {"run": spent["run"] - console, "console": console}

    with _system(stories[:WARM_UP], profile, broker) as (fleet, log):
        before, started = cpu_seconds(), time.monotonic()
        _send(fleet, log, stories[WARM_UP:])
        seconds = time.monotonic() - started
        cpu = {name: 1000 * (spent - before[name]) / count for name, spent in cpu_seconds().items()}
    ours = sum(spent for name, spent in cpu.items() if name != "broker")
    return {"stories_per_second": count / seconds, "our_cpu_ms": ours, "cpu_ms": cpu}


def latency(
    stories: Sequence[Story], profile: str, broker: Broker | None = None, rate: float = 20
) -> dict[str, float]:
    """Milliseconds from the moment that a story is due to be published until a reader has its detection."""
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
        _system(stories[:WARM_UP], profile, broker) as (_, log),
        closing(Follower(log, log.ends("detections"))) as follower,
        ThreadPoolExecutor(1) as thread,
    ):
        publishing = thread.submit(publish)
        while (found := follower.poll(1)) or not publishing.done():
            now = time.monotonic()
            waits += [now - due[each.id] for _, each in found if isinstance(each, Detection)]
        publishing.result()
    median, slow = 1000 * np.percentile(waits, [50, 99])
    return {"stories": len(waits), "median_ms": float(median), "p99_ms": float(slow)}


def idle(stories: Sequence[Story], profile: str, broker: Broker | None = None, seconds: float = 30) -> float:
    """The share of one core that all of our processes use with nothing to do."""
    with _system(stories[:WARM_UP], profile, broker) as (fleet, _):
        time.sleep(3)
        before = sum(fleet.cpu_seconds().values())
        time.sleep(seconds)
        return (sum(fleet.cpu_seconds().values()) - before) / seconds


def disk(stories: Sequence[Story], profile: str, rounds: int = 10, retention: float = 2) -> list[float]:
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
