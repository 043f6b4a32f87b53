"""The settings under which a fit's saved state still holds.

A setting at its default is left out, so that adding one to the product changes no fingerprint.
"""

import json
from typing import Any

from pi_regress.config.values import Channel, FitConfig


def of_sums(fit: FitConfig) -> str:
    """Only what decides which rows are summed, and as what numbers."""
    run, gas = fit.run, fit.gas
    return _text(
        model=fit.model_class.kind,
        y=_channel(fit.y),
        xs=[x and _channel(x) for x in fit.xs],
        degree=fit.degree,
        y_unit=fit.y.unit if fit.model == "thermistor" else None,
        samples=fit.samples,
        span=fit.span,
        baseline=_channel(fit.baseline) if isinstance(fit.baseline, Channel) else fit.baseline,
        gas=gas and [_channel(gas.temperature), gas.temperature.unit, gas.ambient],
        restart_on={jump.quantity: jump.level for jump in fit.restart_on} or None,
        through_origin=fit.through_origin or None,
        keeps_spikes=fit.keeps_spikes or None,
        run=run and [run.settle, run.length, run.until and [run.until.side, run.until.level]],
    )


def of_readings(fit: FitConfig) -> str:
    """What the numbers in an earlier run's curve mean."""
    return _text(y=_channel(fit.y), is_compensated=bool(fit.gas))


def of_result(fit: FitConfig) -> str:
    """What a frozen result's numbers mean."""
    unit = fit.info.slope_unit
    return _text(model=fit.model, y=str(fit.y).casefold(), unit=unit, is_timed=bool(fit.run))


def _channel(channel: Channel) -> dict[str, Any]:
    given = {"calibrate": channel.calibration, "formula": channel.formula, "valid": channel.valid}
    return {"name": str(channel).casefold()} | {key: each for key, each in given.items() if each}


def _text(**settings: Any) -> str:
    return json.dumps({k: v for k, v in settings.items() if v is not None}, sort_keys=True)
