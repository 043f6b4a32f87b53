"""Arguments that choose what to replay."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from pi_regress.cli import options
from pi_regress.config.load import load, stored_sensors
from pi_regress.config.values import Config
from pi_regress.errors import InputError, unknown
from pi_regress.recovery import sources
from pi_regress.recovery.replay import Replay
from pi_regress.report.report import Event, Report
from pi_regress.storage.rows import ClockState, Position


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("tables", nargs="*", metavar="SENSOR=FILE", help="default: the sample log")
    options.add_config(parser)
    options.add_range(parser)
    options.add_hints(parser)


def chosen_replay(arguments: Namespace) -> tuple[Replay, Position]:
    """The replay, and its first sample."""
    files: dict[str, list[str]] = {}
    for word in arguments.tables:
        sensor, equals, file = word.partition("=")
        if not (sensor and equals and file):
            raise InputError(f"say which sensor {word} stands for, like room={word}")
        files.setdefault(sensor.casefold(), []).append(str(Path(file).expanduser()))
    config = load(arguments.config, lambda log: files or stored_sensors(log))
    if files:
        return _from_tables(config, files, arguments)
    return sources.from_record(config, config.log.every)


def items_in_range(
    replay: Replay, first: Position, arguments: Namespace
) -> Iterator[tuple[Report | Event, ClockState]]:
    """Each report and event between --from and --to, and a last report where the record ends."""
    (start, end), reported = options.time_range(arguments), None

    def everything() -> Iterator[Report | Event]:
        yield from filter(None, replay.play())
        if reported != (replay.boot, replay.stepper.now):
            yield replay.stepper.report_all()

    for item in everything():
        clock, position = replay.clock_at(item.time), (replay.boot or 0, item.time)
        reported = position if isinstance(item, Report) else reported
        if position >= first and start <= item.time + clock.offset <= end:
            yield item, clock


def _from_tables(
    config: Config, files: dict[str, list[str]], arguments: Namespace
) -> tuple[Replay, Position]:
    from pi_regress.tables.as_sensor import TableSensor

    for name in files.keys() - map(str.casefold, config.sensors):
        raise InputError(unknown("sensor", name, config.sensors))
    fits = {
        name: fit
        for name, fit in config.fits.items()
        if all(channel.sensor.casefold() in files for channel in fit.channels)
    }
    if not fits:
        cure = "add a SENSOR=FILE for each that it reads"
        raise InputError(f"no fit reads only the sensors given; {cure}")
    for name in config.fits.keys() - fits.keys():
        problem = "as not all its sensors have a table"
        print(f"pi-regress: {name} is left out, {problem}", file=sys.stderr)
    tables, sensors = [], {}
    span, hints = options.time_range(arguments), options.hints(arguments)
    for name, sensor in sources.with_fitted_channels(config._replace(fits=fits)).sensors.items():
        tables.append(TableSensor(sensor, files[name.casefold()], hints, span))
        sensors[name] = sensor._replace(every=tables[-1].every)
        sys.stderr.writelines(f"pi-regress: {note}\n" for note in tables[-1].notes)
    config = config._replace(
        sensors=sensors,
        fits={name: fit._replace(every=sensors[fit.y.sensor].every) for name, fit in fits.items()},
        alarms={name: alarm for name, alarm in config.alarms.items() if alarm.fit in fits},
    )
    every = max(config.log.every, min(table.every for table in tables))
    first = min(table.first for table in tables)
    return sources.from_tables(config, every, map(iter, tables), first), first.position
