"""A fit's answer in plain words, from its part of the daemon's status."""

import json
import re
from collections.abc import Iterator
from datetime import datetime, timedelta, tzinfo
from math import ceil, floor, log
from typing import Any

from pi_regress.report.numbers import number
from pi_regress.report.report import Status, sure_half_life
from pi_regress.times import DAY, HOUR, MINUTE, SECOND, UNITS, format_duration

Fit = dict[str, Any]
YEAR = 365.25 * DAY


def warnings(status: Status) -> Iterator[str]:
    if status["clock"] != "set":
        yield "The clock is not set. Slopes are right, but times may not be."
    if status["restoring"]:
        yield "Stored samples are still being read back."
    if fault := status["disk"]["fault"]:
        yield f"NOT SAVING: {fault}"
    for name, sensor in status["sensors"].items():
        if sensor["fault"]:
            yield f"{name}: {sensor['fault']}"


def time_of(status: Status) -> datetime | None:
    return datetime.fromisoformat(status["time"]) if status["clock"] == "set" else None


def slope_of(fit: Fit, digits: int = 4) -> str:
    if fit["slope"] is None:
        return "--"
    sign = "+" if fit["slope"] > 0 else "-" * (fit["slope"] < 0)
    mark = {1: "↑", -1: "↓", 0: sign}[fit["direction"]]
    interval = "" if fit["ci95"] is None else f" ±{number(fit['ci95'], 2)}"
    return f"{mark}{number(abs(fit['slope']), digits)}{interval} {fit['unit'] or ''}".rstrip()


def trend_of(fit: Fit) -> str:
    """The slope in words.

    >>> fit = {"slope": -0.4213, "ci95": 0.03, "unit": "hPa/h", "direction": -1, "x": ["time"]}
    >>> trend_of(fit), trend_of(fit | {"ci95": 0.5, "direction": 0})
    ('falling 0.421 ±0.030 hPa/h', 'no clear trend: -0.421 ±0.50 hPa/h')
    """
    if fit["slope"] is None:
        return ""
    if "time" not in fit["x"]:
        return f"slope {slope_of(fit | {'direction': 0})}"
    word = {1: "rising", -1: "falling", 0: "no clear trend:"}[fit["direction"]]
    return f"{word} {slope_of(fit, 3).lstrip('↑↓')}"


def value_of(fit: Fit) -> str:
    return fit.get("class") or quantity(fit["value"], fit["value_unit"])


def quantity(value: float | None, unit: str) -> str:
    return "--" if value is None else f"{value:.6g} {unit}".rstrip()


def wait_range(low: float, high: float | None) -> str:
    """A range of seconds in few characters, rounded outwards.

    >>> [wait_range(*ends) for ends in [(7500, 17000), (2400, 7000), (200, 420), (9e5, None)]]
    ['2-5 h', '0.6-2 h', '3-7 min', '>10 d']
    """
    longest = (low if high is None else high) * SECOND
    limits = (("s", 99 * SECOND), ("min", 99 * MINUTE), ("h", 2 * DAY), ("d", 999 * DAY))
    unit = next((unit for unit, limit in limits if longest <= limit), "y")
    size = UNITS.get(unit, YEAR) / SECOND
    least = floor(low / size) or floor(10 * low / size) / 10
    if high is None:
        return f">{least:.3g} {unit}"
    return f"{least:.3g}-{ceil(high / size):.3g} {unit}"


def remarks_on(fit: Fit, now: datetime | None, zone: tzinfo | None = None) -> Iterator[str]:
    """All that a fit has to say besides its slope. Dates are in `zone`, or else the Pi's own."""
    if fit["run_label"]:
        yield f"this run is {fit['run_label']}"
    if fit["state"] == "done":
        reason = f" ({fit['reason']})" if fit["reason"] else ""
        yield f"run {fit['run']}: {fit['verdict'] or 'done'}{reason}"
    if fit["remaining_s"]:
        yield f"run {fit['run']}: {format_duration(fit['remaining_s'] * SECOND)} to go"
    if fit["state"] == "idle":
        yield f"start it with the button, or `pi-regress reset {fit['fit']}`"
    yield from shape_of(fit)
    if forecast := forecast_of(fit, now, zone):
        yield forecast
    if fit.get("waiting_for"):
        yield f"no reading from {fit['waiting_for']}"
    if fit.get("collinear"):
        yield f"no answer, because these are constant or follow from each other: {fit['collinear']}"
    if fit.get("extrapolated"):
        yield "a reading is outside the range that its calibration holds for"
    if spikes := fit.get("spikes"):
        yield f"{spikes} spike{'s' * (spikes > 1)} left out"
    if fit.get("segments"):
        yield f"one slope through {fit['segments']} segments"
    if fit.get("partial"):
        yield "the run's first samples have been deleted, so these numbers cover only the rest"
    if equation := equation_of(fit):
        yield equation
        if fit["slope"] is None and fit["rmse"] is not None:  # a curve is judged by this instead
            yield f"typical miss (rmse): {number(fit['rmse'], 2)} {fit['value_unit']}".rstrip()


def shape_of(fit: Fit) -> Iterator[str]:
    """An exponential's rate and end level.

    >>> fit = {"rate": 2.001, "rate_ci95": 0.5, "per": "h", "half_life_s": 1248}
    >>> [*shape_of(fit), *shape_of(fit | {"rate_ci95": 3.1})]
    ['rate 2.001 ±0.50 /h, τ 30 min, half-life 21 min', 'rate 2.001 ±3.1 /h']
    """
    if fit.get("rate") is not None:
        yield _rate(fit)
    if fit.get("baseline_ci95") is not None:
        level = f"{fit['baseline']:.5g} ±{number(fit['baseline_ci95'], 2)}"
        yield f"levels off at {level} {fit['value_unit']}".rstrip()


def point_kept(fit: Fit, point: dict[str, Any], *, is_undone: bool) -> str:
    x, y = quantity(point["x"], fit["x_unit"]), quantity(point["y"], fit["value_unit"])
    heading = f"Took back point {point['points'] + 1}" if is_undone else f"Point {point['points']}"
    return f"{heading}: {fit['x'][0]} {x}, {fit['y']} {y}"


def equation_of(fit: Fit, since: str = "now") -> str:
    """The fitted curve with its units, for any model with coefficients."""
    coefficients, xs = fit.get("coefficients"), fit["x"]
    if not coefficients or None in coefficients:
        return ""
    if formula := fit.get("formula"):
        right = re.sub(r"\bx\b", lambda _: xs[0], formula)
    else:
        terms = xs if xs[1:] else [xs[0] + f"^{n}" * (n > 1) for n in range(1, len(coefficients))]
        parts = [f"{b:.7g} * {term}" for b, term in zip(coefficients[1:], terms, strict=True)]
        right = " + ".join([f"{coefficients[0]:.7g}"] * bool(coefficients[0]) + parts)
    units = [f"in {fit['value_unit']}"] * bool(fit["value_unit"])
    units += [f"{xs[0]} in {fit['x_unit']}"] * bool(fit["x_unit"])
    units += [f"time in {fit['per']} from {since}"] * ("time" in xs)
    return f"{fit['y']} = {right.replace('+ -', '- ')}" + f"  ({', '.join(units)})" * bool(units)


def calibration(fit: Fit) -> list[str]:
    """The lines to paste, if the fit can calibrate a channel."""
    if not (found := fit.get("calibrate")):
        return []
    channel, truth, unit = fit["x"][0], fit["y"], fit["value_unit"]
    if fit["entered"]:
        channel, truth, unit = truth, channel, fit["x_unit"]
    heading = f"To make {channel} read like {truth}, put this under its channel:"
    return [heading, *calibrate_lines(found, unit)]


def calibrate_lines(calibration: dict[str, Any], unit: str) -> list[str]:
    """The YAML to paste under a channel."""
    settings = ", ".join(f"{key}: {json.dumps(value)}" for key, value in calibration.items())
    lines = [f"  unit: {json.dumps(unit, ensure_ascii=False)}"] * bool(unit)
    return [*lines, f"  calibrate: {{{settings}}}"]


def forecast_of(fit: Fit, now: datetime | None, zone: tzinfo | None = None) -> str:
    target = quantity(fit["target"], fit["value_unit"])
    if fit.get("eta_s") is None:
        words = {"reached": f"{target} has been reached", "never": f"not heading for {target}"}
        return words.get(fit.get("eta") or "", "")
    likely, low, high = fit["eta_s"], fit["eta_low_s"], fit["eta_high_s"]
    doubt = wait_range(low, high) + ", perhaps never" * (high is None)
    text = f"{target} in about {format_duration(max(likely, 1) * SECOND)} ({doubt})"
    if now is None or (high or likely) * SECOND > 50 * YEAR:
        return text
    at, first, last = (_moment(now, wait, likely, zone) for wait in (likely, low, high or 0))
    return f"{text}: around {at}, " + (
        f"between {first} and {last}" if high else f"not before {first}"
    )


def _rate(fit: Fit) -> str:
    text = f"rate {number(fit['rate'], 4)} ±{number(fit['rate_ci95'], 2)} /{fit['per']}"
    if not (life := sure_half_life(fit)):
        return text
    tau = format_duration(life / log(2) * SECOND)
    return f"{text}, τ {tau}, half-life {format_duration(life * SECOND)}"


def _moment(now: datetime, wait: float, likely: float, zone: tzinfo | None) -> str:
    """A local date and time, with no more precision than a forecast of that length has.

    >>> noon, years = datetime.fromisoformat("2027-01-02T12:00Z"), 40 * YEAR / SECOND
    >>> _moment(noon, years, years, None)[-8:]
    'Jan 2067'
    """
    if wait * SECOND > YEAR:  # 32-bit Bookworm has no local time beyond 2038
        zone = now.astimezone(zone).tzinfo
    then = (now + timedelta(seconds=wait)).astimezone(zone)
    day = f"{then:%a} {then.day} {then:%b}" + f" {then.year}" * (wait * SECOND > 300 * DAY)
    if likely * SECOND > 72 * HOUR:
        return day
    return (
        f"{then:%H:%M}"
        if wait != likely and then.date() == now.astimezone(zone).date()
        else f"{day} {then:%H:%M}"
    )
