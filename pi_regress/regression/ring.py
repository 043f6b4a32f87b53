"""A ring buffer of float columns: 8 bytes a value."""

from __future__ import annotations

from array import array
from bisect import bisect_right
from collections.abc import Sequence

NEARBY = 15


class Ring:
    """A ring buffer of rows. A row's position is the number of rows written before it."""

    def __init__(self, width: int) -> None:
        self._columns = [array("d", [0.0]) for _ in range(width)]
        self.width = width
        self._capacity = 1
        self._origin = 0  # a position that lies in slot 0
        self._end = 0

    def _value(self, column: int, position: int) -> float:
        return self._columns[column][(position - self._origin) % self._capacity]

    def _first_above(self, key: float, start: int) -> int:
        """The first position from `start` on whose first column, which rises, exceeds `key`."""
        keys, first = self._columns[0], (start - self._origin) % self._capacity
        stop = first + self._end - start
        if first + NEARBY < min(stop, self._capacity) and keys[first + NEARBY] > key:
            stop = first + NEARBY  # the usual case, which then costs the same at any size
        if stop > self._capacity and keys[-1] <= key:
            return (
                start - first + self._capacity + bisect_right(keys, key, 0, stop - self._capacity)
            )
        return start - first + bisect_right(keys, key, first, min(stop, self._capacity))

    def _slice(self, column: array[float], start: int, stop: int) -> array[float]:
        first = (start - self._origin) % self._capacity
        wrapped = first + stop - start - self._capacity
        if wrapped > 0:
            return column[first:] + column[:wrapped]
        return column[first : first + stop - start]

    def _write(self, columns: Sequence[Sequence[float]]) -> None:
        count = len(columns[0])
        first = (self._end - self._origin) % self._capacity
        before_wrap = self._capacity - first
        for column, values in zip(self._columns, columns, strict=True):
            if count <= before_wrap:
                column[first : first + count] = array("d", values)
            else:
                column[first:] = array("d", values[:before_wrap])
                column[: count - before_wrap] = array("d", values[before_wrap:])
        self._end += count

    def _grow(self, keep_from: int, capacity: int) -> None:
        for index, column in enumerate(self._columns):
            kept = self._slice(column, keep_from, self._end)
            self._columns[index] = array("d", [0.0]) * capacity
            self._columns[index][: len(kept)] = kept
        self._origin, self._capacity = keep_from, capacity
