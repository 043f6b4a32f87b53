"""Another channel as x, several x, or the powers of one."""

from collections.abc import Sequence
from functools import partial

from pi_regress.models.against_x import AgainstX
from pi_regress.models.base import LINE_KEYS, Column, Estimate, ModelSpec
from pi_regress.regression.exact import polynomial, rounded
from pi_regress.regression.segments import Block, by_segment
from pi_regress.regression.sums import Undetermined
from pi_regress.regression.window import Window
from pi_regress.report.report import Plot
from pi_regress.times import Millis


class Multiple(AgainstX):
    """y = b₀ + b₁·x₁ + …, where the x are columns or the powers of one."""

    kind, word = "multiple", "linear"

    def __init__(self, spec: ModelSpec) -> None:
        self._first_x = int(spec.terms.times != (0,))  # after the time, unless it is the time
        super().__init__(spec)

    @staticmethod
    def accepts(spec: ModelSpec) -> bool:
        return not spec.is_trend

    @staticmethod
    def keys(spec: ModelSpec) -> Sequence[str]:
        if spec.terms.slope_term is None:
            return (
                "rmse",
                "intercept",
                "r2",
                "n",
                "value",
                "coefficients",
                "collinear",
            )
        return (*LINE_KEYS, "coefficients", "collinear")

    def update(self, times: Sequence[Millis], ys: Column, others: Sequence[Column]) -> None:
        xs = list(others)
        for column in self.spec.terms.times:
            xs.insert(column, times)
        self._store([*[times] * self._first_x, *xs, ys])
        self._note_xs(xs[0])

    def _estimate(self, now: Millis, blocks: Sequence[Block]) -> Estimate:
        terms, names = self.spec.terms, self.spec.x_names
        origins = dict.fromkeys(terms.times, now)
        if terms.degree > 1:  # a curve's slope depends on the origin
            blocks = [{n: terms.counted_from(s, origins) for n, s in b.items()} for b in blocks]
        segments = list(by_segment(blocks).values())
        if sum(sums.n for sums in segments) <= len(terms.powers):
            return Estimate({})
        if terms.degree == 1:
            segments = [terms.counted_from(sums, origins) for sums in segments]
        try:
            solution = terms.solve(segments)
        except Undetermined as error:
            blamed = names if terms.degree > 1 else [names[term] for term in error.terms]
            return Estimate({"collinear": ",".join(blamed)})
        coefficients = terms.coefficients(solution)
        values = {"intercept": coefficients[0], "coefficients": coefficients}
        values |= {"r2": solution.r2, "rmse": solution.rmse}
        if (term := terms.slope_term) is not None:
            values |= {"slope": coefficients[1 + term], "ci95": terms.slope_ci95(blocks)}
        if not terms.times:
            return Estimate(values, None, solution.rmse)
        # The forecast holds any other x as it is.
        held = [now if x in origins else y for x, y in enumerate(self._latest[self._first_x : -1])]
        by_power = [
            b for b, (x, _) in zip(solution.exact[1:], terms.powers, strict=True) if x in origins
        ]
        path = [rounded(b) or 0.0 for b in (solution.predict(terms.at(held, origins)), *by_power)]
        return Estimate(values, partial(polynomial, path), solution.rmse)

    def plot(self, most: int, now: Millis, estimate: Estimate) -> Plot:
        terms, coefficients = self.spec.terms, estimate.values.get("coefficients")
        if terms.columns == 1 and terms.times:
            return super().plot(most, now, estimate)
        points = self._points(most)
        if terms.columns > 1 or not coefficients or None in coefficients:
            return Plot(points)
        return self._plot_of(points, partial(polynomial, coefficients), self._first_x)

    def _new_window(self) -> Window:
        spec, (columns, degree, *_) = self.spec, self.spec.terms
        keyed = bool(self._first_x)
        return Window(columns, degree=degree, samples=spec.samples, span=spec.span, keyed=keyed)
