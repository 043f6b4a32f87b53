"""Running sums over the most recent rows."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, pairwise, repeat
from math import inf, nextafter
from operator import add, sub
from typing import Any

from pi_regress.regression.blocks import FEWEST_MARKS, stride_for
from pi_regress.regression.ring import Ring
from pi_regress.regression.sums import Sums, Totals

BATCH = 256  # rows that may wait in the ring before they are summed
RESERVE_AT = 16  # a window that is a sixteenth full takes all the memory that it will need
MOST_MARKS = 128
BLOATED_BITS = 500  # per power of x; only values like 1e-300 make totals this long


class Window(Ring):
    """The last `samples` rows, or those within `span` of the newest key, or all rows.

    A row is its x columns and then y. The key is the first x or, if `keyed`, an extra first
    column that is not fitted. Rows are summed when an answer is wanted: the window's sums
    are all that was ever added, less all that was ever removed.
    """

    _added: Totals
    _removed: Totals
    _marks: dict[int, Totals]
    _last_edges: list[Totals]
    _next_mark: int

    def __init__(
        self,
        xs: int = 1,
        *,
        degree: int = 1,
        samples: int | None = None,
        span: float | None = None,
        keyed: bool = False,
    ) -> None:
        if samples is not None and span is not None:
            raise ValueError("give samples or span, not both")
        if samples is not None and not (isinstance(samples, int) and samples >= 2):
            raise ValueError(f"samples must be a whole number of at least 2, not {samples!r}")
        if span is not None and not 0 < span < inf:
            raise ValueError(f"span must be positive and finite, not {span!r}")
        super().__init__(keyed + xs + 1)
        self._samples, self._span = samples, span
        self.is_bounded = samples is not None or span is not None
        self.lasting_marks: list[int] = []
        """Positions in an unbounded window at which its sums can always be cut."""
        self._degree, self._terms, self._first_fitted = degree, xs * degree, int(keyed)
        self._newest_key = -inf
        self._full_at = 0
        self._sum_afresh(0)

    def __len__(self) -> int:
        if self._added[0] < self._end:
            self._settle()
        return self._added[0] - self._removed[0]

    def extend(self, columns: Sequence[Sequence[float]]) -> None:
        """Add finite rows, given as columns. With a `span`, keys must not fall."""
        if count := len(columns[0]):
            if self._end + count > self._full_at:
                self._make_room(count)
            self._write(columns)
            self._newest_key = columns[0][-1]

    def pass_time(self, key: float) -> None:
        """Let a span move on to `key` without adding a row."""
        self._newest_key = key
        self._settle()

    def sums(self) -> Sums:
        self._settle()
        return Sums(tuple(map(sub, self._added, self._removed)), self._shifts)

    def positions(self) -> range:
        return range(self._end - len(self), self._end)

    def position_of(self, key: float) -> int:
        """The position of a bounded window's first row whose key is at least `key`."""
        return self._first_above(nextafter(key, -inf), self._end - len(self))

    def mark_end(self) -> None:
        """Leave a lasting mark after the newest row."""
        self._settle()
        self._marks[self._end] = self._added
        self.lasting_marks.append(self._end)

    def sums_between(self, edges: Sequence[int]) -> list[Sums]:
        """The sums between rising positions. In an unbounded window, those must be marks."""
        self._settle()
        # Edges move little between calls, so the last call's are often the nearest start.
        found, totals, marks, stride = [], self._removed, self._marks, self._stride
        for edge, last in zip(edges, chain(self._last_edges, repeat(totals)), strict=False):
            if mark := self._added if edge == self._end else marks.get(edge):
                totals = mark
            else:
                totals = max(totals, marks.get(edge - edge % stride, totals))
                if totals[0] < last[0] <= edge:
                    totals = last
                if totals[0] < edge:
                    totals = self._advance(totals, edge)
            found.append(totals)
        self._last_edges = found
        return [Sums(tuple(map(sub, b, a)), self._shifts) for a, b in pairwise(found)]

    def oldest(self, column: int) -> float:
        """From the first row of a bounded window that is not empty."""
        return self._value(column, self._end - len(self))

    def column(self, index: int) -> Sequence[float]:
        """A copy of one of a bounded window's columns."""
        self._settle()
        return self._slice(self._columns[index], self._removed[0], self._end)

    def points(self, most: int) -> list[tuple[float, float]]:
        """(First x, y) pairs to plot: evenly spaced rows, or means where no rows are kept."""
        n = len(self)
        if self.is_bounded:
            positions = range(self._end - 1, self._removed[0] - 1, -(n // most + 1))[::-1]
            return [(self._value(self._first_fitted, p), self._value(-1, p)) for p in positions]
        edges = sorted({self._removed, *self._marks.values(), self._added})
        parts = (tuple(map(sub, after, before)) for before, after in pairwise(edges))
        x_shift, y_shift, y = self._shifts[0], self._shifts[-1], self._terms + 1
        return [(p[1] / (p[0] << x_shift), p[y] / (p[0] << y_shift)) for p in parts]

    def save(self) -> dict[str, Any]:
        """All there is to an unbounded window, as plain data."""
        self._settle()
        marks = {"marks": [*self._marks.values()], "lasting_marks": [*self.lasting_marks]}
        return {"shifts": self._shifts, "added": self._added, **marks}

    def load(self, saved: dict[str, Any]) -> None:
        self._shifts, self._added = tuple(saved["shifts"]), tuple(saved["added"])
        self._marks = {mark[0]: tuple(mark) for mark in saved["marks"]}
        self._end, self.lasting_marks = self._added[0], [*saved["lasting_marks"]]
        self._set_stride(self._end)
        self._scale_changed()

    def _settle(self) -> None:
        """Bring the sums up to date with the ring."""
        end = self._end
        if self._samples is not None:
            start = end - self._samples if end > self._samples else 0
        elif self._span is not None:
            start = self._first_above(self._newest_key - self._span, self._removed[0])
        else:
            start = 0

        n = end - start
        if n < self._too_few or start > self._added[0]:
            self._sum_afresh(start)
        elif n > self._too_many:
            self._set_stride(n)
        if self._next_mark <= end:
            self._leave_marks(start)
        if self._added[0] < end:
            self._added = self._advance(self._added, end)

        behind = start - self._removed[0]
        if behind > start % self._stride:  # a mark saves going through the rows again
            self._removed = self._marks[start - start % self._stride]
            behind = start % self._stride
        if behind:
            self._removed = self._advance(self._removed, start)

    def _leave_marks(self, start: int) -> None:
        if len(self._marks) > MOST_MARKS:
            if self.is_bounded and max(self._added).bit_length() > BLOATED_BITS * self._degree:
                self._sum_afresh(start)
            self._marks = {p: mark for p, mark in self._marks.items() if p > self._removed[0]}
        for position in range(self._next_mark, self._end + 1, self._stride):
            self._added = self._marks[position] = self._advance(self._added, position)
            self._next_mark = position + self._stride

    def _advance(self, totals: Totals, stop: int) -> Totals:
        """Extend cumulative totals to position `stop`."""
        columns = self._columns[self._first_fitted :]
        rows = [self._slice(column, totals[0], stop) for column in columns]
        part = Sums.of(rows, self._degree, self._shifts)
        if part.shifts != self._shifts:

            def finer(old: Totals) -> Totals:
                return Sums(old, self._shifts).rescaled(part.shifts)

            totals, self._added, self._removed = map(finer, (totals, self._added, self._removed))
            self._marks = {position: finer(mark) for position, mark in self._marks.items()}
            self._shifts = part.shifts
            self._scale_changed()
        return tuple(map(add, totals, part.totals))

    def _scale_changed(self) -> None:
        """Drop or redo whatever was derived from the shifts."""
        self._last_edges = []

    def _sum_afresh(self, start: int) -> None:
        empty = Sums.empty(self._terms)
        self._added = self._removed = (start, *empty.totals[1:])
        self._shifts = empty.shifts
        # Fits that were handed out share this dict: add to it or replace it, never delete.
        self._marks = {}
        self._set_stride(self._end - start)
        self._scale_changed()

    def _set_stride(self, n: int) -> None:
        self._stride = stride = stride_for(n)
        self._too_few = FEWEST_MARKS * stride if stride > 1 else 0
        self._too_many = 64 * stride
        self._next_mark = (self._added[0] // stride + 1) * stride
        marks, lasting = self._marks.items(), self.lasting_marks
        self._marks = {p: mark for p, mark in marks if p % stride == 0 or p in lasting}

    def _make_room(self, count: int) -> None:
        self._settle()
        keep_from = self._removed[0] if self.is_bounded else self._end
        needed = self._end - keep_from + count
        if needed + BATCH // 2 > self._capacity:
            # Growing by small steps all the way would leave the heap full of outgrown copies.
            full = self._rows_when_full()
            roomy = max(needed, full) if full <= RESERVE_AT * needed else needed + needed // 16
            self._grow(keep_from, int(roomy) + BATCH)
        self._full_at = keep_from + self._capacity
        # Each position up to there, less this origin, is an index (negative before the wrap).
        self._origin = self._end + (self._origin - self._end) % self._capacity

    def _rows_when_full(self) -> float:
        """For a span it is an estimate from the rows so far, with a margin. Infinite if unknown."""
        if self._span is None or len(self) < BATCH:
            return self._samples or inf
        covered = self._value(0, self._end - 1) - self.oldest(0)
        return 1.03 * len(self) * self._span / covered if covered else inf
