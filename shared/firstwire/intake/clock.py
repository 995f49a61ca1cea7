"""The stream's clock, read from stories' dates, which may be missing, late or wrong."""

from datetime import UTC, datetime

import msgspec

from firstwire.messages.stories import Story

_HOUR, _DAY = 3600.0, 86_400.0
_GAPS = 10  # long gaps remembered, to learn what is usual
_GAP_MEMORY = 5_000  # stories
_LONE_SOURCE = 50  # stories in a row, after which a source may vouch for itself
_PATIENCE = 500  # stories in a row far behind, after which they are the stream


def unix_seconds(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


class StreamClock(msgspec.Struct):
    """Follows the dates forward. An unusual leap counts only once the next story agrees with it."""

    time: float = 0.0
    count: int = 0
    front: float = 0.0  # the latest date believed
    ahead: float = 0.0  # how far `time` leads the dates, after a false leap
    leap: float | None = None
    gaps: list[tuple[int, float]] = []
    behind: int = 0
    source: str | None = None
    source_run: int = 0

    def read(self, story: Story) -> None:
        if story.published:
            self.advance(unix_seconds(story.published), story.source)

    def advance(self, date: float, source: str | None) -> None:
        self.count += 1
        self.source_run = self.source_run + 1 if source == self.source else 1
        self.source = source
        if self.count > 1 and 0 <= date - self.front <= _HOUR:  # nearly every story
            self.front, self.behind, self.leap = date, 0, None
            self.time = max(self.time, date + self.ahead)
            return
        self.behind = self.behind + 1 if date < self.front - _DAY else 0
        if self.count == 1 or self.behind > min(_PATIENCE, self.count - self.behind):
            self.front, self.ahead, self.behind = date, max(self.time - date, 0.0), 0
        if self.leap is not None and not self._is_usual(date) and self._may_vouch():
            self._move(min(date, self.leap))
            self.ahead = max(self.time - self.front, 0.0)
        self.leap = None if self._is_usual(date) else date
        if self.leap is None:
            self._move(date)
        self.time = max(self.time, self.front + self.ahead)

    def _is_usual(self, date: float) -> bool:
        """Nights, weekends and a sparse archive's gaps recur, so the second longest sets the measure."""
        if date - self.front <= _HOUR:
            return True
        gaps = sorted(gap for count, gap in self.gaps if self.count - count < _GAP_MEMORY)
        return len(gaps) > 1 and date - self.front <= 2 * gaps[-2]

    def _may_vouch(self) -> bool:
        """One source with a wrong clock must not carry the others with it."""
        return self.source_run == 1 or self.source_run >= min(_LONE_SOURCE, self.count)

    def _move(self, date: float) -> None:
        if date - self.front > _HOUR:
            self.gaps = [*self.gaps[1 - _GAPS :], (self.count, date - self.front)]
        self.front = max(self.front, date)
