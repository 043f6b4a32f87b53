"""Scoring a fit's forecasts against what then happened."""

from math import inf
from statistics import median
from typing import Any, NamedTuple

from pi_regress.report.report import FitReport
from pi_regress.times import SECOND, UNITS, Millis

MOST_MOMENTS = 2000  # of one approach; beyond that, every other one is dropped
FEWEST_MOMENTS = 5  # fewer are a reading that flickers about the target
CLOSE = 0.25


class Moment(NamedTuple):
    """What a fit forecast at one time, in seconds. Infinite where it gave none."""

    time: Millis
    likely: float
    low: float
    high: float
    by_slope: float
    """The time to the target at the window's plain slope."""


class Approach(NamedTuple):
    """The moments before the target was reached, or before the wait for it was cut short."""

    moments: list[Moment]
    ended: float
    was_reached: bool

    def truth(self, moment: Moment) -> float:
        return (self.ended - moment.time) / SECOND


class Scorecard:
    """Collects one fit's reports into approaches to its target."""

    def __init__(self, level: float) -> None:
        self._level = level
        self.approaches: list[Approach] = []
        self._moments: list[Moment] = []
        self._seen, self._stride = 0, 1
        self._last: tuple[Millis, float] | None = None

    def update(self, time: Millis, report: FitReport) -> None:
        if report.level is None:
            return
        if report.get("eta") == "reached":
            if self._last:  # it crossed somewhere between the two reports
                before, distance = self._last
                share = abs(distance) / ((abs(distance) + abs(self._level - report.level)) or 1)
                self._end(before + share * (time - before), was_reached=True)
            return
        self._last, self._seen = (time, self._level - report.level), self._seen + 1
        if report.state == "ok" and not self._seen % self._stride:
            slope, start = report.get("slope"), report.get("intercept")
            by_slope = (
                (self._level - start) / slope * UNITS[report.fit.per] / SECOND if slope else inf
            )
            waits = (report.values.get(key) for key in ("eta_s", "eta_low_s", "eta_high_s"))
            likely, low, high = (inf if wait is None else wait for wait in waits)
            self._moments.append(Moment(time, likely, low, high, by_slope))
            if len(self._moments) > MOST_MOMENTS:
                self._moments, self._stride = self._moments[::2], 2 * self._stride

    def cut_short(self) -> None:
        """A refill, a reset or the end of the record has come before the target."""
        if self._last:
            self._end(self._last[0], was_reached=False)

    def findings(self) -> dict[str, Any]:
        """Shares are of all judged moments, so one without a forecast is a miss."""
        judged = [(m, a.truth(m)) for a in self.approaches if a.was_reached for m in a.moments]
        judged = [(moment, truth) for moment, truth in judged if truth > 0]
        given = [(moment, truth) for moment, truth in judged if moment.likely < inf]
        open_ended = [
            (m, a.truth(m)) for a in self.approaches if not a.was_reached for m in a.moments
        ]
        ratio = median(m.high / m.low if m.low else inf for m, _ in given) if given else inf

        def share(count: int) -> float | None:
            return count / len(judged) if judged else None

        return {
            "reached": sum(approach.was_reached for approach in self.approaches),
            "moments": len(judged),
            "with_forecast": share(len(given)),
            "within_25": share(sum(abs(m.likely / truth - 1) <= CLOSE for m, truth in judged)),
            "slope_within_25": share(
                sum(abs(m.by_slope / truth - 1) <= CLOSE for m, truth in judged)
            ),
            "median_error": median(m.likely / truth - 1 for m, truth in given) if given else None,
            "in_range": share(sum(m.low <= truth <= m.high for m, truth in judged)),
            "high_over_low": ratio if ratio < inf else None,
            "cut_short": len(open_ended),
            "overdue": sum(moment.high < waited for moment, waited in open_ended),
        }

    def _end(self, time: float, *, was_reached: bool) -> None:
        if len(self._moments) >= FEWEST_MOMENTS:
            self.approaches.append(Approach(self._moments, time, was_reached))
        self._moments, self._last, self._seen, self._stride = [], None, 0, 1
