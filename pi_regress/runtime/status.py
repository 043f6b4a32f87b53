"""The daemon's state as plain data, for `status`, `watch`, the page, MQTT and the metrics."""

from collections.abc import Mapping, Sequence
from typing import Any

from pi_regress import __version__
from pi_regress.config.values import Config, FitConfig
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
        may_calibrate = fit.entered or (len(fit.xs) == 1 and fit.xs[0])
        report = stepper.report(name, PLOT_POINTS * (is_plotted or bool(may_calibrate)))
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


def _calibration(fit: FitConfig, report: FitReport) -> dict[str, Any] | None:
    """The settings for the fit's one x, or for its y where x is typed."""
    if not (ends := report.plot.x_range):
        return None
    if fit.entered:
        return _from_typed_points(fit, report, ends)
    # A curve in readings that are already calibrated could not take the old one's place.
    if fit.xs[1:] or not fit.xs[0] or fit.xs[0].is_calibrated:
        return None
    key = "formula" if report.get("formula") else "coefficients"
    return {key: report.get(key), "range": ends}


def _from_typed_points(
    fit: FitConfig, report: FitReport, ends: Sequence[float]
) -> dict[str, Any] | None:
    """A line is turned round. It corrects a linear calibration that has the typed unit."""
    y = fit.y
    is_correction = len(y.calibration) == 2 and y.unit == report.fit.x_unit
    if fit.model != "linear" or fit.degree != 1 or (y.is_calibrated and not is_correction):
        return None
    (offset, gain), (old_offset, old_gain) = report.get("coefficients"), y.calibration or (0, 1)
    if min(abs(gain), abs(old_gain)) < 1e-100:
        return None
    readings = sorted((offset + gain * x - old_offset) / old_gain for x in ends)
    return {"coefficients": [(old_offset - offset) / gain, old_gain / gain], "range": readings}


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
