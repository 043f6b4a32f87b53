"""The recent history of a level, against which a jump is measured."""

import sys
from typing import Any, NamedTuple

BLOCKS = 20  # the memory is kept as the lowest level of this many stretches
LONGEST_DROPOUT = 24 * 3600 * 1000  # ms
BRIEF = 6  # a low stretch of fewer samples can be a dropout however long it took
UNKNOWN = sys.float_info.max

Point = tuple[int, int, float]  # the count of samples, the time, and a level


class _Drop(NamedTuple):
    """A sudden fall, which was a dropout if the level soon comes back."""

    sample: int
    time: int
    before: float
    after: float

    def is_recent(self, count: int, time: int) -> bool:
        return time - self.time < LONGEST_DROPOUT or count - self.sample + 1 < BRIEF


class Level:
    """The lowest level of the last `memory` samples, and how the signal has left it.

    It works on y times `side`, so that a fall is a rise too. `size` is the least jump.
    """

    def __init__(self, side: int, size: float, memory: int) -> None:
        self.side, self.size, self._block = side, size, -(-memory // BLOCKS)
        self.recent = (UNKNOWN, UNKNOWN, UNKNOWN)
        self.floor = UNKNOWN  # the lowest that three readings in a row have been
        self._lows: list[Point] = []  # the floor of each finished block, with the block's end
        self._low = UNKNOWN  # and of the current one
        self._foot: Point = (0, 0, UNKNOWN)  # the last reading at the floor
        self._steady: Point = self._foot  # the last that had not risen steeply
        self._drop: _Drop | None = None

    def update(self, count: int, time: int, y: float) -> None:
        y *= self.side
        a, b, c = self.recent
        self.recent = b, c, y
        low = self._low
        if y < low and c < low and b < low:
            low = b if b > c else c  # several times quicker than max()
            self._low = low = low if low > y else y
            if low < self.floor:
                self.floor = low
        if y <= self.floor:
            self._foot = count, time, y
        if y - c <= self.size / 10:
            self._steady = count, time, y
        if self._drop or b - y >= self.size:
            self._watch_drop(count, time, min(a, b), y)
        if not count % self._block:
            self._lows.append((count, time, low))
            self._low = UNKNOWN
            if len(self._lows) > BLOCKS + 1 and (expired := self._lows.pop(0))[2] <= self.floor:
                self.floor = min(point[2] for point in self._lows)
                self._foot = max(self._foot, expired)

    def _watch_drop(self, count: int, time: int, before: float, y: float) -> None:
        if drop := self._drop:
            if count - drop.sample < 3:  # a fall can be spread over a few readings
                self._drop = drop = drop._replace(after=min(drop.after, y))
            is_back = min(self.recent) >= drop.before - self.size / 2
            goes_on = drop.after - y > (drop.before - drop.after) / 2
            if is_back or goes_on or not drop.is_recent(count, time):
                self._drop = None
        if not self._drop and before < UNKNOWN and before - y >= self.size:
            self._drop = _Drop(count, time, before, y)

    def start_of_dropout(self, count: int, time: int, ys: list[float]) -> int | None:
        """When the dropout began, if `ys` leap back to the level from before a recent fall."""
        drop, half = self._drop, self.size / 2
        if not drop or not drop.is_recent(count, time) or ys[1] - self.recent[-1] < half:
            return None
        return drop.time if all(abs(y - drop.before) <= half for y in ys[-3:]) else None

    def start_of_rise(self, top: float) -> tuple[int, int]:
        """The count and time of the last reading before the rise to `top`."""
        return (self._steady if top - self._steady[2] >= self.size else self._foot)[:2]

    def restart(self, count: int, time: int) -> None:
        """Forgets all but the last three readings."""
        self.floor = self._low = max(self.recent)
        self._lows, self._drop = [], None
        self._foot = self._steady = count, time, self.recent[-1]

    def save(self) -> dict[str, Any]:
        return {
            "recent": self.recent,
            "floor": self.floor,
            "lows": self._lows[:],
            "low": self._low,
            "foot": self._foot,
            "steady": self._steady,
            "drop": self._drop and self._drop._asdict(),
        }

    def load(self, saved: dict[str, Any]) -> None:
        self.recent, self.floor, self._low = tuple(saved["recent"]), saved["floor"], saved["low"]
        self._lows = [tuple(point) for point in saved["lows"]]
        self._foot, self._steady = tuple(saved["foot"]), tuple(saved["steady"])
        self._drop = _Drop(**saved["drop"]) if saved["drop"] else None
