"""An exponential towards a baseline that is a number."""

from collections.abc import Sequence
from math import exp, inf, log
from typing import Any

from pi_regress.models.base import LINE_KEYS, Column, Estimate, ModelSpec, scaled
from pi_regress.models.line import Line
from pi_regress.regression.rolling_line import RollingLine
from pi_regress.regression.segments import SegmentedWindow
from pi_regress.report.report import Points
from pi_regress.times import SECOND, Millis

RATE_KEYS = ("rate", *LINE_KEYS, "rate_ci95", "baseline", "tau_s", "half_life_s", "skipped")
LARGEST_LOGARITHM = 460


class Decay(Line):
    """A line through the logarithm of the distance from the baseline."""

    kind, word = "decay", "exponential"
    is_declared = True

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self._side = 0
        self._baseline = spec.baseline or 0.0
        self._beyond_since: Millis | None = None
        self._skips = RollingLine(span=spec.length)

    @staticmethod
    def accepts(spec: ModelSpec) -> bool:
        return spec.is_trend and spec.baseline is not None

    @staticmethod
    def keys(spec: ModelSpec) -> Sequence[str]:
        return RATE_KEYS

    def update(self, times: Sequence[Millis], ys: Column, others: Sequence[Column]) -> None:
        kept_times: list[Millis] = []
        logs: list[float] = []
        baseline = self._baseline
        for time, y in zip(times, ys, strict=True):
            side = (y > baseline) - (y < baseline)
            if side and side != self._side and self._is_time_to_turn(time):
                self._side, kept_times, logs = side, [], []
                self.window = SegmentedWindow(self._new_window())
                self._skips = RollingLine(span=self.spec.length)
            if side and side == self._side:
                self._beyond_since = None
                kept_times.append(time)
                logs.append(log(abs(y - baseline)))
            else:
                self._skips.add(time, 0)
        if logs:
            self._store((kept_times, logs))
        self.window.rows.pass_time(time)
        self._skips.pass_time(time)

    def estimate(self, now: Millis, *, with_intervals: bool = True) -> Estimate:
        line, logarithm, _ = super().estimate(now, with_intervals=with_intervals)
        line.update(baseline=self._baseline, skipped=len(self._skips))
        if logarithm is None or (growth := line["slope"]) is None:
            return Estimate(
                {key: line.get(key) for key in ("n", "segments", "baseline", "skipped")}
            )
        gap = self._gap(line["intercept"])
        values = line | rate_values(0 - growth, line["ci95"], self.spec.terms.per)
        values |= {"slope": scaled(growth, gap), "ci95": scaled(line["ci95"], abs(gap))}
        values["intercept"] = self._baseline + gap
        scatter = scaled(line["rmse"], abs(gap))
        return Estimate(values, lambda later: self._baseline + self._gap(logarithm(later)), scatter)

    def oldest_time(self) -> float:
        has_skips = self._skips.is_bounded and len(self._skips)
        return min(super().oldest_time(), self._skips.oldest(0) if has_skips else inf)

    def oldest_y(self) -> float:
        return self._baseline + self._gap(super().oldest_y())

    def save(self) -> dict[str, Any]:
        skips = None if self._skips.is_bounded else self._skips.save()
        return super().save() | {"side": self._side, "skips": skips}

    def load(self, saved: dict[str, Any]) -> None:
        super().load(saved)
        self._side = saved["side"]
        if saved["skips"]:
            self._skips.load(saved["skips"])

    def _points(self, most: int) -> Points:
        return [(x, self._baseline + self._gap(y)) for x, y in super()._points(most)]

    def _gap(self, logarithm: float) -> float:
        return self._side * exp(min(logarithm, LARGEST_LOGARITHM))

    def _is_time_to_turn(self, time: Millis) -> bool:
        """A sliding window follows y to the other side once it has stayed for half a window."""
        if self._beyond_since is None:
            self._beyond_since = time
        return not self._side or time - self._beyond_since >= (self.spec.length or inf) / 2


def rate_values(rate: float, ci95: float | None, per: Millis) -> dict[str, Any]:
    """The fields for an exponential's rate, which is given per `per`."""
    tau = scaled(1 / rate, per / SECOND) if rate > 0 else None
    return {"rate": rate, "rate_ci95": ci95, "tau_s": tau, "half_life_s": scaled(tau, log(2))}
