"""The one consume-process-commit loop. It runs one slot of one service."""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from itertools import chain

from firstwire.messages import Message
from firstwire.messages.stories import Revision
from firstwire.settings import Settings
from firstwire_services.runtime.batch import Batch, call
from firstwire_services.runtime.catalogue import Entry
from firstwire_services.runtime.checkpoint import Checkpoint, stored_settings, with_stored
from firstwire_services.runtime.inbox import Inbox
from firstwire_services.runtime.log import Log, Record
from firstwire_services.runtime.monitor import Monitor, Sighting
from firstwire_services.runtime.progress import check_pins, pins, slot_inputs
from firstwire_services.runtime.service import Service, Shard
from firstwire_services.runtime.topics import TOPICS

logger = logging.getLogger("firstwire")

BATCH_SECONDS = 1.0  # of work between commits, when there is a backlog
IDLE_SECONDS = 1.0


class Slot:
    service: Service

    def __init__(
        self,
        log: Log,
        entry: Entry,
        number: int,
        build: Callable[[Settings, Shard], Service],
        monitor: Monitor,
        turnstile: AbstractContextManager[object],
    ) -> None:
        """Slots that are given the same service object take turns at it, by the same `turnstile`."""
        self.log, self.entry, self.build, self.monitor, self.turnstile = log, entry, build, monitor, turnstile
        self.name = f"{entry.name}.{number}"
        self.shard = Shard(number, log.sizes[entry.state_topic])
        self.stateless = entry.scales_by == "partition"
        self.stop = threading.Event()
        self.peeked: tuple[Record, Message] | None = None

    def run(self) -> None:
        self.checkpoint = Checkpoint(self.log, (self.entry.state_topic, self.shard.number))
        with ExitStack() as stack:
            stack.enter_context(closing(self.checkpoint.writer))
            stack.callback(self.monitor.sightings.pop, self.name, None)
            self._recover()
            stack.callback(lambda: self.service.close())
            self.inbox = Inbox(self.log, self.progress.offsets, self.progress.turn)
            stack.enter_context(closing(self.inbox.reader))
            logger.info("%s is working", self.name)
            self._consume()
            if self.checkpoint.journal_bytes:
                self._snapshot()  # so that the next release has no journal of this one's to repeat

    def _recover(self) -> None:
        settings = self.log.settings
        snapshot, steps = self.checkpoint.load()
        self.progress = self.checkpoint.progress
        if self.progress.pinned != pins(self.entry, settings):
            check_pins(self.log, self.entry)
            snapshot = None  # no message has been read under the old settings
        self.progress.pinned = pins(self.entry, settings)
        inputs = slot_inputs(self.log, self.entry, self.shard.number)
        self.progress.offsets = dict.fromkeys(inputs, 0) | self.progress.offsets
        first = next(steps, None) if snapshot else None
        changed = snapshot is not None and snapshot["settings"] != stored_settings(settings)
        # Decisions that are already public are repeated under the settings that made them.
        earlier = with_stored(settings, snapshot["settings"]) if snapshot and first and changed else settings
        self.service = self.build(earlier, self.shard)
        if snapshot:
            self.service.restore(snapshot["state"])
        started = time.thread_time()
        for step in chain([first], steps) if first else ():
            call(self.service, step)
        self.checkpoint.replay_seconds = time.thread_time() - started
        if changed or snapshot is None:
            self._snapshot()
        if earlier is settings:
            self.monitor.recovered(self.entry.name)
            self._show()
        else:
            self.service.close()
            self._recover()

    def _snapshot(self) -> None:
        state = {"settings": stored_settings(self.log.settings), "state": self.service.state()}
        self.checkpoint.snapshot(None if self.stateless else state)

    def _consume(self) -> None:
        period, busy = self.service.tick_seconds, False
        next_tick = 0.0 if period else math.inf
        unchecked = not any(self.progress.offsets.values())
        batch = self._new_batch()
        while not self.stop.is_set():
            self.monitor.sightings[self.name].time = now = time.monotonic()
            if not busy or self.inbox.hold:
                wait = min(IDLE_SECONDS, next_tick - now, batch.due - now)
                self.inbox.fill(0 if busy else max(wait, 0))
            if unchecked and any(self.inbox.queues.values()):
                check_pins(self.log, self.entry)  # whoever wrote the first input has shown its settings
                unchecked = False
            started = time.thread_time()
            busy = self._work(batch)
            if period and time.monotonic() >= next_tick and not batch.damaged:
                next_tick = time.monotonic() + period
                # Behind a backlog, time stands at the last message: what is due depends on what came first.
                if not batch.taken and not self.inbox.expected:
                    self.progress.now = max(self.progress.now, time.time())
                batch.tick(time.time())
            if batch.steps and not self.stateless:
                self.checkpoint.replay_seconds += time.thread_time() - started
            if time.monotonic() >= batch.due:
                batch = self._commit(batch)
        if batch.taken:
            self._commit(batch)

    def _new_batch(self) -> Batch:
        return Batch(self.log, self.entry, self.shard, self.service, self.progress)

    def _work(self, batch: Batch) -> bool:
        """Take messages until there are no more, or until the batch is full, which returns True."""
        if not any(self.inbox.queues.values()):
            return False
        with self.turnstile:
            until = time.monotonic() + BATCH_SECONDS
            while found := self.inbox.take(self._ready):
                batch.take(*found)
                # Nobody waits for a commit without outputs, so more may join it.
                batch.due = 0 if batch.outputs else min(batch.due, until)
                if batch.damaged or time.monotonic() > until:
                    return True
        return False

    def _commit(self, batch: Batch) -> Batch:
        self.progress.offsets, self.progress.turn = self.inbox.offsets, self.inbox.turn
        self.checkpoint.commit(batch.outputs, () if self.stateless else batch.steps)
        self.monitor.committed(self.entry.name, batch.taken, batch.messages)
        if batch.damaged and not self.stateless:
            self.service.close()
            self._recover()
        elif self.checkpoint.due:
            self._snapshot()
        self._show()
        return self._new_batch()

    def _show(self) -> None:
        size = self.checkpoint.snapshot_bytes + self.checkpoint.journal_bytes
        self.monitor.sightings[self.name] = Sighting(
            self.entry.name, time.monotonic(), self.progress.offsets, size, list(self.service.measure())
        )

    def _ready(self, record: Record) -> bool:
        if not self.inbox.lanes or record.topic == "replays":
            return True
        with suppress(Exception):  # a request that cannot be looked at fails when it is processed
            if self.peeked is None or self.peeked[0] is not record:
                self.peeked = record, TOPICS[record.topic].decode(record.value or b"")
            if isinstance(message := self.peeked[1], Revision):
                # A kill waits for its place, so that a backlog changes no answer.
                return message.kind != "withdrawn" or message.after < self.inbox.turn
            return self.service.ready(message)
        return True
