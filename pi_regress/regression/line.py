"""The straight line over a window: the case that is worth unrolling."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise
from math import inf, isfinite, trunc
from operator import sub
from typing import TYPE_CHECKING

from pi_regress.regression.blocks import block_edges
from pi_regress.regression.exact import ratio
from pi_regress.regression.goodness import Goodness
from pi_regress.regression.interval import line_ci95
from pi_regress.regression.sums import Shifts, Sums, Totals
from pi_regress.regression.window import Window

if TYPE_CHECKING:
    from pi_regress.regression.solve import Solution


class RollingLine(Window):
    """A least-squares line through the last `samples` points, the last `span` of x, or all.

    Adding a point and refitting take the same time whatever the window's size, and no
    rounding error builds up.

    >>> line = RollingLine(samples=3)
    >>> for x, y in [(0, 1e300), (1, 1.0), (2, 3.0), (3, 5.0)]:
    ...     line.add(x, y)
    >>> fit = line.fit()
    >>> fit.slope, fit.intercept, fit.r2, fit.predict(10)
    (2.0, -1.0, 1.0, 19.0)
    """

    def __init__(self, samples: int | None = None, span: float | None = None) -> None:
        super().__init__(samples=samples, span=span)

    def add(self, x: float, y: float) -> None:
        """Add a point. One that is refused changes nothing."""
        if not (isfinite(x) and isfinite(y)):
            raise ValueError(f"x and y must be finite, not ({x}, {y})")
        if self._span is not None:
            if x < self._newest_key:
                raise ValueError(f"with a span, x must not fall: {x} follows {self._newest_key}")
            self._newest_key = float(x)
        end = self._end
        if end >= self._full_at:
            self._make_room(1)
        xs, ys = self._columns
        slot = (end - self._origin) % self._capacity
        xs[slot] = x
        ys[slot] = y
        self._end = end + 1

    def fit(self) -> LineFit | None:
        """The line as it is now, or None until there are two different x."""
        end, samples = self._end, self._samples
        if samples and self._removed[0] + samples + 1 == end < self._next_mark:
            self._added = self._advance(self._added, end)  # the usual case: one in, one out
            self._removed = self._advance(self._removed, end - samples)
        else:
            self._settle()
        fit = LineFit(self._removed, self._added, self._marks, self._shifts)
        return fit if fit._xx else None

    def _scale_changed(self) -> None:
        super()._scale_changed()
        self._scales = tuple(2.0**shift if shift < 1024 else inf for shift in self._shifts)

    def _advance(self, totals: Totals, stop: int) -> Totals:
        start, sx, sy, sxx, sxy, syy = totals
        xs, ys = self._columns
        x_scale, y_scale = self._scales
        # Counting from the ring's far end lets the index pass through the wrap.
        slot = (start - self._origin) % self._capacity - self._capacity
        last = slot + stop - start
        while slot < last:
            scaled_x = xs[slot] * x_scale
            scaled_y = ys[slot] * y_scale
            if not (scaled_x.is_integer() and scaled_y.is_integer()):
                return super()._advance(totals, stop)
            x = trunc(scaled_x)
            y = trunc(scaled_y)
            sx += x
            sy += y
            sxx += x * x
            sxy += x * y
            syy += y * y
            slot += 1
        return stop, sx, sy, sxx, sxy, syy


class LineFit(Goodness):
    """A fitted line. It never changes, and works out each statistic only when asked.

    Anything undefined, or too large for a float, is None.
    """

    __slots__ = ("_added", "_marks", "_removed", "_shifts", "_sx", "_sy", "_xx", "_xy", "_yy", "n")
    terms = 1

    def __init__(
        self, removed: Totals, added: Totals, marks: Mapping[int, Totals], shifts: Shifts
    ) -> None:
        self._removed = removed
        self._added = added
        self._marks = marks
        self._shifts = shifts
        n, sx, sy, sxx, sxy, syy = added
        gone, gone_x, gone_y, gone_xx, gone_xy, gone_yy = removed
        self.n = n = n - gone
        self._sx = sx = sx - gone_x
        self._sy = sy = sy - gone_y
        self._xx = n * (sxx - gone_xx) - sx * sx
        self._xy = n * (sxy - gone_xy) - sx * sy
        self._yy = n * (syy - gone_yy) - sy * sy

    @classmethod
    def of(cls, sums: Sums) -> LineFit:
        """The line through some sums. They have no blocks, so it has no `ci95`."""
        return cls((0,) * len(sums.totals), sums.totals, {}, sums.shifts)

    @property
    def slope(self) -> float | None:
        x_shift, y_shift = self._shifts
        return ratio(self._xy << x_shift, self._xx << y_shift)

    @property
    def intercept(self) -> float | None:
        xx = self._xx
        return ratio(self._sy * xx - self._sx * self._xy, self.n * xx << self._shifts[1])

    def predict(self, x: float) -> float | None:
        """The line's value at `x`."""
        x_shift, y_shift = self._shifts
        numerator, denominator = float(x).as_integer_ratio()
        from_mean = (numerator * self.n << x_shift) - self._sx * denominator
        scale = self._xx * denominator
        return ratio(self._sy * scale + self._xy * from_mean, self.n * scale << y_shift)

    @property
    def ci95(self) -> float | None:
        """Half the width of the slope's 95% interval. It allows for noise that wanders."""
        _, *inner, _ = block_edges(self._removed[0], self._added[0], on_marks=True)
        edges = [self._removed, *(self._marks[position] for position in inner), self._added]
        return line_ci95([tuple(map(sub, b, a)) for a, b in pairwise(edges)], self._shifts)

    @property
    def r(self) -> float | None:
        return self._solution().r

    @property
    def std_errors(self) -> list[float | None]:
        """The textbook standard errors of (intercept, slope). They assume independent noise."""
        return self._solution().std_errors

    def __repr__(self) -> str:
        return f"LineFit(slope={self.slope}, intercept={self.intercept}, r2={self.r2}, n={self.n})"

    def _solution(self) -> Solution:
        from pi_regress.regression.solve import Solution  # `fractions` is slow to import

        return Solution(Sums(tuple(map(sub, self._added, self._removed)), self._shifts))

    def _squares(self) -> tuple[int, int]:
        return self._xy * self._xy, self._xx * self._yy

    def _scale(self) -> int:
        return self.n * self._xx << 2 * self._shifts[1]
