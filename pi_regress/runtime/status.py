"""The daemon's state as plain data, for `status`, `watch`, MQTT and the metrics."""

from collections.abc import Mapping
from typing import Any

from pi_regress import __version__
from pi_regress.config.values import Config, FitConfig
from pi_regress.recovery.live_engine import LiveEngine
from pi_regress.report.report import FitReport, Status
from pi_regress.runtime.recorder import Recorder
from pi_regress.runtime.sampler import Sampler
from pi_regress.runtime.screens import ScreenChooser
from pi_regress.storage.rows import ClockState
from pi_regress.times import SECOND, timestamp

PLOT_POINTS = 120


def status(
    config: Config,
    clock: ClockState,
    live: LiveEngine,
    samplers: Mapping[str, Sampler],
    recorder: Recorder,
    screens: ScreenChooser,
    plotted: str | None,
) -> Status:
    stepper, fits = live.stepper, {}
    sensors: dict[str, Any] = {
        name: {
            "driver": sampler.sensor.driver.name,
            "fault": sampler.fault and str(sampler.fault),
            "errors": sampler.errors,
            "missed": sampler.missed,
            "channels": {},
        }
        for name, sampler in samplers.items()
    }
    for channel, readings in stepper.engine.readings.items():
        value = readings.value_at(stepper.now + stepper.shift)
        details = {"value": value, "unit": channel.unit, "rejected": readings.rejected}
        sensors[channel.sensor]["channels"][channel.name] = details
    for name, fit in config.fits.items():
        report = stepper.report(name, PLOT_POINTS * (name == plotted or _is_calibration(fit)))
        fits[name] = _fit_status(fit, report) | {"direction": screens.direction(report)}
        if name == plotted and report.plot.points:
            fits[name]["plot"] = {"points": report.plot.points, "curve": report.plot.curve}
    return {
        "version": __version__,
        "time": timestamp(live.now + clock.offset),
        "clock": "set" if clock.is_trusted else "unset",
        "config": config.source,
        "restoring": live.is_restoring,
        "fits": fits,
        "plotted": plotted,
        "alarms": stepper.engine.alarm_states,
        "sensors": sensors,
        "disk": {
            "fault": recorder.trouble,
            "dropped": recorder.dropped,
            "free_bytes": recorder.free_bytes,
        },
        "display": [line.ljust(screens.columns) for line in screens.screen.lines],
    }


def _is_calibration(fit: FitConfig) -> bool:
    """A polynomial in readings that are already calibrated could not take the old one's place."""
    x, *more = fit.xs
    return x is not None and not (more or x.calibration)


def _fit_status(fit: FitConfig, report: FitReport) -> dict[str, Any]:
    info = report.fit
    fields = report.fields() | {
        "label": info.label,
        "model": info.model,
        "x": list(info.xs),
        "y": info.y,
        "value_unit": info.value_unit,
        "per": info.per,
        "degree": info.degree,
        "target": info.target,
        "remaining_s": report.remaining and report.remaining / SECOND,
    }
    if _is_calibration(fit) and report.plot.x_range:
        fields["calibrate"] = {"coefficients": fields["coefficients"], "range": report.plot.x_range}
    return (
        dict.fromkeys(("slope", "unit", "intercept", "r2", "ci95", "rmse", "n", "value")) | fields
    )
