"""How far each service has got. Every commit ends with a `Progress` in the service's state topic."""

import threading
import time
from collections import deque
from collections.abc import Iterable
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from firstwire.errors import SettingsError, UnavailableError
from firstwire.messages import Message
from firstwire.settings import PROFILES, Settings
from firstwire_services.runtime.catalogue import SERVICES, Entry
from firstwire_services.runtime.log import Log, Offsets, Partition, Record


class Progress(Message, kw_only=True):
    places: list[tuple[str, int, int]] = []  # noqa: RUF012 (topic, partition, offset)
    turn: int = 0  # the next `seq`
    now: float = 0.0
    failures: int = 0  # unforeseen ones, in a row
    snapshot: int = 0  # where it starts in this partition
    chunks: int = 0  # and its length in records
    pinned: dict[str, Any] = {}  # noqa: RUF012

    @property
    def offsets(self) -> Offsets:
        return {(topic, number): offset for topic, number, offset in self.places}

    @offsets.setter
    def offsets(self, offsets: Offsets) -> None:
        self.places = [(*partition, offset) for partition, offset in offsets.items()]

    def record(self, partition: Partition) -> Record:
        return Record(*partition, "progress", msgspec.json.encode(self))

    @classmethod
    def of(cls, record: Record) -> "Progress":
        try:
            return msgspec.json.decode(record.value or b"", type=cls)
        except ValueError as error:
            raise UnavailableError(
                f"{record.topic} was written by a newer release, or not by Firstwire: {error}"
            ) from error


class ServiceLag(NamedTuple):
    service: str
    lag: int
    started: bool
    committed: float | None  # when it last did


def slot_inputs(log: Log, entry: Entry, slot: int) -> list[Partition]:
    if entry.scales_by == "partition":
        return [(topic, slot) for topic in entry.inputs]
    return log.partitions(*entry.inputs)


def _latest(log: Log, entries: Iterable[Entry]) -> dict[Partition, Record]:
    return log.last(log.partitions(*(entry.state_topic for entry in entries)))


def _slowest(log: Log, entry: Entry, latest: dict[Partition, Record]) -> Offsets:
    slowest: Offsets = {}
    for slot in log.partitions(entry.state_topic):
        committed = Progress.of(latest[slot]).offsets if slot in latest else {}
        for each, offset in (dict.fromkeys(slot_inputs(log, entry, slot[1]), 0) | committed).items():
            slowest[each] = min(offset, slowest.get(each, offset))
    return slowest


def behind(offsets: Offsets, ends: Offsets) -> int:
    return sum(max(0, ends.get(each, 0) - offset) for each, offset in offsets.items())


def report(log: Log) -> list[ServiceLag]:
    latest = _latest(log, SERVICES.values())
    offsets = {name: _slowest(log, entry, latest) for name, entry in SERVICES.items()}
    ends = log.ends(*{topic for each in offsets.values() for topic, _ in each})
    lags = []
    for name, entry in SERVICES.items():
        times = [record.time for record in latest.values() if record.topic == entry.state_topic]
        lags.append(ServiceLag(name, behind(offsets[name], ends), bool(times), max(times, default=None)))
    return lags


def unread(log: Log) -> Offsets:
    """In each partition, the first offset that some service has yet to read."""
    everyone = [Progress.of(record).places for record in _latest(log, SERVICES.values()).values()]
    places = sorted((place for places in everyone for place in places), reverse=True)
    return {(topic, number): offset for topic, number, offset in places}


def pins(entry: Entry, settings: Settings) -> dict[str, Any]:
    return _values_of(entry.pinned, settings)


def _values_of(names: Iterable[str], settings: Settings) -> dict[str, Any]:
    return {name: attrgetter(name)(settings) for name in names}


def check_pins(log: Log, entry: Entry) -> None:
    """Refuse settings under which the desk's stored stories and state would be misread."""
    ours = pins(entry, log.settings)
    for record in _latest(log, SERVICES.values()).values() if ours else ():
        progress = Progress.of(record)
        for name, theirs in progress.pinned.items():
            if ours.get(name, theirs) != theirs and any(progress.offsets.values()):
                fitting = [
                    each
                    for each in PROFILES
                    if _values_of(progress.pinned, Settings.of(each)) == progress.pinned
                ]
                profile = f"--profile {' or '.join(fitting)}" if fitting else "the profile"
                raise SettingsError(
                    f"the desk {log.settings.desk!r} was built with {name} = {theirs!r}, not {ours[name]!r}. "
                    f"Go back to {profile} and the settings that it had, or start afresh with another --desk."
                )


class Drain:
    """Follows what has been published by now through some services, however much comes after it."""

    def __init__(self, log: Log, services: Iterable[str], started: bool = False) -> None:
        """A console that has never reported is passed over, unless it is known to have `started`."""
        self.log, self.started = log, started
        # A transcript's segments go round by the wire, so ingest reads twice.
        self.entries = deque(SERVICES[name] for name in services for _ in range(2 if name == "ingest" else 1))
        self.ends: Offsets | None = None

    def done(self) -> bool:
        while self.entries:
            entry = self.entries[0]
            offsets = _slowest(self.log, entry, _latest(self.log, [entry]))
            if self.started and not offsets:
                return False
            if self.ends is None:
                self.ends = self.log.ends(*{topic for topic, _ in offsets})
            if behind(offsets, self.ends):
                return False
            self.entries.popleft()
            self.ends = None
        return True


def wait_until_settled(
    log: Log,
    timeout: float,
    services: Iterable[str] = SERVICES,
    stop: threading.Event | None = None,
    started: bool = False,
) -> bool:
    """Whether everything published by now went through the services in time."""
    drain, begun, stop = Drain(log, services, started), time.monotonic(), stop or threading.Event()
    while not drain.done():
        waited = time.monotonic() - begun
        # Asking takes time from the broker, so a long wait asks less often.
        if waited > timeout or stop.wait(min(0.1 + waited / 20, 0.5)):
            return False
    return True
