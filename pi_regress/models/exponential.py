"""An exponential towards a level that is measured, or that is to be found.

y′ = k·(b − y) integrates to y = a + k·∫(b − y)dt, which is a line in the integral. With an
unknown b it has two terms: y = a + k·b·t − k·∫y dt.
"""

from abc import abstractmethod
from collections.abc import Sequence
from math import expm1
from typing import Any

from pi_regress.models.base import Column, Estimate, Model, ModelSpec, scaled
from pi_regress.models.decay import LARGEST_LOGARITHM, RATE_KEYS, rate_values
from pi_regress.regression.exact import rounded
from pi_regress.regression.interval import jackknife_ci95
from pi_regress.regression.segments import Block, by_segment
from pi_regress.regression.sums import Sums, Undetermined
from pi_regress.regression.terms import Terms
from pi_regress.regression.window import Window
from pi_regress.times import Millis

TIME, INTEGRAL, BASELINE = range(3)
LONGEST_STEP = 10  # intervals; the integral across a longer silence would be a guess
# An end level is given once its interval is this share of the whole change. Real curves only
# resemble an exponential, so before one time constant has passed it takes a near-perfect one.
SURE_LEVEL, SURE_EARLY = 0.1, 0.01


class _Integral(Model):
    """A model whose rows are the time, the integral of b − y, a measured b if any, and y."""

    word = "exponential"

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self._integral = 0.0
        self._previous: tuple[Millis, float] | None = None

    def update(self, times: Sequence[Millis], ys: Column, others: Sequence[Column]) -> None:
        gaps = [b - y for b, y in zip(others[0], ys, strict=True)] if others else [-y for y in ys]
        integrals, start = list[float](), 0
        for index, (time, gap) in enumerate(zip(times, gaps, strict=True)):
            before, gap_before = self._previous or (time, gap)
            if time - before > LONGEST_STEP * self.spec.every:
                self._store_part([times, integrals, *others, ys], start, index)
                self.begin_segment(time)
                start = index
            self._integral += (gap + gap_before) / 2 * (time - before)
            self._previous = time, gap
            integrals.append(self._integral)
        self._store_part([times, integrals, *others, ys], start, len(times))

    def save(self) -> dict[str, Any]:
        if self.window.rows.is_bounded and len(self):  # as it was at the first row to come again
            return super().save() | {"integral": self._oldest(INTEGRAL), "previous": None}
        return super().save() | {"integral": self._integral, "previous": self._previous}

    def load(self, saved: dict[str, Any]) -> None:
        super().load(saved)
        self._integral, self._previous = saved["integral"], saved["previous"]

    def _estimate(self, now: Millis, blocks: Sequence[Block]) -> Estimate:
        try:
            values = self._solve(blocks)
        except Undetermined:
            return Estimate({})
        per, level, slope, rate = (
            self.spec.terms.per,
            *map(values.get, ("intercept", "slope", "rate")),
        )
        if level is None or slope is None or rate is None:
            return Estimate({})
        since = now - self._latest[TIME]

        def path(later: float) -> float:
            time = (since + later) / per
            return float(
                level
                + slope * (-expm1(min(-rate * time, LARGEST_LOGARITHM)) / rate if rate else time)
            )

        values |= rate_values(rate, values["rate_ci95"], per)
        values |= {
            "intercept": scaled(path(0), 1),
            "slope": scaled(slope - rate * (path(0) - level), 1),
        }
        return Estimate(values, path, values["rmse"])

    @abstractmethod
    def _solve(self, blocks: Sequence[Block]) -> dict[str, Any]:
        """The fields as they stand at the latest row."""

    def _new_window(self) -> Window:
        spec = self.spec
        return Window(2 + spec.is_baseline_measured, samples=spec.samples, span=spec.span)

    def _store_part(self, columns: Sequence[Column], start: int, stop: int) -> None:
        if stop > start:
            self._store([column[start:stop] for column in columns])


class MeasuredBaseline(_Integral):
    """An exponential towards another channel, however that swings."""

    kind = "measured_baseline"

    @staticmethod
    def accepts(spec: ModelSpec) -> bool:
        return spec.is_trend and spec.is_baseline_measured

    @staticmethod
    def keys(spec: ModelSpec) -> Sequence[str]:
        return RATE_KEYS

    def estimate(self, now: Millis, *, with_intervals: bool = True) -> Estimate:
        """Always with its blocks, since the baseline comes from the later ones."""
        return super().estimate(now)

    def _solve(self, blocks: Sequence[Block]) -> dict[str, Any]:
        terms = Terms(times=(0,), per=self.spec.terms.per)  # the integral scales like a time
        narrow = [{n: sums.select([INTEGRAL]) for n, sums in block.items()} for block in blocks]
        solution = terms.solve(list(by_segment(narrow).values()))
        rate, rate_ci95 = terms.coefficients(solution)[1], terms.slope_ci95(narrow)
        level = rounded(solution.predict(terms.at([self._latest[INTEGRAL]], {})))
        # A swing that is under way says little of what is to come.
        later = [sums for block in blocks[len(blocks) // 2 :] for sums in block.values()]
        baseline = sum(later, Sums.empty(3)).moments()[0][BASELINE]
        gap = baseline - (level or 0)
        values = {
            "slope": scaled(rate, gap),
            "ci95": scaled(rate_ci95, abs(gap)),
            "intercept": level,
        }
        values |= {"rate": rate, "rate_ci95": rate_ci95, "baseline": baseline, "skipped": 0}
        return values | {"r2": solution.r2, "rmse": solution.rmse}


class FittedBaseline(_Integral):
    """An exponential whose end level is fitted too, and given once the data can tell it."""

    kind = "fitted_baseline"

    @staticmethod
    def accepts(spec: ModelSpec) -> bool:
        return spec.is_trend and spec.baseline is None and not spec.is_baseline_measured

    @staticmethod
    def keys(spec: ModelSpec) -> Sequence[str]:
        return [key for key in (*RATE_KEYS, "baseline_ci95") if key != "skipped"]

    def _solve(self, blocks: Sequence[Block]) -> dict[str, Any]:
        per, segments = self.spec.terms.per, list(by_segment(blocks).values())
        terms = Terms(2, times=(TIME, INTEGRAL), per=per)
        try:
            solution = terms.solve(segments, allow_nearly_collinear=True)
        except Undetermined:  # y has not moved, so its integral is a line in time
            flat = {"slope": 0.0, "ci95": 0.0, "rate": 0.0, "rate_ci95": None, "rmse": 0.0}
            return flat | {"intercept": self._latest[-1]} if len(self) > len(segments) + 2 else {}
        level = rounded(solution.predict(terms.at(self._latest[:2], {})))
        _, drive, rate = terms.coefficients(solution)
        if level is None or drive is None or rate is None:
            return {}
        rest = [
            (a * per, k * per)
            for _, a, k in terms.without_each(blocks)
            if a is not None and k is not None
        ]
        rate_ci95 = jackknife_ci95([k for _, k in rest])
        values: dict[str, Any] = {"slope": drive - rate * level, "intercept": level, "rate": rate}
        values["baseline"] = None
        values |= {"ci95": jackknife_ci95([a - k * level for a, k in rest]), "rate_ci95": rate_ci95}
        ends = [a / k if k > 0 else None for a, k in rest]
        if rate > 0 and (ci95 := jackknife_ci95(ends)) is not None:
            share = SURE_LEVEL if rate * self.time_spanned() / per >= 1 else SURE_EARLY
            if ci95 <= share * abs(drive / rate - self.oldest_y()):
                values |= {"baseline": drive / rate, "baseline_ci95": ci95}
        return values | {"r2": solution.r2, "rmse": solution.rmse}
