"""What goes into the engine and what comes out. Times are the uptime of the boot in hand."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from pi_regress.times import Millis

State = Literal["warming", "ok", "stale", "idle", "settling", "done"]
Verdict = Literal["PASS", "FAIL", "UNSURE", "INVALID"]
Eta = float | Literal["reached", "never"]


class Samples(NamedTuple):
    """Consecutive rows of one sensor, as its driver gave them."""

    sensor: str
    source: str
    """Differs whenever the name has come to mean another device."""
    times: Sequence[Millis]
    columns: Mapping[str, Sequence[float]]
    """By channel. NaN where a reading is missing."""

    def rows(self, start: int, stop: int | None) -> Samples:
        columns = {name: column[start:stop] for name, column in self.columns.items()}
        return Samples(self.sensor, self.source, self.times[start:stop], columns)


class Reset(NamedTuple):
    time: Millis
    fit: str


class Event(NamedTuple):
    time: Millis
    name: str
    fields: Mapping[str, object]


class Estimate(NamedTuple):
    """What a model says. Time is counted from now, in the fit's `per` unit."""

    slope: float | None = None
    intercept: float | None = None
    r2: float | None = None
    ci95: float | None = None
    rmse: float | None = None
    coefficients: Sequence[float | None] | None = None
    rate: float | None = None
    rate_ci95: float | None = None
    baseline: float | None = None
    half_life_s: float | None = None
    eta: Eta | None = None
    """Seconds to the target at the fitted trend, however uncertain that is."""
    collinear: Sequence[str] = ()
    category: str | None = None

    @property
    def is_certain(self) -> bool:
        return self.slope is not None and self.ci95 is not None and abs(self.slope) > self.ci95

    @property
    def forecast(self) -> Eta | None:
        """The `eta` that is fit to be shown."""
        return self.eta if self.is_certain or self.eta == "reached" else None


class FitReport(NamedTuple):
    name: str
    state: State
    value: float | None = None
    """The latest reading of y."""
    n: int | None = None
    estimate: Estimate = Estimate()
    skipped: int | None = None
    direction: int = 0
    """1 or -1 once the interval excludes zero, and until it clearly does not."""
    extrapolated: bool = False
    """A reading lies outside the range that its calibration holds for."""
    quiet: str | None = None
    """The sensor that a stale fit is waiting for."""
    run: int | None = None
    remaining: Millis | None = None
    verdict: Verdict | None = None
    reason: str | None = None


class Report(NamedTuple):
    time: Millis
    fits: Sequence[FitReport]
    alarms: Mapping[str, bool]
