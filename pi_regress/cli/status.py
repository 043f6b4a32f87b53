"""Show the running daemon's fits, alarms and sensors. Fails if it is not running."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from pi_regress.cli import options
from pi_regress.control.client import Message, ask
from pi_regress.displays.numbers import number, r_squared
from pi_regress.terminal import columns
from pi_regress.times import SECOND, format_duration


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object instead")
    options.add_config(parser)


def run(arguments: Namespace) -> None:
    status = ask(options.log_dir(arguments.config), {"ask": "status"})
    if arguments.json:
        print(json.dumps(status, indent=2))
        return
    fits = status["fits"].values()
    rows = [["FIT", "STATE", "VALUE", "SLOPE", "R²", "N"], *map(_fit_row, fits)]
    remarks = [f"{fit['fit']}: {remark}" for fit in fits for remark in remarks_on(fit)]
    sensors = [["SENSOR", "DRIVER", "ERRORS", "MISSED", "REJECTED", "READINGS"]]
    sensors += [_sensor_row(name, sensor) for name, sensor in status["sensors"].items()]
    alarms = [[name, "ON" if is_on else "off"] for name, is_on in status["alarms"].items()]
    sections = [
        [f"{status['time']}, with {status['config']}", *warnings(status)],
        columns(rows),
        remarks,
        *map(_calibration, fits),
        columns([["ALARM", "STATE"], *alarms]) if alarms else [],
        columns(sensors),
    ]
    print("\n\n".join("\n".join(section) for section in sections if section))


def warnings(status: Message) -> Iterator[str]:
    if status["clock"] != "set":
        yield "The clock is not set. Slopes are right, but times may not be."
    if status["restoring"]:
        yield "Stored samples are still being read back."
    if fault := status["disk"]["fault"]:
        yield f"NOT SAVING: {fault}"
    for name, sensor in status["sensors"].items():
        if sensor["fault"]:
            yield f"{name}: {sensor['fault']}"


def slope_of(fit: Message) -> str:
    if fit["slope"] is None:
        return "--"
    mark = {1: "↑", -1: "↓", 0: "+" if fit["slope"] > 0 else "-" * (fit["slope"] < 0)}[
        fit["direction"]
    ]
    interval = "" if fit["ci95"] is None else f" ±{number(fit['ci95'], 2)}"
    return f"{mark}{number(abs(fit['slope']), 4)}{interval} {fit['unit'] or ''}".rstrip()


def value_of(fit: Message) -> str:
    return fit.get("class") or _quantity(fit["value"], fit["value_unit"])


def remarks_on(fit: Message) -> Iterator[str]:
    if fit["state"] == "done":
        reason = f" ({fit['reason']})" if fit["reason"] else ""
        yield f"run {fit['run']}: {fit['verdict'] or 'done'}{reason}"
    if fit["remaining_s"]:
        yield f"run {fit['run']}: {format_duration(fit['remaining_s'] * SECOND)} to go"
    if fit["state"] == "idle":
        yield f"start it with the button, or `pi-regress reset {fit['fit']}`"
    if fit.get("rate") is not None:
        life = (
            f", half-life {format_duration(fit['half_life_s'] * SECOND)}"
            if fit["half_life_s"]
            else ""
        )
        yield f"rate {number(fit['rate'], 4)} ±{number(fit['rate_ci95'], 2)} /{fit['per']}{life}"
    target = _quantity(fit["target"], fit["value_unit"])
    if fit.get("eta_s") is not None:
        basis = "" if "rate" in fit or fit["degree"] > 1 else " at this rate"
        yield f"{target} in about {format_duration(fit['eta_s'] * SECOND)}{basis}"
    elif fit.get("eta"):
        yield (
            f"{target} has been reached" if fit["eta"] == "reached" else f"not heading for {target}"
        )
    if fit.get("waiting_for"):
        yield f"no reading from {fit['waiting_for']}"
    if fit.get("collinear"):
        yield f"no answer, because these are constant or follow from each other: {fit['collinear']}"
    if fit.get("extrapolated"):
        yield "a reading is outside the range that its calibration holds for"
    if fit.get("partial"):
        yield "the run's first samples have been deleted, so these numbers cover only the rest"
    if fit.get("coefficients") and "calibrate" not in fit:
        yield "coefficients " + ", ".join(number(each, 7, 14) for each in fit["coefficients"])


def _fit_row(fit: Message) -> list[str]:
    n = "" if fit["n"] is None else str(fit["n"])
    return [fit["fit"], fit["state"], value_of(fit), slope_of(fit), r_squared(fit["r2"], 4), n]


def _calibration(fit: Message) -> list[str]:
    if not (found := fit.get("calibrate")):
        return []
    return [
        f"To make {fit['x'][0]} read like {fit['y']}, put this under its channel:",
        f"  unit: {json.dumps(fit['value_unit'], ensure_ascii=False)}",
        f"  calibrate: {{coefficients: {found['coefficients']}, range: {found['range']}}}",
    ]


def _sensor_row(name: str, sensor: Message) -> list[str]:
    channels = sensor["channels"].values()
    counts = (sensor["errors"], sensor["missed"], sum(each["rejected"] for each in channels))
    readings = ", ".join(_quantity(each["value"], each["unit"]) for each in channels)
    return [name, sensor["driver"], *map(str, counts), readings]


def _quantity(value: float | None, unit: str) -> str:
    return "--" if value is None else f"{value:.6g} {unit}".rstrip()
