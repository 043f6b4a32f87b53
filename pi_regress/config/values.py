"""A configuration that has been checked."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pi_regress.models.base import Model, ModelSpec
from pi_regress.models.registry import model_for
from pi_regress.regression.exact import polynomial
from pi_regress.regression.terms import Terms
from pi_regress.report.fields import FIELDS
from pi_regress.report.report import FitInfo
from pi_regress.settings.setting import LARGEST
from pi_regress.times import UNITS, Millis

if TYPE_CHECKING:
    from pi_regress.displays.base import Display
    from pi_regress.sensors.base import Sensor


class Channel(NamedTuple):
    """One quantity that a sensor measures, with its calibration. A typed x has no sensor."""

    sensor: str
    name: str
    unit: str
    calibration: tuple[float, ...] = ()
    """A polynomial in the driver's reading, constant first."""
    calibrated_for: tuple[float, float] | None = None
    valid: tuple[float, float] | None = None
    formula: str = ""
    """A calibration in the driver's reading, x, in place of the polynomial."""
    is_discrete: bool = False
    """It counts, or has two states, so no reading of it is a spike."""

    def __str__(self) -> str:
        return f"{self.sensor}.{self.name}" if self.sensor else self.name

    @property
    def is_calibrated(self) -> bool:
        return bool(self.calibration or self.formula)

    def calibrated(self, reading: float) -> float:
        if self.formula:
            from pi_regress.formula import formula

            return formula(self.formula)(x=reading)
        return polynomial(self.calibration, reading) if self.calibration else reading

    def is_valid(self, value: float) -> bool:
        low, high = self.valid or (-LARGEST, LARGEST)
        return low <= value <= high


class SensorConfig(NamedTuple):
    """An entry of `sensors:`."""

    name: str
    driver: Sensor
    every: Millis
    channels: Mapping[str, Channel]


class Limit(NamedTuple):
    """A level with a side. `slope_below: -1` is Limit("slope", -1, -1.0)."""

    quantity: str
    side: int
    """1 for above, -1 for below."""
    level: float

    @property
    def written(self) -> str:
        return f"{'above' if self.side > 0 else 'below'} {self.level:g}"

    def margin(self, value: float) -> float:
        """How far `value` is on the named side."""
        return self.side * (value - self.level)


class RunConfig(NamedTuple):
    """The settings that make a fit a timed run."""

    waits_for_button: bool
    settle: Millis
    length: Millis | None
    until: Limit | None
    limits: tuple[Limit, ...]

    @property
    def written_limits(self) -> str:
        """Like `slope above -3; value above 5500`."""
        return "; ".join(f"{each.quantity} {each.written}" for each in self.limits)


class Gas(NamedTuple):
    """A fit's `compensate:`."""

    temperature: Channel
    ambient: float


class FitConfig(NamedTuple):
    """An entry of `fits:`."""

    name: str
    label: str
    y: Channel
    every: Millis
    """The interval of y's sensor."""
    model: str = "linear"
    xs: tuple[Channel | None, ...] = (None,)
    """None stands for time."""
    degree: int = 1
    per: str = "h"
    samples: int | None = None
    span: Millis | None = None
    min_span: Millis | None = None
    min_samples: int | None = None
    baseline: Channel | float | None = None
    gas: Gas | None = None
    target: Limit | None = None
    """Its side is 0 where the target may be approached from either."""
    restart_on: tuple[Limit, ...] = ()
    run: RunConfig | None = None
    through_origin: bool = False
    keeps_spikes: bool = False
    coefficients: tuple[float, ...] = ()
    classes: tuple[str, ...] = ()
    """A classifier's names for a score of at most zero, and above."""

    @property
    def is_sliding(self) -> bool:
        return self.samples is not None or self.span is not None

    @property
    def waits_for_button(self) -> bool:
        return self.run is not None and self.run.waits_for_button

    @property
    def entered(self) -> Channel | None:
        """The x, if that is typed."""
        return self.xs[0] if self.xs[0] and not self.xs[0].sensor else None

    @property
    def spec(self) -> ModelSpec:
        times = tuple(column for column, x in enumerate(self.xs) if x is None)
        return ModelSpec(
            self.model,
            Terms(len(self.xs), self.degree, times, UNITS[self.per], self.through_origin),
            tuple(str(x or "time") for x in self.xs),
            self.samples,
            self.span,
            self.y.unit,
            self.every,
            baseline=None if isinstance(self.baseline, Channel) else self.baseline,
            is_baseline_measured=isinstance(self.baseline, Channel),
            coefficients=self.coefficients,
            classes=self.classes,
        )

    @property
    def model_class(self) -> type[Model]:
        found = model_for(self.spec)
        assert found is not None
        return found

    @property
    def info(self) -> FitInfo:
        spec, model = self.spec, self.model_class
        keys = [*model.keys(spec), "extrapolated", "waiting_for"]
        keys += ["spikes", "segments"] * ("n" in keys)
        keys += ["eta", "eta_s", "eta_low_s", "eta_high_s"] * bool(self.target) + [
            "partial",
            "run",
            "label",
        ] * (not self.is_sliding)
        keys += ["verdict", "reason"] * bool(self.run)
        x = self.xs[spec.terms.slope_term or 0]
        per = self.per if x is None else x.unit
        return FitInfo(
            self.name,
            self.label,
            model.kind,
            str(self.y),
            spec.x_names,
            self.y.unit,
            f"{self.y.unit}/{per}" if per else self.y.unit,
            self.per,
            self.degree,
            self.target.level if self.target else None,
            tuple(key for key in FIELDS if key in keys),
            keys[0],
            self.classes,
            self.xs[0].unit if self.xs[0] else "",
            bool(self.entered),
        )

    @property
    def others(self) -> list[Channel]:
        """The channels among the x, a measured baseline, and a gas's temperature, in that order."""
        used = (*self.xs, self.baseline, self.gas.temperature if self.gas else None)
        return [item for item in used if isinstance(item, Channel) and item.sensor]

    @property
    def channels(self) -> tuple[Channel, ...]:
        """Every channel that the fit reads, y first."""
        return tuple(dict.fromkeys([self.y, *self.others]))


class AlarmConfig(NamedTuple):
    """An entry of `alarms:`."""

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
    """The `log:` section."""

    dir: Path
    every: Millis
    keep: Millis | None


class MqttConfig(NamedTuple):
    """The `mqtt:` section."""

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


class NotifyConfig(NamedTuple):
    """The `notify:` section."""

    urls_file: Path | None
    name: str | None


class MetricsConfig(NamedTuple):
    """The `metrics:` section."""

    listen: str
    port: int


class WebConfig(NamedTuple):
    """The `web:` section."""

    listen: str
    port: int
    anyone_may_look: bool


class Config(NamedTuple):
    """A whole configuration."""

    source: str
    sensors: Mapping[str, SensorConfig]
    fits: Mapping[str, FitConfig]
    alarms: Mapping[str, AlarmConfig]
    display: Display | None
    button: int | None
    log: LogConfig
    notify: NotifyConfig | None
    mqtt: MqttConfig | None
    metrics: MetricsConfig | None
    web: WebConfig | None = None
