"""What the record holds and the engine takes in: samples, and commands."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import NamedTuple

from pi_regress.times import Millis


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


class Kind(Enum):
    """The kinds of command, under the names that the record gives them."""

    RESET = "reset"
    LABEL = "label"
    """The name of the run that the last reset began."""
    ENTER = "enter"
    """A typed x, and the mean of the driver's latest readings."""
    UNDO = "undo"
    START = "start"
    """A daemon began sampling. None was running since the row before."""
    CLOCK = "clock"
    """The wall clock was stepped, or became trusted."""
    ALARM_ON = "alarm_on"
    ALARM_OFF = "alarm_off"
    RESULT = "result"
    """A run's result, as it was announced."""
    RESTART = "restart"
    """A jump for `restart_on`, such as a refill, as it was announced."""


FOR_A_FIT = (Kind.RESET, Kind.LABEL, Kind.ENTER, Kind.UNDO)
"""The kinds that people give, and a fit obeys."""


class Command(NamedTuple):
    """Something besides a reading that a replay or a restore must know of."""

    time: Millis
    kind: Kind
    subject: str = ""
    """The fit or the alarm."""
    details: Mapping[str, str] = {}


class Gap(Enum):
    """What is known of the time between two boots."""

    KNOWN = "known"
    BOUNDED = "bounded"
    """A boot without a clock lies somewhere between two that had one."""
    UNKNOWN = "unknown"
