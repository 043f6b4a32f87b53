"""A timed run: when it measures, when it ends, and what its result amounts to."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from math import inf
from typing import Any

from pi_regress.config.values import FitConfig, Limit
from pi_regress.report.report import Values, Verdict
from pi_regress.times import Millis

LEAST_SHARE_OF_SAMPLES = 0.9


class TimedRun:
    """One numbered run of a fit, from its start to its frozen result."""

    def __init__(self, fit: FitConfig, number: int, started: Millis) -> None:
        assert fit.run is not None
        config = self.config = fit.run
        self.number, self.started = number, started
        self._every = fit.every  # the longest, if it is changed during the run
        self.measures_from = started + config.settle
        self.ends = self.measures_from + config.length if config.length else None
        self.result: dict[str, Any] | None = None
        self._ever = [inf, -inf]
        self._measured = [inf, -inf]

    def update(self, times: Sequence[Millis], values: Sequence[float]) -> slice:
        """Return the part of a batch that is to be fitted. Meeting `until` sets the end."""
        start = bisect_left(times, self.measures_from)
        stop = len(times) if self.ends is None else bisect_left(times, self.ends)
        if until := self.config.until:
            met = next((i for i in range(start, stop) if until.margin(values[i]) > 0), None)
            if met is not None:
                stop, self.ends = met, times[met]
        for extremes, part in ((self._ever, values[:stop]), (self._measured, values[start:stop])):
            extremes[:] = min((extremes[0], *part)), max((extremes[1], *part))
        return slice(start, stop)

    def judge(self, values: Values) -> dict[str, str | None]:
        """The verdict at the end, and the reason if it is not a pass."""
        return dict(zip(("verdict", "reason"), self._judge(values), strict=True))

    def _judge(self, values: Values) -> tuple[Verdict | None, str | None]:
        assert self.ends is not None
        value_limits = [limit for limit in self.config.limits if limit.quantity == "value"]
        due = (self.ends - self.measures_from) // self._every
        if values["n"] + (values.get("skipped") or 0) < int(LEAST_SHARE_OF_SAMPLES * due):
            return "INVALID", "samples missing"
        if values.get("rmse") is None:
            return "INVALID", "too few samples"
        for limit in value_limits:
            if max(map(limit.margin, self._ever)) <= 0:
                return "INVALID", f"never {limit.written}"
        for limit in value_limits:
            if min(map(limit.margin, self._measured)) <= 0:
                return "FAIL", f"went {_opposite(limit)}"
        return self._judge_trend(values)

    def _judge_trend(self, values: Values) -> tuple[Verdict | None, str | None]:
        intervals = {"slope": "ci95", "rate": "rate_ci95"}
        outcome: tuple[Verdict | None, str | None] = ("PASS" if self.config.limits else None, None)
        for limit in self.config.limits:
            if limit.quantity in intervals:
                found, ci95 = values.get(limit.quantity), values.get(intervals[limit.quantity])
                if found is None or ci95 is None:
                    return "INVALID", "too few samples"
                if limit.margin(found) < -ci95:
                    return "FAIL", f"{limit.quantity} {_opposite(limit)}"
                if limit.margin(found) <= ci95:
                    outcome = "UNSURE", f"{limit.quantity} near {limit.level:g}"
        return outcome

    def save(self) -> dict[str, Any]:
        times = {"number": self.number, "started": self.started, "ends": self.ends}
        times["every"] = self._every
        return times | {"ever": self._ever, "measured": self._measured, "result": self.result}

    @classmethod
    def load(cls, fit: FitConfig, saved: dict[str, Any]) -> TimedRun:
        run = cls(fit, saved["number"], saved["started"])
        run._every = max(fit.every, saved["every"])
        run.ends, run.result = saved["ends"], saved["result"]
        run._ever, run._measured = [*saved["ever"]], [*saved["measured"]]
        return run


def _opposite(limit: Limit) -> str:
    return limit._replace(side=-limit.side).written
