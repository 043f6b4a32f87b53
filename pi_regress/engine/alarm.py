"""An alarm changes state only on evidence, and no evidence is not evidence."""

from math import inf
from typing import Any

from pi_regress.config.values import AlarmConfig, Limit
from pi_regress.engine.fit import Fit
from pi_regress.engine.messages import FitReport
from pi_regress.times import Millis


class Alarm:
    def __init__(self, config: AlarmConfig, fit: Fit) -> None:
        self.config, self.fit = config, fit
        self.is_on = False
        self.contrary_since: Millis | None = None
        self._fears_above: bool | None = None

    def check(self, now: Millis, awake_since: Millis, report: FitReport) -> bool:
        """Return whether the alarm has just changed."""
        applies = self._applies(now, awake_since, report)
        if applies is None or applies == self.is_on:
            self.contrary_since = None
            return False
        if self.contrary_since is None:
            self.contrary_since = now
        if now - self.contrary_since < self.config.delay:
            return False
        self.is_on, self.contrary_since = applies, None
        return True

    def watched(self, report: FitReport) -> float | None:
        """The number that the limit is about."""
        limit = self.config.limit
        if limit is None:
            return None
        if limit.quantity == "value":
            return report.value  # a reading needs no warming up
        if report.state not in ("ok", "done"):
            return None
        return report.estimate.slope if limit.quantity == "slope" else self._eta(report)

    def save(self) -> list[Any]:
        return [self.is_on, self.contrary_since, self._fears_above]

    def load(self, saved: list[Any]) -> None:
        self.is_on, self.contrary_since, self._fears_above = saved

    def _applies(self, now: Millis, awake_since: Millis, report: FitReport) -> bool | None:
        config = self.config
        if config.state is not None:
            category = report.estimate.category
            return None if category is None else category == config.state
        if config.limit is None:
            silent = [r for r in self.fit.readings if r.value_at(now) is None]
            # Just after a start, a sensor has not had the time to answer yet.
            is_overdue = any(now - awake_since > reading.patience for reading in silent)
            return is_overdue or (None if silent else False)
        watched = self.watched(report)
        if watched is None:
            return None
        slack = self._hysteresis(config.limit, report) if self.is_on else 0
        return config.limit.margin(watched) > -slack

    def _hysteresis(self, limit: Limit, report: FitReport) -> float:
        if self.config.hysteresis is not None:
            return self.config.hysteresis
        if limit.quantity != "value":
            return abs(limit.level) / 10
        # A level's size says nothing of its noise (1000 hPa, 0 °C), but the fit's scatter does.
        scatter, fitted, baseline = (
            report.estimate.rmse,
            report.estimate.intercept,
            report.estimate.baseline,
        )
        if scatter and fitted is not None and baseline is not None:
            scatter *= abs(fitted - baseline)  # an exponential's is of the logarithm
        return min(4 * (scatter or 0), max(abs(limit.level) / 100, 0.1))

    def _eta(self, report: FitReport) -> float | None:
        eta, target = report.estimate.eta, self.fit.config.target
        if eta is None or target is None or report.value is None:
            return None
        is_above = report.value > target.level
        # A bare target can be met from either side. The alarm is about the way that it came.
        if target.side:
            self._fears_above = target.side > 0
        elif isinstance(eta, float) and not self.is_on:
            self._fears_above = not is_above
        elif eta == "reached" and self._fears_above is None and report.value != target.level:
            self._fears_above = is_above
        is_there = is_above == self._fears_above or report.value == target.level
        if is_there and (self.is_on or eta == "reached"):
            return 0  # even once the crossing has left the window
        return inf if isinstance(eta, str) else eta
