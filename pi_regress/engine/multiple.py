"""Models with another channel as x, several x, or powers of one."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from operator import mul
from typing import Any

from pi_regress.config.values import FitConfig
from pi_regress.engine.messages import Estimate
from pi_regress.engine.model import Model, Others, scaled, spread
from pi_regress.engine.trend import Points
from pi_regress.regression.exact import rounded
from pi_regress.regression.solve import Solution, Undetermined, coefficient_ci95
from pi_regress.regression.sums import Sums
from pi_regress.regression.window import Window
from pi_regress.times import Millis


class Multiple(Model):
    def __init__(self, config: FitConfig, every: Millis) -> None:
        super().__init__(config, every)
        self._keyed = config.span is not None and config.xs[0] is not None
        size: dict[str, Any] = {"samples": config.samples, "span": config.span}
        self.window = Window(len(config.xs), degree=config.degree, keyed=self._keyed, **size)
        self._extremes: list[float] = []

    def x_range(self) -> Sequence[float]:
        """The lowest and highest first x in a window that is not empty."""
        xs = self.window.column(self._keyed) if self.config.is_sliding else self._extremes
        return min(xs), max(xs)

    def _add(self, times: Sequence[Millis], ys: Sequence[float], others: Others) -> None:
        xs = [times if x is None else others[x] for x in self.config.xs]
        self._store([times, *xs, ys] if self._keyed else [*xs, ys])
        seen = [*xs[0], *self._extremes]
        self._extremes = [min(seen), max(seen)]

    def estimate(self, now: Millis, value: float) -> Estimate:
        config, sums = self.config, self.window.sums()
        if sums.n < len(sums.shifts):
            return Estimate()
        try:
            solution = Solution(self._from_now(sums, now))
            if len(config.xs) > 1:
                solution.refuse_collinear()
        except Undetermined as error:
            blamed = config.xs if config.degree > 1 else [config.xs[i] for i in error.terms]
            return Estimate(collinear=[str(x or "time") for x in blamed])
        exact = self._per_unit(solution)
        coefficients = [rounded(coefficient) for coefficient in exact]
        estimate = Estimate(None, coefficients[0], solution.r2, None, solution.rmse, coefficients)
        if config.has_slope:
            slope = coefficients[1 + config.slope_index]
            estimate = estimate._replace(slope=slope, ci95=self._ci95(now))
        if config.target:
            wait = self._wait(exact, Fraction(config.target.level), value)
            estimate = estimate._replace(eta=self._eta(self._oldest_y(), value, wait))
        return estimate

    def _from_now(self, sums: Sums, now: Millis) -> Sums:
        is_timed = None in self.config.xs
        return (
            sums.counted_from(now, self.config.slope_index, self.config.degree)
            if is_timed
            else sums
        )

    def _per_unit(self, solution: Solution) -> list[Fraction]:
        """The coefficients, with time in the fit's own unit."""
        powers = range(1, self.config.degree + 1)
        factors = [1 if x else self._per**power for x in self.config.xs for power in powers]
        return list(map(mul, solution.exact, [1, *factors]))

    def _ci95(self, now: Millis) -> float | None:
        blocks = [self._from_now(block, now) for block in self.window.blocks()]
        ci95 = coefficient_ci95(blocks, self.config.slope_index)
        return scaled(ci95, self._per if None in self.config.xs else 1)

    def _wait(self, exact: Sequence[Fraction], level: Fraction, value: float) -> float | None:
        """Milliseconds until the model meets `level`, with any other x held as it is."""
        if self.config.degree > 1:
            return scaled(_first_root([exact[0] - level, *exact[1:]]), self._per)
        slope = exact[1 + self.config.slope_index]
        if slope * (level - Fraction(value)) <= 0:
            return None
        held = zip(exact[1:], self.config.xs, self._latest[self._keyed :], strict=False)
        fitted = exact[0] + sum(b * Fraction(latest) for b, x, latest in held if x is not None)
        return rounded((level - fitted) / slope * self._per)

    def plot(self, most: int) -> tuple[Points, Points]:
        points, curve = self.window.points(most), []
        if len(self.config.xs) == 1:
            with suppress(Undetermined):
                solution, powers = Solution(self.window.sums()), range(1, self.config.degree + 1)
                for x in spread(points):
                    y = rounded(solution.predict([Fraction(x) ** power for power in powers]))
                    curve += [] if y is None else [(x, y)]
        return points, curve

    def save(self) -> dict[str, Any]:
        return super().save() | {"extremes": self._extremes}

    def load(self, saved: dict[str, Any]) -> None:
        super().load(saved)
        self._extremes = saved["extremes"]


def _first_root(coefficients: Sequence[Fraction]) -> float | None:
    """The lowest that is real and not negative."""
    import numpy as np

    with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError):
        roots = np.polynomial.polynomial.polyroots([rounded(c) or 0.0 for c in coefficients])
        return min((float(r.real) for r in roots if not r.imag and r.real >= 0), default=None)
    return None
