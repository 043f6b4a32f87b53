"""Σx, Σy, Σxy, Σx², Σy² as exact integers, for any number of x."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations_with_replacement as pairs
from math import comb
from operator import mul, sub
from typing import TYPE_CHECKING

from pi_regress.regression.exact import as_integers, finest_shift, root, rounded

if TYPE_CHECKING:
    from fractions import Fraction

Totals = tuple[int, ...]
"""The sum of each product of two of (1, x₁, …, y). For a line: n, Σx, Σy, Σx², Σxy, Σy²."""

Shifts = tuple[int, ...]
"""For each of (x₁, …, y), the power of two by which its values were multiplied."""


class Undetermined(ArithmeticError):
    """The rows do not single out one model. `terms` are the x columns to blame, from 0."""

    def __init__(self, terms: Sequence[int]) -> None:
        super().__init__(f"x columns {list(terms)} are constant or follow from each other")
        self.terms = tuple(terms)


class Sums:
    """All that least squares needs of some rows. Sums add and subtract without any error.

    >>> early, late = Sums.of([[1.0, 2.0], [0.1, 0.2]]), Sums.of([[3e9], [1e-30]])
    >>> (early + late - early).n
    1
    """

    __slots__ = ("shifts", "totals")

    def __init__(self, totals: Totals, shifts: Shifts) -> None:
        self.totals = totals
        self.shifts = shifts

    @classmethod
    def empty(cls, terms: int) -> Sums:
        """No rows yet, of `terms` x columns and a y."""
        return cls((0,) * ((terms + 2) * (terms + 3) // 2), (0,) * (terms + 1))

    @classmethod
    def of(cls, columns: Sequence[Sequence[float]], degree: int = 1, at_least: Shifts = ()) -> Sums:
        """Sum finite columns, y last. With a `degree`, the one x stands for its powers."""
        shifts = [finest_shift(column) for column in columns]
        if at_least:
            floors = at_least if degree == 1 else (at_least[0], at_least[-1])
            shifts = list(map(max, shifts, floors))
        integers = list(map(as_integers, columns, shifts))
        if degree > 1:
            x_shifts = (shifts[0] * power for power in range(1, degree + 1))
            return cls(_polynomial_totals(*integers, degree=degree), (*x_shifts, shifts[1]))
        products = (sum(map(mul, a, b)) for a, b in pairs(integers, 2))
        return cls((len(integers[0]), *map(sum, integers), *products), tuple(shifts))

    @property
    def n(self) -> int:
        return self.totals[0]

    def matrix(self) -> list[list[int]]:
        """The symmetric table of sums, with a row and a column for each of (1, x₁, …, y)."""
        size = len(self.shifts) + 1
        table = [[0] * size for _ in range(size)]
        for (i, j), total in zip(pairs(range(size), 2), self.totals, strict=True):
            table[i][j] = table[j][i] = total
        return table

    def moments(self) -> tuple[list[float], list[float]]:
        """The mean and the standard deviation of each of (x₁, …, y)."""
        (n, *sums), *rows = self.matrix()
        columns = list(enumerate(zip(sums, self.shifts, strict=True)))
        means = [total / (n << shift) for _, (total, shift) in columns]
        spreads = (
            root(n * rows[i][i + 1] - total**2, n * n << 2 * shift) for i, (total, shift) in columns
        )
        return means, [spread or 0.0 for spread in spreads]

    def select(self, terms: Sequence[int], y: int = -1) -> Sums:
        """Keep only these columns as x, and that one as y. They are counted from 0."""
        kept = [0, *(term + 1 for term in terms), y % len(self.shifts) + 1]
        table = self.matrix()
        shifts = tuple(self.shifts[index - 1] for index in kept[1:])
        return Sums(tuple(table[i][j] for i, j in pairs(kept, 2)), shifts)

    def mean_square(self, weights: Sequence[Fraction | int]) -> float | None:
        """The mean of (w₀ + w₁·x₁ + … + wₖ·y)² over the rows."""
        from fractions import Fraction

        scaled = [Fraction(w, 1 << s) for w, s in zip(weights, (0, *self.shifts), strict=True)]
        rows = zip(scaled, self.matrix(), strict=True)
        return rounded(sum(w * sum(map(mul, row, scaled)) for w, row in rows) / Fraction(self.n))

    def counted_from(self, origin: int, term: int, degree: int = 1) -> Sums:
        """The sums of the same rows with `origin` taken from one x, and so from its powers."""
        size, away = len(self.shifts) + 1, -origin << self.shifts[term]
        mixing = [[int(i == j) for j in range(size)] for i in range(size)]
        for power in range(1, degree + 1):
            for lower in range(power):
                mixing[term + power][lower and term + lower] = comb(power, lower) * away ** (
                    power - lower
                )
        table = self.matrix()
        half = [[sum(map(mul, mix, column)) for column in table] for mix in mixing]
        totals = (sum(map(mul, half[i], mixing[j])) for i, j in pairs(range(size), 2))
        return Sums(tuple(totals), self.shifts)

    def rescaled(self, shifts: Shifts) -> Totals:
        """The totals as they are at shifts that are at least as fine."""
        if shifts == self.shifts:
            return self.totals
        extra = (0, *map(sub, shifts, self.shifts))
        return tuple(t << a + b for t, (a, b) in zip(self.totals, pairs(extra, 2), strict=True))

    @staticmethod
    def aligned(parts: Sequence[Sums]) -> tuple[list[Totals], Shifts]:
        """The totals of one or more, at the finest of their shifts; and those shifts."""
        finest = parts[0].shifts
        totals = [part.totals for part in parts if part.shifts == finest]
        if len(totals) < len(parts):
            finest = tuple(map(max, *(part.shifts for part in parts)))
            totals = [part.rescaled(finest) for part in parts]
        return totals, finest

    @classmethod
    def total(cls, parts: Sequence[Sums]) -> Sums:
        totals, shifts = cls.aligned(parts)
        return cls(tuple(map(sum, zip(*totals, strict=True))), shifts)

    def __add__(self, other: Sums) -> Sums:
        return Sums.total((self, other))

    def __sub__(self, other: Sums) -> Sums:
        return self + Sums(tuple(-total for total in other.totals), other.shifts)


def _polynomial_totals(*columns: list[int], degree: int) -> Totals:
    # Σxⁱxʲ depends on i + j alone, so each power is summed once.
    xs, ys = columns
    plain, with_y, powers = [len(xs)], [sum(ys)], xs
    for power in range(1, 2 * degree + 1):
        plain.append(sum(powers))
        if power <= degree:
            with_y.append(sum(map(mul, powers, ys)))
        if power < 2 * degree:
            powers = list(map(mul, powers, xs))
    rows = ((*plain[2 * i : i + degree + 1], with_y[i]) for i in range(degree + 1))
    return (*(total for row in rows for total in row), sum(map(mul, ys, ys)))
