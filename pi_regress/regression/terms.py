"""How x columns become the terms of a linear model, for the daemon and for `fit` alike."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from pi_regress.regression.exact import ratio
from pi_regress.regression.interval import jackknife_ci95, line_ci95
from pi_regress.regression.segments import Block, without_each
from pi_regress.regression.sums import Sums, Undetermined

if TYPE_CHECKING:
    from fractions import Fraction

    from pi_regress.regression.solve import Solution

Origins = Mapping[int, int]
"""For each column of times, the moment that it is counted from."""


class Terms(NamedTuple):
    """Several columns, or the powers of one.

    Times are summed in milliseconds, counted from an origin, and reported in units of `per`.
    """

    columns: int = 1
    degree: int = 1
    times: tuple[int, ...] = (0,)
    """The columns that hold times."""
    per: int = 1
    through_origin: bool = False

    @property
    def powers(self) -> list[tuple[int, int]]:
        """The column and the power of each term."""
        return [(x, power) for x in range(self.columns) for power in range(1, self.degree + 1)]

    @property
    def factors(self) -> list[int]:
        """From each coefficient per millisecond to one per `per`, the intercept first."""
        return [1, *(self.per**power if x in self.times else 1 for x, power in self.powers)]

    @property
    def slope_term(self) -> int | None:
        """The term whose coefficient is called the slope: time, or else the first x.

        A curve in time has its slope at the origin. A curve against anything else has none.
        """
        return self.times[0] if self.times else None if self.degree > 1 else 0

    def counted_from(self, sums: Sums, origins: Origins) -> Sums:
        for column, origin in origins.items():
            sums = sums.counted_from(origin, column, self.degree)
        return sums

    def at(self, xs: Sequence[float], origins: Origins) -> list[Fraction]:
        """The exact terms of one row."""
        from fractions import Fraction  # slow to import, and a plain line never needs it

        return [(Fraction(xs[x]) - origins.get(x, 0)) ** power for x, power in self.powers]

    def solve(self, segments: Sequence[Sums], *, allow_nearly_collinear: bool = False) -> Solution:
        """Raise Undetermined where the rows do not single out one model."""
        from pi_regress.regression.solve import Solution

        solution = Solution(*segments, through_origin=self.through_origin)
        if self.columns > 1 and not allow_nearly_collinear:
            solution.refuse_collinear()
        return solution

    def coefficients(self, solution: Solution) -> list[float | None]:
        pairs = zip(solution.ratios(), self.factors, strict=True)
        return [
            ratio(numerator * factor, denominator) for (numerator, denominator), factor in pairs
        ]

    def slope_ci95(self, blocks: Sequence[Block]) -> float | None:
        """Half the width of the slope's 95% interval, per `per`."""
        if (term := self.slope_term) is None:
            return None
        is_line = self.columns == self.degree == 1 and not self.through_origin
        parts = [sums for block in blocks for sums in block.values()]
        if is_line and len(set().union(*blocks)) == 1:
            ci95 = line_ci95(*Sums.aligned(parts))
        else:
            ci95 = jackknife_ci95([each[1 + term] for each in self.without_each(blocks)])
        return ci95 and ci95 * (self.per if term in self.times else 1)

    def without_each(self, blocks: Sequence[Block]) -> list[list[float | None]]:
        """The coefficients with each block left out in turn. Empty if one cannot be spared."""
        try:
            rests = filter(None, without_each(blocks))
            return [self.solve(rest, allow_nearly_collinear=True).coefficients for rest in rests]
        except Undetermined:
            return []
