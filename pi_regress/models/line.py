"""A straight line against time."""

from collections.abc import Sequence

from pi_regress.models.base import Column, Estimate, Model, scaled
from pi_regress.regression.exact import rounded
from pi_regress.regression.goodness import Goodness
from pi_regress.regression.line import LineFit
from pi_regress.regression.segments import Block, by_segment
from pi_regress.regression.sums import Undetermined
from pi_regress.times import Millis


class Line(Model):
    """y = a + b·t, with an a for each segment."""

    kind, word = "line", "linear"
    is_declared = False

    def update(self, times: Sequence[Millis], ys: Column, others: Sequence[Column]) -> None:
        self._store((times, ys))

    def _estimate(self, now: Millis, blocks: Sequence[Block]) -> Estimate:
        terms, segments = self.spec.terms, list(by_segment(blocks).values())
        fit: Goodness
        if len(segments) == 1:  # the usual case, which needs no fractions
            fit = line = LineFit.of(segments[0])
            slope, level = line.slope, line.predict(now)
        else:
            try:
                fit = solution = terms.solve(segments)
            except Undetermined:
                return Estimate({})
            slope, level = solution.coefficients[1], rounded(solution.predict(terms.at([now], {})))
        if slope is None or level is None:
            return Estimate({})
        values = {"slope": scaled(slope, terms.per), "intercept": level, "r2": fit.r2}
        values |= {"ci95": terms.slope_ci95(blocks), "rmse": fit.rmse}
        return Estimate(values, lambda later: level + slope * later, values["rmse"])
