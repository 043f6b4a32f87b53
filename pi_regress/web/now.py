"""The Now view: what is wrong, and a card for each fit."""

from datetime import tzinfo
from typing import Any

from pi_regress.report import wording
from pi_regress.report.numbers import r_squared
from pi_regress.report.report import Status
from pi_regress.report.wording import Fit
from pi_regress.times import SECOND, Millis, parse_timestamp
from pi_regress.web.charts import Chart, chart, series, title

STATES = {"warming": "warming up", "stale": "no reading", "idle": "ready", "settling": "settling"}
FARTHEST = 3
"""How far ahead a chart looks, as a multiple of the time that its points cover."""


def now_view(status: Status, zone: tzinfo) -> dict[str, Any]:
    alarms = [f"Alarm: {name}" for name, is_on in status["alarms"].items() if is_on]
    return {
        "time": parse_timestamp(status["time"]),
        "troubles": [*alarms, *wording.warnings(status)],
        "cards": [_card(fit, status, zone) for fit in status["fits"].values()],
    }


def _card(fit: Fit, status: Status, zone: tzinfo) -> dict[str, Any]:
    now = wording.time_of(status)
    forecast = wording.forecast_of(fit, now, zone)
    remarks = [each for each in wording.remarks_on(fit, now, zone) if each != forecast]
    if fit["r2"] is not None:
        remarks.append(f"R² {r_squared(fit['r2'], 4)}, n = {fit['n']}")
    outcome = (fit.get("verdict") or "Done") if fit["state"] == "done" else ""
    return {
        "fit": fit["fit"],
        "label": fit["label"],
        "state": STATES.get(fit["state"], ""),
        "reading": outcome or wording.value_of(fit),
        "trend": wording.trend_of(fit),
        "forecast": forecast,
        "remarks": remarks,
        "calibration": "\n".join(wording.calibration(fit)) if fit["state"] == "ok" else "",
        "is_run": "run" in fit,
        "typed": title(fit["x"][0], fit["x_unit"]) if fit["entered"] else "",
        "chart": _chart(fit, parse_timestamp(status["time"])) if "plot" in fit else None,
    }


def _chart(fit: Fit, now: Millis) -> Chart:
    plot, y_title, is_time = fit["plot"], fit["value_unit"] or fit["y"], fit["x"][0] == "time"
    shift = now - plot["now"] if is_time else 0
    points, curve, ahead = (
        [(x + shift, y) for x, y in plot[key]] for key in ("points", "curve", "ahead")
    )
    lines = [series("points", "readings", points), series("curve", "fit", curve)]
    if not is_time:
        return chart(y_title, lines, title(fit["x"][0], fit["x_unit"]))
    first, target = points[0][0], fit["target"]
    last = max(now, points[-1][0])
    if ahead:
        horizon = now + FARTHEST * (now - first)
        early = now + fit["eta_low_s"] * SECOND
        late = now + (fit["eta_high_s"] or 1000 * fit["eta_s"]) * SECOND  # perhaps never
        fan = [ahead[0], (early, target), (late, target)]
        lines += [series("forecast", "forecast", ahead), series("range", "likely range", fan)]
        last = min(late, max(horizon, min(ahead[-1][0], now + 10 * (horizon - now))))
    if target is not None:
        lines.append(series("target", "target", [(first, target), (last, target)]))
    margin = (last - first) / 50 or SECOND
    return chart(y_title, lines) | {"x_range": [first - margin, last + margin]}
