"""A straight line against time."""

from collections.abc import Sequence

from pi_regress.models.base import Column, Estimate, Model, scaled
from pi_regress.regression.exact import rounded
from pi_regress.regression.goodness import Goodness
from pi_regress.regression.rolling_line import RollingLine
from pi_regress.regression.segments import Block, by_segment
from pi_regress.regression.sums import Undetermined
from pi_regress.times import Millis


class Line(Model):
    """y = a + b·t, with an a for each segment."""

    kind, word = "line", "linear"
    is_declared = False

    def update(self, times: Sequence[Millis], ys: Column, others: Sequence[Column]) -> None:
        self._store((times, ys))

    def estimate(self, now: Millis, *, with_intervals: bool = True) -> Estimate:
        """One segment is the usual case, and needs neither fractions nor its blocks' full sums."""
        window, rows, terms = self.window, self.window.rows, self.spec.terms
        if not (isinstance(rows, RollingLine) and window.is_unbroken):
            return super().estimate(now, with_intervals=with_intervals)
        if not (fit := rows.fit()):
            return Estimate({"n": len(rows)})
        ci95 = None
        if with_intervals and (ci95 := scaled(rows.steady_ci95(fit), terms.per)) is None:
            ci95 = terms.slope_ci95(window.blocks(window.segments()))
        return self._described(fit, fit.slope, fit.predict(now), ci95)

    def _estimate(self, now: Millis, blocks: Sequence[Block]) -> Estimate:
        terms = self.spec.terms
        try:
            solution = terms.solve(list(by_segment(blocks).values()))
        except Undetermined:
            return Estimate({})
        level = rounded(solution.predict(terms.at([now], {})))
        return self._described(solution, solution.coefficients[1], level, terms.slope_ci95(blocks))

    def _described(
        self, fit: Goodness, slope: float | None, level: float | None, ci95: float | None
    ) -> Estimate:
        if slope is None or level is None:
            return Estimate({"n": fit.n})
        values = {
            "slope": scaled(slope, self.spec.terms.per),
            "intercept": level,
            "r2": fit.r2,
            "ci95": ci95,
            "rmse": (rmse := fit.rmse),
            "n": fit.n,
        }
        return Estimate(values, lambda later: level + slope * later, rmse)
