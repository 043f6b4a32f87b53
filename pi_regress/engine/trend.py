"""Models of one channel against time: a straight line, or an approach to a baseline."""

from collections.abc import Sequence
from itertools import repeat
from math import exp, inf, log
from typing import Any

from pi_regress.config.values import Channel, FitConfig
from pi_regress.engine.messages import Estimate
from pi_regress.engine.model import Model, Others, scaled, spread
from pi_regress.regression.line import RollingLine
from pi_regress.times import SECOND, Millis

Points = list[tuple[float, float]]


class Trend(Model):
    window: RollingLine

    def __init__(self, config: FitConfig, every: Millis) -> None:
        super().__init__(config, every)
        self.window = RollingLine(config.samples, config.span)

    def _add(self, times: Sequence[Millis], ys: Sequence[float], others: Others) -> None:
        self._store((times, ys))

    def estimate(self, now: Millis, value: float) -> Estimate:
        fit = self.window.fit()
        if fit is None:
            return Estimate()
        slope, level, eta = fit.slope, fit.predict(now), None
        if (target := self.config.target) and slope is not None and level is not None:
            is_nearing = slope * (target.level - value) > 0
            wait = (target.level - level) / slope if is_nearing else None
            eta = self._eta(self._oldest_y(), value, wait)
        per = self._per
        return Estimate(scaled(slope, per), level, fit.r2, scaled(fit.ci95, per), fit.rmse, eta=eta)

    def plot(self, most: int) -> tuple[Points, Points]:
        points, fit = self.window.points(most), self.window.fit()
        curve = [(x, fit.predict(x)) for x in spread(points)] if fit else []
        return points, [(x, y) for x, y in curve if y is not None]


class Exponential(Trend):
    """A line through the logarithm of the distance from the baseline."""

    def __init__(self, config: FitConfig, every: Millis) -> None:
        super().__init__(config, every)
        self._length = config.span or (config.samples and config.samples * every)
        self._side = 0
        self._baseline = 0.0
        self._beyond_since: Millis | None = None
        self._skips = RollingLine(span=self._length)

    @property
    def skipped(self) -> int:
        return len(self._skips)

    def _add(self, times: Sequence[Millis], ys: Sequence[float], others: Others) -> None:
        given = self.config.baseline
        baselines = others[given] if isinstance(given, Channel) else repeat(given or 0.0)
        kept_times: list[Millis] = []
        logs: list[float] = []
        for time, y, baseline in zip(times, ys, baselines, strict=False):
            side = (y > baseline) - (y < baseline)
            if side and side != self._side and self._is_time_to_turn(time):
                self._side, kept_times, logs = side, [], []
                self.window = RollingLine(self.config.samples, self.config.span)
                self._skips = RollingLine(span=self._length)
            if side and side == self._side and abs(y - baseline) < inf:
                self._beyond_since = None
                kept_times.append(time)
                logs.append(log(abs(y - baseline)))
            else:
                self._skips.add(time, 0)
        self._baseline = baseline
        if logs:
            self._store((kept_times, logs))
        self.window.pass_time(time)
        self._skips.pass_time(time)

    def _is_time_to_turn(self, time: Millis) -> bool:
        """A sliding window follows y to the other side once it has stayed for half a window."""
        if self._beyond_since is None:
            self._beyond_since = time
        return not self._side or time - self._beyond_since >= (self._length or inf) / 2

    def estimate(self, now: Millis, value: float) -> Estimate:
        fit = self.window.fit()
        if fit is None or (growth := fit.slope) is None or (log_gap := fit.predict(now)) is None:
            return Estimate(baseline=self._baseline)
        gap, eta = self._gap(log_gap), None
        if target := self.config.target:
            target_gap = self._side * (target.level - self._baseline)
            is_nearing = target_gap > 0 and growth * gap * (target.level - value) > 0
            wait = (log(target_gap) - log_gap) / growth if is_nearing else None
            eta = self._eta(self._baseline + self._gap(self._oldest_y()), value, wait)
        rate_ci95 = scaled(fit.ci95, self._per)
        return Estimate(
            slope=scaled(growth, gap * self._per),
            intercept=self._baseline + gap,
            r2=fit.r2,
            ci95=scaled(rate_ci95, abs(gap)),
            rmse=fit.rmse,
            rate=0 - growth * self._per,
            rate_ci95=rate_ci95,
            baseline=self._baseline,
            half_life_s=scaled(log(2), -1 / growth / SECOND) if growth < 0 else None,
            eta=eta,
        )

    def plot(self, most: int) -> tuple[Points, Points]:
        points, curve = (
            [(x, self._baseline + self._gap(y)) for x, y in logs] for logs in super().plot(most)
        )
        return points, curve

    def _gap(self, logarithm: float) -> float:
        return self._side * exp(min(logarithm, 460))

    def save(self) -> dict[str, Any]:
        own = {"side": self._side, "baseline": self._baseline, "skips": self._skips.save()}
        return super().save() | own

    def load(self, saved: dict[str, Any]) -> None:
        super().load(saved)
        self._side, self._baseline = saved["side"], saved["baseline"]
        self._skips.load(saved["skips"])
