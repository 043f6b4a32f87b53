"""The normal equations, solved in integers."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import starmap
from math import lcm
from operator import mul

from pi_regress.regression.exact import ratio, root
from pi_regress.regression.goodness import Goodness
from pi_regress.regression.sums import Shifts, Sums, Undetermined

MOST_INFLATION = 10**8
"""Columns whose variance the others explain but for this part in it differ only by rounding."""


class Solution(Goodness):
    """The least-squares model y = b₀ + b₁x₁ + … of some sums.

    Given several segments, it has one set of slopes for all, and the last one's intercept.
    Through the origin, b₀ is 0 and the sums of squares are about 0, not about the means.

    >>> Solution(Sums.of([[0, 1, 2, 3], [1, 2, 5, 10]], degree=2)).coefficients
    [1.0, 0.0, 1.0]
    """

    def __init__(self, *segments: Sums, through_origin: bool = False) -> None:
        self._shifts: Shifts = tuple(
            map(max, zip(*(sums.shifts for sums in segments), strict=True))
        )
        self.n, self.terms = sum(sums.n for sums in segments), len(self._shifts) - 1
        self.intercepts = 0 if through_origin else len(segments)
        # Sums about a segment's mean are whole once multiplied by its size.
        self._multiple: int = lcm(*(sums.n for sums in segments))
        centred = [[0] * len(self._shifts) for _ in self._shifts]
        for sums in segments:
            (size, *means), *rows = Sums(sums.rescaled(self._shifts), self._shifts).matrix()
            if through_origin:
                means, rows = [0] * len(means), [[0, *row[1:]] for row in rows]
            weight = self._multiple // (size or 1)
            for pooled, (own_mean, *totals) in zip(centred, rows, strict=True):
                for index, mean in enumerate(means):
                    pooled[index] += weight * (size * totals[index] - own_mean * mean)
        self._size, self._means = size, means  # the last segment's, and times its size
        *self._spread, y_row = centred
        self._determinant, solved = _eliminate(self._spread)
        self._slopes = [row[0] for row in solved]  # times the determinant
        self._explained = sum(map(mul, self._slopes, y_row))
        self._total = y_row[-1] * self._determinant

    def refuse_collinear(self) -> None:
        """Exactness would happily fit the rounding noise between °C and °F."""
        limit = MOST_INFLATION * self._determinant
        terms = range(self.terms)
        if blamed := [i for i in terms if self._spread[i][i] * self._adjugate[i][i] > limit]:
            raise Undetermined(blamed)

    @cached_property
    def exact(self) -> list[Fraction]:
        """The coefficients before rounding, intercept first."""
        return list(starmap(Fraction, self.ratios()))

    @property
    def coefficients(self) -> list[float | None]:
        return list(starmap(ratio, self.ratios()))

    def ratios(self) -> list[tuple[int, int]]:
        """Each coefficient's numerator and denominator, which are slow to reduce."""
        scale = self._determinant << self._shifts[-1]
        offset = self._means[-1] * self._determinant - sum(map(mul, self._slopes, self._means))
        slopes = zip(self._slopes, self._shifts, strict=False)
        return [(offset, scale * self._size), *((b << s, scale) for b, s in slopes)]

    @property
    def std_errors(self) -> list[float | None]:
        """The textbook standard errors, intercept first. They assume independent noise."""
        inflations = [self.leverage([Fraction(0)] * self.terms)] + [
            Fraction(
                self._multiple * self._adjugate[i][i] << 2 * self._shifts[i], self._determinant
            )
            for i in range(self.terms)
        ]
        return [self.noise_times_root(inflation) for inflation in inflations]

    @property
    def r(self) -> float | None:
        """The correlation of y with the fitted values; with one x, signed like the slope."""
        size = root(*self._squares())
        return -size if size and self.terms == 1 and self._slopes[0] < 0 else size

    def predict(self, terms: Sequence[Fraction]) -> Fraction:
        return sum(map(mul, self.exact[1:], terms), self.exact[0])

    def leverage(self, terms: Sequence[Fraction]) -> Fraction:
        """The variance of the fitted value at a point, in units of the noise's variance."""
        scaled = zip(terms, self._shifts, self._means, strict=False)
        away = [term * (self._size << shift) - mean for term, shift, mean in scaled]
        distance = sum(
            a * sum(map(mul, row, away)) for a, row in zip(away, self._adjugate, strict=True)
        )
        of_slopes = Fraction(distance * self._multiple, self._determinant * self._size)
        return (bool(self.intercepts) + of_slopes) / self._size

    def noise_times_root(self, factor: Fraction) -> float | None:
        """√(`factor` · SSE / degrees of freedom)."""
        scale = self._scale() * self.freedom
        return root(self._residual() * factor.numerator, scale * factor.denominator)

    def mse_on(self, other: Sums) -> float | None:
        """This model's mean squared error on other rows."""
        return other.mean_square([*self.exact, -1])

    @cached_property
    def _adjugate(self) -> list[list[int]]:
        terms = range(self.terms)
        return _eliminate([self._spread[i][:-1] + [int(i == j) for j in terms] for i in terms])[1]

    def _squares(self) -> tuple[int, int]:
        return self._explained, self._total

    def _scale(self) -> int:
        return self._multiple * self._determinant << 2 * self._shifts[-1]


def _eliminate(augmented: Sequence[Sequence[int]]) -> tuple[int, list[list[int]]]:
    """Bareiss's Gauss-Jordan on [A | B], A positive semi-definite: det(A) and det(A)·A⁻¹B."""
    rows, previous = [list(row) for row in augmented], 1
    for step in range(len(rows)):
        pivot, *pivot_rest = rows[step]
        if not pivot:
            raise Undetermined([*(i for i in range(step) if rows[i][0]), step])
        rows = [
            pivot_rest
            if i == step
            else [(pivot * a - lead * b) // previous for a, b in zip(rest, pivot_rest, strict=True)]
            for i, (lead, *rest) in enumerate(rows)
        ]
        previous = pivot
    return previous, rows
