"""The daemon's state as plain data, for `status`, `watch`, the page, MQTT and the metrics."""

from collections.abc import Mapping
from typing import Any

from pi_regress import __version__
from pi_regress.config.values import Channel, Config, FitConfig
from pi_regress.recovery.live_engine import LiveEngine
from pi_regress.report.report import FitReport, Status
from pi_regress.runtime.recorder import Recorder
from pi_regress.runtime.sampler import Sampler
from pi_regress.runtime.screens import ScreenChooser
from pi_regress.storage.rows import ClockState
from pi_regress.times import SECOND, Millis, timestamp

PLOT_POINTS = 120
AHEAD_POINTS = 20


def status(
    config: Config,
    clock: ClockState,
    live: LiveEngine,
    samplers: Mapping[str, Sampler],
    recorder: Recorder,
    screens: ScreenChooser,
    plotted: str | None,
    plots_all: bool,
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
        is_plotted = plots_all or name == plotted
        report = stepper.report(name, PLOT_POINTS * (is_plotted or bool(_calibrated_channel(fit))))
        fits[name] = _fit_status(fit, report) | {"direction": screens.direction(report)}
        if is_plotted and report.plot.points:
            fits[name]["plot"] = _plot(fit, report, stepper.now + stepper.shift)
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


def _plot(fit: FitConfig, report: FitReport, now: Millis) -> dict[str, Any]:
    """Time is the engine's own. `ahead` is the way to the target."""
    plot, wait, ahead = report.plot, (report.get("eta_s") or 0) * SECOND, []
    if wait and plot.path and fit.target:
        # A blend forecasts only its arrival, so its way there is drawn straight.
        steps = range(AHEAD_POINTS if fit.model_class.is_declared else 1)
        laters = (wait * step / AHEAD_POINTS for step in steps)
        ahead = [(now + later, plot.path(later)) for later in laters]
        ahead.append((now + wait, fit.target.level))
    return {"points": plot.points, "curve": plot.curve, "ahead": ahead, "now": now}


def _calibrated_channel(fit: FitConfig) -> Channel | None:
    """The channel that the fit could calibrate: its one x, or its y where x is typed.

    A curve in readings that are already calibrated could not take the old one's place.
    """
    is_line = fit.model == "linear" and fit.degree == 1
    channel = (fit.y if is_line else None) if fit.entered else None if fit.xs[1:] else fit.xs[0]
    return None if channel is None or channel.is_calibrated else channel


def _calibration(fit: FitConfig, report: FitReport) -> dict[str, Any] | None:
    ends, coefficients = report.plot.x_range, report.get("coefficients")
    if not (ends and _calibrated_channel(fit)):
        return None
    if formula := report.get("formula"):
        return {"formula": formula, "range": ends}
    if not fit.entered:
        return {"coefficients": coefficients, "range": ends}
    offset, gain = coefficients
    if abs(gain) < 1e-100:
        return None
    readings = sorted(offset + gain * x for x in ends)
    return {"coefficients": [0 - offset / gain, 1 / gain], "range": readings}


def _fit_status(fit: FitConfig, report: FitReport) -> dict[str, Any]:
    info = report.fit
    fields = report.fields() | {
        "label": info.label,
        "run_label": report.get("label"),
        "x_unit": info.x_unit,
        "entered": info.is_entered,
        "model": info.model,
        "x": list(info.xs),
        "y": info.y,
        "value_unit": info.value_unit,
        "per": info.per,
        "degree": info.degree,
        "target": info.target,
        "remaining_s": report.remaining and report.remaining / SECOND,
    }
    if calibration := _calibration(fit, report):
        fields["calibrate"] = calibration
    return (
        dict.fromkeys(("slope", "unit", "intercept", "r2", "ci95", "rmse", "n", "value")) | fields
    )
