"""Curves against another quantity that become linear once x and y are transformed."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from math import inf, isfinite, sqrt
from typing import NamedTuple

from pi_regress.models.against_x import AgainstX
from pi_regress.models.base import Column, Estimate, ModelSpec
from pi_regress.regression.interval import jackknife_ci95
from pi_regress.regression.segments import Block, by_segment
from pi_regress.regression.sums import Undetermined
from pi_regress.regression.terms import Terms
from pi_regress.regression.window import Window
from pi_regress.report.report import Plot
from pi_regress.times import Millis

LARGEST = 1e100


class Form(NamedTuple):
    """A curve as formulas: z = c₀ + c₁·term₁ + …, where z follows from y and the terms from x.

    The daemon works them out a reading at a time, and `fit` a column at a time.
    """

    terms: tuple[str, ...]
    z: str
    dy_dz: str
    """In y. It turns a residual of z into y's own unit."""
    equation: str
    """y in x, with each parameter's name in braces."""
    parameters: dict[str, str]
    """Each by its name, in c0, c1, …"""
    through_origin: bool = False
    """Whether c₀ is zero."""

    def solved(self, coefficients: Sequence[float | None]) -> list[float]:
        """The parameters. NaN where one is undefined."""
        from pi_regress.formula import formula

        known = {f"c{i}": float("nan") if c is None else c for i, c in enumerate(coefficients)}
        return [formula(text)(**known) for text in self.parameters.values()]

    def intervals(self, blocks: Sequence[Block]) -> list[float | None]:
        """Half the width of each parameter's 95% interval."""
        terms = Terms(len(self.terms), times=(), through_origin=self.through_origin)
        rests = list(map(self.solved, terms.without_each(blocks)))
        return [jackknife_ci95([rest[i] for rest in rests]) for i in range(len(self.parameters))]

    def written(self, parameters: Sequence[float], digits: int = 17) -> str:
        """The equation's right side, as a formula in x."""
        texts = (repr(float(f"{value:.{digits}g}")) for value in parameters)
        written = self.equation.format(**dict(zip(self.parameters, texts, strict=True)))
        return written.replace("+ -", "- ").replace("- -", "+ ").replace("(--", "(")


class Straightened(AgainstX):
    """A model that is given by a `Form`.

    Its rows are the time, x, the terms, z, then 1, the terms and z each times dy/dz, and y.
    """

    def __init__(self, spec: ModelSpec) -> None:
        self._form = self.form(spec)
        super().__init__(spec)

    @staticmethod
    @abstractmethod
    def form(spec: ModelSpec) -> Form: ...

    @staticmethod
    def accepts(spec: ModelSpec) -> bool:
        return spec.terms[:3] == (1, 1, ()) and not spec.terms.through_origin

    @staticmethod
    def keys(spec: ModelSpec) -> Sequence[str]:
        curve = ("coefficients", "coefficients_ci95", "formula", "collinear")
        return ("rmse", "r2", "n", "value", *curve)

    def update(self, times: Sequence[Millis], ys: Column, others: Sequence[Column]) -> None:
        from pi_regress.formula import formula

        form, rows = self._form, []
        for time, x, y in zip(times, others[0], ys, strict=True):
            linear = [*(formula(term)(x=x) for term in form.terms), formula(form.z)(y=y)]
            weight = formula(form.dy_dz)(y=y)
            row = [time, x, *linear, weight, *(weight * each for each in linear), y]
            if sum(map(abs, row)) < LARGEST:  # false outside the curve's domain, too
                rows.append(row)
        if rows:
            self._note_xs(row[1] for row in rows)
            self._store(list(zip(*rows, strict=True)))

    def begin_segment(self, time: Millis, left_out_from: float = inf) -> None:
        """The curve does not depend on time, so no gap breaks it."""

    def _estimate(self, now: Millis, blocks: Sequence[Block]) -> Estimate:
        count = len(self._form.terms)
        terms, [whole] = Terms(count, times=()), by_segment(blocks).values()
        if whole.n <= count:
            return Estimate({})
        linear = [{0: block[0].select(range(1, count + 1), y=count + 1)} for block in blocks]
        try:
            solution = terms.solve(list(by_segment(linear).values()), allow_nearly_collinear=True)
        except Undetermined:
            return Estimate({"collinear": self.spec.x_names[0]})
        parameters = self._form.solved(solution.coefficients)
        weighted = whole.select(range(count + 2, 2 * count + 3), y=2 * count + 3)
        mse, variance = weighted.mean_square([0, *solution.exact, -1]), whole.moments()[1][-1] ** 2
        if mse is None or not all(map(isfinite, parameters)):
            return Estimate({})
        values = {"coefficients": parameters, "coefficients_ci95": self._form.intervals(linear)}
        quality = {"rmse": sqrt(mse), "r2": max(0.0, 1 - mse / variance) if variance else None}
        return Estimate(
            values | quality | {"formula": self._form.written(parameters, 10)}, None, sqrt(mse)
        )

    def plot(self, most: int, now: Millis, estimate: Estimate) -> Plot:
        from pi_regress.formula import Formula

        points = self._points(most)
        if not (text := estimate.values.get("formula")):
            return Plot(points)
        curve = Formula(text)
        return self._plot_of(points, lambda x: curve(x=x), 1)

    def _new_window(self) -> Window:
        columns = 2 * len(self._form.terms) + 4
        return Window(columns, samples=self.spec.samples, span=self.spec.span, keyed=True)
