"""A curve through a dataset, with its errors in y's own unit."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from math import isfinite, sqrt
from typing import Any

import numpy as np

from pi_regress.analysis.curves import SAMPLE_ROWS, Curve
from pi_regress.analysis.dataset import Dataset
from pi_regress.analysis.distributions import t_975
from pi_regress.errors import InputError
from pi_regress.formula import Formula, formula
from pi_regress.regression.blocks import block_edges
from pi_regress.regression.bulk import sums_of
from pi_regress.regression.solve import Solution
from pi_regress.regression.sums import Sums, Undetermined
from pi_regress.tables.cells import Floats

MOST_STEPS = 30


class CurveFit:
    """The least-squares `curve` of a dataset, or of all but one stretch of its rows."""

    def __init__(self, data: Dataset, curve: Curve, without: tuple[int, int] | None = None) -> None:
        self.data, self.curve = data, curve
        stretches = list(pairwise(block_edges(0, data.n)))
        if without:
            stretches = [(0, without[0]), (without[1], data.n)]
        step = -(-data.n // SAMPLE_ROWS)
        sample = (self._own(rows[::step]) for each in stretches for rows in data.rows(*each))
        form = curve.form(data.y.unit, sample)
        for _ in range(MOST_STEPS):
            self.form = form
            self._blocks = [self._sums(data.rows(*each)) for each in stretches]
            try:
                whole = sum(self._blocks[1:], self._blocks[0])
                self._solution = Solution(whole, through_origin=form.through_origin)
            except Undetermined:
                raise InputError(f"this model needs {len(form.terms) + 1} different x") from None
            self.parameters = form.solved(self._solution.coefficients)
            if not all(map(isfinite, self.parameters)):
                raise InputError("the curve's parameters are too large for a number")
            if not (better := curve.refined(form, self.parameters)):
                break
            form = better
        else:
            raise InputError("the curve does not settle: the rows are not of this shape")
        self._curve = Formula(form.written(self.parameters))

    def values_at(self, rows: Floats) -> Floats:
        return self._curve.of_columns({"x": self._x(rows[:, 0])})

    def residuals(self, rows: Floats) -> Floats:
        return rows[:, -1] - self.values_at(rows)

    def predict(self, xs: Sequence[float]) -> tuple[float | None, float | None, float | None]:
        """The fitted value, and the 95% half-widths for it and for one new reading."""
        x, solution = self._x(xs[0]), self._solution
        value, terms = self._curve(x=x), [formula(term)(x=x) for term in self.form.terms]
        if not isfinite(value + sum(terms)):
            return None, None, None
        leverage = solution.leverage(list(map(Fraction, terms)))
        factor = abs(formula(self.form.dy_dz)(y=value)) * t_975(max(1, solution.freedom))
        of_mean, of_reading = (solution.noise_times_root(extra + leverage) for extra in (0, 1))
        return value, of_mean and of_mean * factor, of_reading and of_reading * factor

    def score_on(self, batches: Iterable[Floats]) -> dict[str, Any]:
        n, sse, shifted, squares, first = 0, 0.0, 0.0, 0.0, None
        with np.errstate(all="ignore"):
            for rows in batches:
                first = rows[0, -1] if first is None else first
                misses, ys = self.residuals(rows), rows[:, -1] - first
                n, sse = n + len(rows), sse + float(misses @ misses)
                shifted, squares = shifted + float(ys.sum()), squares + float(ys @ ys)
        sst = squares - shifted * shifted / n
        if not isfinite(sse + sst):
            return {"n": n, **dict.fromkeys(("sse", "sst", "mse", "rmse", "r2"))}
        r2 = 1 - sse / sst if sst > 0 else None
        return {"n": n, "sse": sse, "sst": sst, "mse": sse / n, "rmse": sqrt(sse / n), "r2": r2}

    def statistics(self) -> dict[str, Any]:
        data, names = self.data, list(self.form.parameters)
        ci95 = self.form.intervals([{0: sums} for sums in self._blocks])
        found: dict[str, Any] = data.counts() | {
            "terms": names,
            "coefficients": self.parameters,
            "coefficients_ci95": ci95,
            "formula": self.formula(),
        }
        values, errors = (
            dict(zip(names, self.parameters, strict=True)),
            dict(zip(names, ci95, strict=True)),
        )
        return found | self.curve.findings(values, errors) | self.score_on(data.rows())

    def formula(self, digits: int = 12) -> str:
        """The curve in x, which for dates is the time since the first."""
        text, origin = self.form.written(self.parameters, digits), self.curve.origin
        is_shifted = origin and self.data.variables[0].kind != "date"
        return (
            text.replace("* x", f"* (x - {origin!r})").replace("- -", "+ ") if is_shifted else text
        )

    def _x(self, values: Any) -> Any:
        return (values - self.curve.origin) / self.curve.scale

    def _own(self, rows: Floats) -> Floats:
        return np.column_stack([self._x(rows[:, 0]), rows[:, -1]])

    def _sums(self, batches: Iterator[Floats]) -> Sums:
        total = Sums.empty(len(self.form.terms))
        for rows in batches:
            columns = {"x": self._x(rows[:, 0]), "y": rows[:, -1]}
            linear = np.array(
                [formula(f).of_columns(columns) for f in (*self.form.terms, self.form.z)]
            )
            if not np.isfinite(linear).all():
                raise InputError("the curve grows too large for a number over these x")
            total += sums_of(linear.T)
        return total
