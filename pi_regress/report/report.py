"""The engine's output. Nothing here changes once it is made."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from pi_regress.times import Millis

State = Literal["warming", "ok", "stale", "idle", "settling", "done"]
Verdict = Literal["PASS", "FAIL", "UNSURE", "INVALID"]
Values = Mapping[str, Any]
"""By the keys of `fields.FIELDS`. Whatever is undefined is None, or left out."""
Points = Sequence[tuple[float, float]]
Status = dict[str, Any]
"""The daemon's whole state as plain data: what `status --json` prints."""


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
    plot: Plot = Plot()
    level: float | None = None
    """The latest reading that is known not to be a spike."""
    is_confirming: bool = False
    """Whether a jump for `restart_on` may be under way."""

    def get(self, key: str) -> Any:
        return self.values.get(key)

    def fields(self) -> dict[str, Any]:
        """Every field that this fit can have, as the log, `status` and MQTT name them."""
        get = self.values.get
        return {"fit": self.fit.name, "state": self.state} | {k: get(k) for k in self.fit.keys}


class Report(NamedTuple):
    """Every fit's report at one moment."""

    time: Millis
    fits: Sequence[FitReport]


class Event(NamedTuple):
    """Something that happened, for the log and the journal."""

    time: Millis
    name: str
    fields: Mapping[str, Any]


def is_certain(values: Values) -> bool:
    """Whether the slope's interval excludes zero."""
    slope, ci95 = values.get("slope"), values.get("ci95")
    return slope is not None and ci95 is not None and bool(abs(slope) > ci95)
