"""Show the running daemon's fits, alarms and sensors. Fails if it is not running."""

import json
from argparse import ArgumentParser, Namespace

from pi_regress.cli import options
from pi_regress.control.client import Message, ask
from pi_regress.report.numbers import r_squared
from pi_regress.report.wording import (
    calibration,
    quantity,
    remarks_on,
    slope_of,
    time_of,
    value_of,
    warnings,
)
from pi_regress.terminal import columns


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
    remarks = [
        f"{fit['fit']}: {remark}" for fit in fits for remark in remarks_on(fit, time_of(status))
    ]
    sensors = [["SENSOR", "DRIVER", "ERRORS", "MISSED", "REJECTED", "READINGS"]]
    sensors += [_sensor_row(name, sensor) for name, sensor in status["sensors"].items()]
    alarms = [[name, "ON" if is_on else "off"] for name, is_on in status["alarms"].items()]
    sections = [
        [f"{status['time']}, with {status['config']}", *warnings(status)],
        columns(rows),
        remarks,
        *map(calibration, fits),
        columns([["ALARM", "STATE"], *alarms]) if alarms else [],
        columns(sensors),
    ]
    print("\n\n".join("\n".join(section) for section in sections if section))


def _fit_row(fit: Message) -> list[str]:
    n = "" if fit["n"] is None else str(fit["n"])
    return [fit["fit"], fit["state"], value_of(fit), slope_of(fit), r_squared(fit["r2"], 4), n]


def _sensor_row(name: str, sensor: Message) -> list[str]:
    channels = sensor["channels"].values()
    counts = (sensor["errors"], sensor["missed"], sum(each["rejected"] for each in channels))
    readings = ", ".join(quantity(each["value"], each["unit"]) for each in channels)
    return [name, sensor["driver"], *map(str, counts), readings]
