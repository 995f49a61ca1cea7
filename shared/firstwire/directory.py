"""Finds the story that a request names. An id is only unique within a source; `seq` is unique."""

from collections import deque
from collections.abc import Iterable

from firstwire.errors import InputError
from firstwire.state import State


class Directory:
    """The ids of the last `window` stories, or of all."""

    def __init__(self, window: int | None = None) -> None:
        self._window = window
        self._order: deque[int] = deque()
        self._names: dict[int, tuple[str, str | None]] = {}
        self._seqs: dict[str, list[int]] = {}
        self.withdrawn: set[int] = set()

    @property
    def newest(self) -> int:
        return self._order[-1] if self._order else -1

    def add(self, seq: int, id: str, source: str | None) -> list[int]:
        """Returns the stories that this one pushes out of the window."""
        self._order.append(seq)
        self._names[seq] = (id, source)
        self._seqs.setdefault(id, []).append(seq)
        gone = []
        while self._window and self._order[0] <= seq - self._window:
            gone.append(self._order.popleft())
            old_id, _ = self._names.pop(gone[-1])
            del self._seqs[old_id][0]
            if not self._seqs[old_id]:
                del self._seqs[old_id]
        self.withdrawn.difference_update(gone)
        return gone

    def withdraw(self, seqs: Iterable[int]) -> None:
        self.withdrawn.update(seq for seq in seqs if seq in self._names)

    def id_of(self, seq: int) -> str:
        return self._names[seq][0]

    def find(self, id: str | None, source: str | None = None, seq: int | None = None) -> int:
        among = f"among the last {self._window:,} stories" if self._window else "among the stories"
        if seq is not None:
            if seq not in self._names:
                raise InputError(f"there is no story with seq {seq} {among}.")
            return seq
        found = self._from(id, source)
        if not found:
            raise InputError(
                f"there is no story with id {id!r}{f' from {source!r}' if source else ''} {among}."
            )
        if len(sources := {self._names[each][1] for each in found}) > 1:
            named = ", ".join(sorted(repr(each) if each else "no source" for each in sources))
            raise InputError(
                f"stories from {named} all have the id {id!r}. Name the source too, or give the seq."
            )
        return found[-1]

    def awaits(self, id: str | None, source: str | None = None, seq: int | None = None) -> bool:
        """Whether the story may be yet to come."""
        return seq > self.newest if seq is not None else id is not None and not self._from(id, source)

    def _from(self, id: str | None, source: str | None) -> list[int]:
        return [seq for seq in self._seqs.get(id or "", ()) if source in (None, self._names[seq][1])]

    def state(self) -> State:
        stories = [(seq, *name) for seq, name in self._names.items()]
        return {"stories": stories, "withdrawn": sorted(self.withdrawn)}

    def restore(self, state: State) -> None:
        for seq, id, source in state["stories"]:
            self.add(seq, id, source)
        self.withdraw(state["withdrawn"])
