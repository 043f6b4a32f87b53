"""The engine's output. Nothing here changes once it is made."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import Any, Literal, NamedTuple

from pi_regress.times import Millis

State = Literal["warming", "ok", "stale", "idle", "settling", "done"]
Verdict = Literal["PASS", "FAIL", "UNSURE", "INVALID"]
Values = Mapping[str, Any]
"""By the keys of `fields.FIELDS`. Whatever is undefined is None, or left out."""
Points = Sequence[tuple[float, float]]
Status = dict[str, Any]
"""The daemon's whole state as plain data: what `status --json` prints."""


class Detail(IntEnum):
    """How much of a report is worked out. Each costs several times as much as the one before."""

    READING = 0
    """The latest reading, as if the fit were still warming up."""
    TREND = 1
    """Also the slope and the scatter."""
    FULL = 2
    """Also the intervals and the forecast."""


class FitInfo(NamedTuple):
    """What readers of a fit's reports need to know of its configuration."""

    name: str
    label: str
    model: str
    y: str
    xs: tuple[str, ...]
    value_unit: str
    slope_unit: str
    per: str
    degree: int
    target: float | None
    keys: tuple[str, ...]
    """The fields that its reports can have, in the table's order."""
    headline: str
    """The key of the field that answers the fit's question."""
    classes: tuple[str, ...] = ()
    x_unit: str = ""
    """Of the first x, unless that is time."""
    is_entered: bool = False
    """Whether x is typed."""


class Plot(NamedTuple):
    """Some of a window's points, and points along the fitted curve."""

    points: Points = ()
    curve: Points = ()
    x_range: tuple[float, float] | None = None
    """The lowest and highest x of all the rows, where the one x is a channel."""
    path: Callable[[float], float] | None = None
    """The fitted value after so many milliseconds, where x is time."""


NO_PLOT = Plot()


class FitReport(NamedTuple):
    """All that one fit says at one moment. Time is counted from then, in the fit's `per`."""

    fit: FitInfo
    state: State
    values: Values
    remaining: Millis | None = None
    """Until a timed run's next stage."""
    wait: tuple[float, float] | None = None
    """The likely and the least seconds to the target, however uncertain, for alarms."""
    scatter: float | None = None
    """The readings' spread about the fitted curve, in y's unit."""
    plot: Plot = NO_PLOT
    level: float | None = None
    """The latest reading that is known not to be a spike."""
    is_confirming: bool = False
    """Whether a jump for `restart_on` may be under way."""

    def get(self, key: str) -> Any:
        return self.values.get(key)

    def fields(self) -> dict[str, Any]:
        """Every field that this fit can have, as the log, `status` and MQTT name them."""
        fields: dict[str, Any] = {"fit": self.fit.name, "state": self.state}
        get = self.values.get
        for key in self.fit.keys:
            fields[key] = get(key)
        return fields


class Report(NamedTuple):
    """Every fit's report at one moment."""

    time: Millis
    fits: Sequence[FitReport]


class Event(NamedTuple):
    """Something that happened, for the log and the journal."""

    time: Millis
    name: str
    fields: Mapping[str, Any]


def is_certain(values: Values, key: str = "slope") -> bool:
    """Whether the interval of the slope, or of the `rate`, excludes zero."""
    value, ci95 = values.get(key), values.get("ci95" if key == "slope" else f"{key}_ci95")
    return value is not None and ci95 is not None and bool(abs(value) > ci95)


def sure_half_life(values: Values) -> float | None:
    """An exponential's half-life in seconds, if its rate is certain."""
    return values.get("half_life_s") if is_certain(values, "rate") else None
