"""A configuration that has been checked."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pi_regress.times import Millis

if TYPE_CHECKING:
    from pi_regress.displays.base import Display
    from pi_regress.sensors.base import Sensor


class Channel(NamedTuple):
    sensor: str
    name: str
    unit: str
    calibration: tuple[float, ...] = ()
    """A polynomial in the driver's reading, constant first."""
    calibrated_for: tuple[float, float] | None = None
    valid: tuple[float, float] | None = None

    def __str__(self) -> str:
        return f"{self.sensor}.{self.name}"


class SensorConfig(NamedTuple):
    name: str
    driver: Sensor
    every: Millis
    channels: Mapping[str, Channel]


class Limit(NamedTuple):
    """`slope_below: -1` is Limit("slope", -1, -1.0)."""

    quantity: str
    side: int
    """1 for above, -1 for below."""
    level: float

    def margin(self, value: float) -> float:
        """How far `value` is on the named side."""
        return self.side * (value - self.level)


class RunConfig(NamedTuple):
    waits_for_button: bool
    settle: Millis
    length: Millis | None
    until: Limit | None
    limits: tuple[Limit, ...]


class Gas(NamedTuple):
    temperature: Channel
    ambient: float


class Classifier(NamedTuple):
    coefficients: tuple[float, ...]
    classes: tuple[str, str]
    """The names for a score of at most zero, and above."""


class FitConfig(NamedTuple):
    name: str
    label: str
    y: Channel
    xs: tuple[Channel | None, ...] = (None,)
    """None stands for time."""
    degree: int = 1
    per: str = "h"
    samples: int | None = None
    span: Millis | None = None
    min_span: Millis | None = None
    min_samples: int | None = None
    baseline: Channel | float | None = None
    """Given for an exponential model only."""
    gas: Gas | None = None
    target: Limit | None = None
    """Its side is 0 where the target may be approached from either."""
    restart_on: tuple[Limit, ...] = ()
    run: RunConfig | None = None
    classifier: Classifier | None = None

    @property
    def is_sliding(self) -> bool:
        return self.samples is not None or self.span is not None

    @property
    def waits_for_button(self) -> bool:
        return self.run is not None and self.run.waits_for_button

    @property
    def slope_index(self) -> int:
        """The x whose coefficient is called the slope: time, or else the first."""
        return self.xs.index(None) if None in self.xs else 0

    @property
    def has_slope(self) -> bool:
        return self.classifier is None and (self.degree == 1 or self.xs == (None,))

    @property
    def slope_unit(self) -> str:
        x = self.xs[self.slope_index]
        per = self.per if x is None else x.unit
        return f"{self.y.unit}/{per}" if per else self.y.unit

    @property
    def channels(self) -> tuple[Channel, ...]:
        """Every channel that the fit reads, y first."""
        used = (self.y, *self.xs, self.baseline, self.gas.temperature if self.gas else None)
        return tuple(dict.fromkeys(item for item in used if isinstance(item, Channel)))


class AlarmConfig(NamedTuple):
    name: str
    fit: str
    condition: str
    """The key that set it, such as `slope_below` or `stale`."""
    limit: Limit | None
    state: str | None
    """The class that a classifier's alarm waits for."""
    delay: Millis
    hysteresis: float | None
    pin: int | None


class LogConfig(NamedTuple):
    dir: Path
    every: Millis
    keep: Millis | None


class MqttConfig(NamedTuple):
    host: str
    port: int
    tls: bool
    ca_file: Path | None
    username: str | None
    password_file: Path | None
    name: str | None
    topic: str
    discovery: str
    """Home Assistant's prefix, or nothing."""
    every: Millis


class MetricsConfig(NamedTuple):
    listen: str
    port: int


class Config(NamedTuple):
    source: str
    sensors: Mapping[str, SensorConfig]
    fits: Mapping[str, FitConfig]
    alarms: Mapping[str, AlarmConfig]
    display: Display | None
    button: int | None
    log: LogConfig
    mqtt: MqttConfig | None
    metrics: MetricsConfig | None
