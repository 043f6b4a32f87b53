"""The Bench view: the table of runs, and each run's curve."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from typing import Any

from pi_regress.config.values import FitConfig
from pi_regress.outputs.runs import Row
from pi_regress.report import wording
from pi_regress.report.numbers import r_squared
from pi_regress.times import UNITS, Millis, parse_timestamp
from pi_regress.web.charts import Chart, chart, readings, series, title
from pi_regress.web.sources import Sources

HEADER = ("Run", "Label", "Verdict", "Slope", "R²", "Limits", "Started")


def run_row(run: Row, zone: tzinfo | None) -> dict[str, Any]:
    slope, ci95, r2 = (_number(run, key) for key in ("slope", "ci95", "r2"))
    said = {"slope": slope, "ci95": ci95, "unit": run.get("unit"), "direction": 0}
    verdict = run.get("verdict") or ("done" if "end" in run else "under way")
    started = datetime.fromisoformat(run["start"]).astimezone(zone)
    cells = [
        f"{run['fit']} {run['run']}",
        run.get("label") or "",
        f"{verdict} ({run['reason']})" if run.get("reason") else verdict,
        wording.slope_of(said),
        r_squared(r2, 4),
        run.get("limits") or "",
        f"{started:%Y-%m-%d %H:%M}",
    ]
    return {"fit": run["fit"], "run": run["run"], "verdict": verdict, "cells": cells}


def run_chart(sources: Sources, run: Row, now: Millis) -> Chart | None:
    """None where there are no readings, or the fit has left the configuration."""
    if not (fit := sources.config.fits.get(run["fit"])):
        return None
    if fit.entered:
        return _typed_chart(fit, run["points"])
    start, end = parse_timestamp(run["start"]), parse_timestamp(run["end"]) if "end" in run else now
    if not (buckets := sources.history(fit.y).overview(start, end, 250).buckets):
        return None
    lines, began = readings(buckets), start + (fit.run.settle if fit.run else 0)
    slope, level = _number(run, "slope"), _number(run, "intercept")
    # A result that is compensated, or in another unit, is not a line through these readings.
    is_through = fit.info.model == "line" and not fit.gas and run.get("unit") == fit.info.slope_unit
    if is_through and slope is not None and level is not None:
        ends = [(time, level + slope * (time - end) / UNITS[fit.per]) for time in (began, end)]
        lines.append(series("curve", "fit", ends))
    marks = [(began, "settled", "measuring begins")] * (start < began < end)
    return chart(fit.y.unit or str(fit.y), lines) | {"marks": marks}


def _typed_chart(fit: FitConfig, rows: Sequence[Row]) -> Chart | None:
    if not rows:
        return None
    xs, ys = [row["x"] for row in rows], [row["y"] for row in rows]
    model, info = fit.model_class(fit.spec), fit.info
    model.update(range(len(rows)), ys, [xs])
    curve = model.plot(len(rows), len(rows), model.estimate(len(rows))).curve
    points = list(zip(xs, ys, strict=True))
    lines = [series("points", "points", points), series("curve", "fit", curve)]
    return chart(fit.y.unit or info.y, lines, title(info.xs[0], info.x_unit))


def _number(run: Row, key: str) -> float | None:
    try:
        return float(run[key])
    except (KeyError, ValueError):
        return None
