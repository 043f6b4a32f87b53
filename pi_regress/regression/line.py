"""A fitted straight line."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise
from operator import sub
from typing import TYPE_CHECKING

from pi_regress.regression.blocks import block_edges
from pi_regress.regression.exact import ratio
from pi_regress.regression.goodness import Goodness
from pi_regress.regression.interval import line_ci95
from pi_regress.regression.sums import Shifts, Sums, Totals

if TYPE_CHECKING:
    from pi_regress.regression.solve import Solution


class LineFit(Goodness):
    """A fitted line. Adding more points does not change it.

    Anything undefined, or too large for a float, is None. `xx` is n·Σx² − (Σx)² in the scaled
    integers of its sums, and `xy` likewise.
    """

    __slots__ = (
        *("_added", "_marks", "_removed", "_shifts", "_sx", "_sy", "xx", "xy", "_yy"),
        *("intercept", "n", "r2", "slope"),
    )
    terms = 1
    r2: float | None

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
        sxx, sxy, syy = sxx - gone_xx, sxy - gone_xy, syy - gone_yy
        self.xx = xx = n * sxx - sx * sx
        self.xy = xy = n * sxy - sx * sy
        self._yy = yy = n * syy - sy * sy
        # Nearly every caller reads these three, and a property costs as much as working one out.
        x_shift, y_shift = shifts
        divisor = xx << y_shift
        self.slope = ratio(xy << x_shift, divisor)
        self.intercept = ratio(sy * sxx - sx * sxy, divisor)
        self.r2 = xy * xy / (xx * yy) if xx and yy else None

    @classmethod
    def of(cls, sums: Sums) -> LineFit:
        """The line through some sums. They have no blocks, so it has no `ci95`."""
        return cls((0,) * len(sums.totals), sums.totals, {}, sums.shifts)

    def predict(self, x: float) -> float | None:
        """The line's value at `x`."""
        x_shift, y_shift = self._shifts
        numerator, denominator = float(x).as_integer_ratio()
        from_mean = (numerator * self.n << x_shift) - self._sx * denominator
        scale = self.xx * denominator
        return ratio(self._sy * scale + self.xy * from_mean, self.n * scale << y_shift)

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
        return self.xy * self.xy, self.xx * self._yy

    def _scale(self) -> int:
        return self.n * self.xx << 2 * self._shifts[1]
