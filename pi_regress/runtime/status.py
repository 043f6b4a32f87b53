"""The daemon's state as plain data, for `status`, `watch`, MQTT and the metrics."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pi_regress import __version__
from pi_regress.control.client import Message
from pi_regress.storage.fitlog import fit_fields
from pi_regress.times import timestamp

if TYPE_CHECKING:
    from pi_regress.engine.fit import Fit
    from pi_regress.engine.messages import FitReport
    from pi_regress.runtime.daemon import Daemon

PLOT_POINTS = 120


def status(daemon: Daemon, plotted: str | None = None) -> Message:
    fitter, label = daemon.fitter, daemon.wall.label
    engine = fitter.engine
    sensors: dict[str, Any] = {
        name: {
            "driver": sampler.sensor.driver.name,
            "fault": sampler.fault and str(sampler.fault),
            "errors": sampler.errors,
            "missed": sampler.missed,
            "channels": {},
        }
        for name, sampler in daemon.samplers.items()
    }
    for reading, value in engine.values(fitter.now):
        channel = reading.channel
        details = {"value": value, "unit": channel.unit, "rejected": reading.rejected}
        sensors[channel.sensor]["channels"][channel.name] = details
    fits = {name: _fit_status(fit, fitter.report_on(name)) for name, fit in engine.fits.items()}
    if plotted and fits[plotted]["intercept"] is not None:
        points, curve = engine.fits[plotted].model.plot(PLOT_POINTS)
        fits[plotted]["plot"] = {"points": points, "curve": curve}
    return {
        "version": __version__,
        "time": timestamp(fitter.now + label.offset),
        "clock": "set" if label.is_trusted else "unset",
        "config": daemon.config.source,
        "restoring": fitter.is_restoring,
        "fits": fits,
        "plotted": plotted,
        "alarms": engine.alarm_states,
        "sensors": sensors,
        "disk": {
            "fault": daemon.recorder.trouble,
            "dropped": daemon.recorder.dropped,
            "free_bytes": daemon.recorder.free_bytes,
        },
        "display": [line.ljust(daemon.panel.columns) for line in daemon.panel.screen.lines],
    }


def _fit_status(fit: Fit, report: FitReport) -> Message:
    config = fit.config
    fields: Message = fit_fields(config, report) | {
        "label": config.label,
        "x": [str(x or "time") for x in config.xs],
        "y": str(config.y),
        "value_unit": config.y.unit,
        "per": config.per,
        "degree": config.degree,
        "target": config.target.level if config.target else None,
        "direction": report.direction,
        "remaining_s": report.remaining and report.remaining / 1000,
    }
    x, coefficients = config.xs[0], report.estimate.coefficients
    # A polynomial in readings that are already calibrated could not take the old one's place.
    if (
        x
        and len(config.xs) == 1
        and not x.calibration
        and coefficients
        and None not in coefficients
    ):
        from pi_regress.engine.multiple import Multiple

        if isinstance(fit.model, Multiple) and len(fit.model.window):
            fields["calibrate"] = {"coefficients": coefficients, "range": fit.model.x_range()}
    return fields
