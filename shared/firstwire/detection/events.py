"""Which event each story in the window belongs to."""

import numpy as np

from firstwire.errors import InputError
from firstwire.state import State


class EventBook:
    """An event lives in a row while the window holds any of its stories. Rows are reused; ids never are."""

    def __init__(self, window: int) -> None:
        self.window = window
        self.rows = np.full(window, -1, np.int64)  # by seq % window
        self.sizes = np.zeros(window, np.int64)  # by row: stories in the window
        self._ids = np.zeros(window, np.int64)  # by row
        self._free: list[int] = []
        self._live: dict[int, int] = {}  # id to row, merged ids too
        self._absorbed: dict[int, list[int]] = {}  # row to the ids merged into it
        self._used = self._last_id = 0
        self.newest = -1

    def event_of(self, seq: int | None) -> int | None:
        if seq is None or not (seq >= 0 and self.newest - self.window < seq <= self.newest):
            return None
        row = self.rows.item(seq % self.window)
        return None if row < 0 else self._ids.item(row)

    def resolve(self, event: int) -> int:
        """The id that an event now goes by."""
        if event not in self._live:
            raise InputError(f"event {event} has no story among the last {self.window:,} (detect.window).")
        return self._ids.item(self._live[event])

    def record(self, seq: int, joins: int | None, merges: int | None = None) -> tuple[int, int | None]:
        """Carry out a verdict on the stream's next story. Returns its event, and any merged into that."""
        for skipped in range(max(self.newest, seq - self.window) + 1, seq):
            self._leave(skipped)
        event, merged = self.event_of(joins), self.event_of(merges)
        if event and merged and event != merged:
            event, merged = sorted((event, merged))  # the older id is the one that users know
            self.merge(merged, event)
        else:
            merged = None
        self.newest = seq
        return self.move(seq, event), merged

    def move(self, seq: int, event: int | None) -> int:
        row = self._live.get(event or 0)
        if row is not None:
            self.sizes[row] += 1  # first, so that an event outlives the loss of its only other story
        self._leave(seq)
        if row is None:
            row = self._open()
        self.rows[seq % self.window] = row
        return self._ids.item(row)

    def merge(self, event: int, into: int) -> None:
        """Both are resolved ids, and differ."""
        source, target = self._live[event], self._live[into]
        self.rows[self.rows == source] = target
        self.sizes[target] += self.sizes[source]
        absorbed = [event, *self._absorbed.pop(source, [])]
        self._absorbed.setdefault(target, []).extend(absorbed)
        self._live.update(dict.fromkeys(absorbed, target))
        self._free.append(source)

    def _open(self) -> int:
        if not self._free:
            self._free.append(self._used)
            self._used += 1
        row = self._free.pop()
        self._last_id += 1
        self._live[self._last_id] = row
        self._ids[row], self.sizes[row] = self._last_id, 1
        return row

    def _leave(self, seq: int) -> None:
        row = self.rows.item(seq % self.window)
        if row >= 0:
            self.rows[seq % self.window] = -1
            self.sizes[row] -= 1
            if not self.sizes[row]:
                for event in (self._ids.item(row), *self._absorbed.pop(row, [])):
                    del self._live[event]
                self._free.append(row)

    def state(self) -> State:
        return dict(vars(self))

    def restore(self, state: State) -> None:
        vars(self).update(state)
