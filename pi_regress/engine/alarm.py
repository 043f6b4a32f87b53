"""Alarms. One changes state only on evidence, and no evidence is not evidence."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import Any

from pi_regress.config.values import AlarmConfig, Limit
from pi_regress.engine.readings import Readings
from pi_regress.report.report import Detail, FitReport
from pi_regress.times import Millis


class Alarm:
    """A condition on a fit's reports that is on or off. `target` and `readings` are the fit's."""

    def __init__(
        self, config: AlarmConfig, target: Limit | None, readings: Sequence[Readings]
    ) -> None:
        self.config, self._target, self._readings = config, target, readings
        self.is_on = False
        self._contrary_since: Millis | None = None
        self._paused_since: Millis | None = None
        self._fears_above: bool | None = None

    @property
    def needs(self) -> Detail:
        """How much of a report the next `update` reads."""
        limit = self.config.limit
        if limit is None:
            return Detail.READING if self.config.state is None else Detail.TREND
        if limit.quantity == "value":  # its hysteresis comes from the scatter
            return Detail.TREND if self.is_on else Detail.READING
        return Detail.TREND if limit.quantity == "slope" else Detail.FULL

    def update(self, now: Millis, awake_since: Millis, report: FitReport) -> bool:
        """Return whether the alarm has just changed."""
        limit = self.config.limit
        if report.is_confirming and limit and limit.quantity != "value":
            self._paused_since = self._paused_since or now
            return False
        paused_since, self._paused_since = self._paused_since, None
        applies = self._applies(now, awake_since, report)
        if applies is None or applies == self.is_on:
            self._contrary_since = None
            return False
        if self._contrary_since is None:
            # A refill that has been confirmed was one from its first reading on.
            self._contrary_since = paused_since if self.is_on and paused_since else now
        if now - self._contrary_since < self.config.delay:
            return False
        self.is_on, self._contrary_since = applies, None
        return True

    def forget_progress(self) -> None:
        """Count its `for` from the beginning again."""
        self._contrary_since = self._paused_since = None

    def deadlines(self, awake_since: Millis) -> Iterator[Millis]:
        """When it last had news, and when it may change without any."""
        for readings in self._readings:
            yield readings.latest[0] if readings.latest else awake_since
            yield readings.overdue_after(awake_since) + 1
            yield awake_since + readings.patience + 1
        if self._contrary_since is not None:
            yield self._contrary_since + self.config.delay

    def watched(self, report: FitReport) -> float | None:
        """The number that the limit is about."""
        limit = self.config.limit
        # A reading needs no warming up.
        if limit is None or not (limit.quantity == "value" or report.state in ("ok", "done")):
            return None
        if limit.quantity == "|slope|":  # the far end of its interval
            return (
                None
                if report.get("ci95") is None
                else abs(report.get("slope")) + report.get("ci95")
            )
        found: float | None = report.get(limit.quantity)
        return self._eta(report) if limit.quantity == "eta" else found

    def fields(self) -> dict[str, Any]:
        """Its state, for an event."""
        config = self.config
        return {
            "alarm": config.name,
            "state": "on" if self.is_on else "off",
            "fit": config.fit,
            config.condition: config.limit.level if config.limit else config.state or "true",
        }

    def save(self) -> dict[str, Any]:
        return {"is_on": self.is_on, "fears_above": self._fears_above}

    def load(self, saved: dict[str, Any]) -> None:
        self.is_on, self._fears_above = saved.get("is_on", False), saved.get("fears_above")

    def _applies(self, now: Millis, awake_since: Millis, report: FitReport) -> bool | None:
        config = self.config
        if config.state is not None:
            category = report.get("class")
            return None if category is None else category == config.state
        if config.limit is None:
            silent = [r for r in self._readings if r.value_at(now) is None]
            # Just after a start, a sensor has not had the time to answer yet.
            is_overdue = any(now - awake_since > r.patience for r in silent)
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
        return min(4 * (report.scatter or 0), max(abs(limit.level) / 100, 0.1))

    def _eta(self, report: FitReport) -> float | None:
        target, value = self._target, report.level
        if report.wait is None or target is None or value is None:
            return None
        wait, least = report.wait
        if wait == inf and self.is_on:  # that no approach shows yet is no evidence against one
            wait = least
        is_above, is_reached = bool(value > target.level), report.get("eta") == "reached"
        # A bare target can be met from either side. The alarm is about the way that it came.
        if target.side:
            self._fears_above = target.side > 0
        elif not is_reached and wait < inf and not self.is_on:
            self._fears_above = not is_above
        elif is_reached and self._fears_above is None and value != target.level:
            self._fears_above = is_above
        is_there = is_above == self._fears_above or value == target.level
        if is_there and (self.is_on or is_reached):
            return 0  # even once the crossing has left the window
        return inf if is_reached else wait
