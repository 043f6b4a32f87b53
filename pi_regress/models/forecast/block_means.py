"""A run's readings, reduced to a bounded number of means."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import reduce
from operator import add, sub
from typing import Any

MOST_BLOCKS = 64


class BlockMeans:
    """The mean time and mean reading of consecutive stretches of time, oldest first.

    At first each reading is a block. When there are too many, neighbours merge. Once blocks are
    `widest` milliseconds long, the oldest is dropped instead. Times count from `origin`.
    """

    def __init__(self, origin: int, widest: float) -> None:
        self.origin, self._widest = origin, widest
        self.times: list[float] = []
        self.ys: list[float] = []
        self._width = self._due = 0
        self._count, self._time_sum, self._y_sum = 0, 0, 0.0

    def stop(self, times: Sequence[int], start: int) -> int:
        """Where the readings from `start` on stop belonging to the unfinished block."""
        return bisect_left(times, self.origin + self._due, start) + 1

    def add(self, times: Sequence[int], ys: Sequence[float]) -> bool:
        """Add readings that belong to one block, and return whether they complete it."""
        self._count += len(times)
        self._time_sum += sum(times) - self.origin * len(times)
        # From Python 3.12 on, how `sum` rounds would depend on how the readings are batched.
        self._y_sum = reduce(add, ys, self._y_sum)
        if times[-1] - self.origin < self._due:
            return False
        self.times.append(self._time_sum / self._count)
        self.ys.append(self._y_sum / self._count)
        self._count, self._time_sum, self._y_sum = 0, 0, 0.0
        if len(self.times) > MOST_BLOCKS:
            self._make_room()
        self._due = times[-1] - self.origin + self._width
        return True

    def save(self) -> dict[str, Any]:
        unfinished = {"count": self._count, "time_sum": self._time_sum, "y_sum": self._y_sum}
        sizes = {"origin": self.origin, "width": self._width, "due": self._due}
        return {"times": self.times[:], "ys": self.ys[:], **sizes, **unfinished}

    def load(self, saved: dict[str, Any]) -> None:
        self.times, self.ys = list(saved["times"]), list(saved["ys"])
        self.origin, self._width, self._due = saved["origin"], saved["width"], saved["due"]
        self._count, self._time_sum, self._y_sum = saved["count"], saved["time_sum"], saved["y_sum"]

    def _make_room(self) -> None:
        if self._width < self._widest:
            usual = sorted(map(sub, self.times[1:], self.times))[MOST_BLOCKS // 2]
            self._width = int(min(2 * usual, self._widest))
            if 2 * usual < 1.5 * self._widest:
                for means in self.times, self.ys:
                    means[1:] = [(a + b) / 2 for a, b in zip(means[1::2], means[2::2], strict=True)]
                return
        del self.times[0], self.ys[0]
