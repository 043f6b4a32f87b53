"""Run the stored samples, or tables standing in for sensors, through the fits at full speed."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from pi_regress.cli import options
from pi_regress.config.load import load, stored_sensors
from pi_regress.config.values import Config, SensorConfig
from pi_regress.engine.engine import Engine
from pi_regress.engine.messages import Event, Report, Reset
from pi_regress.engine.player import Player
from pi_regress.errors import InputError, unknown
from pi_regress.storage.fitlog import format_lines
from pi_regress.storage.history import History
from pi_regress.storage.rerun import Rerun


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("tables", nargs="*", metavar="SENSOR=FILE", help="default: the sample log")
    options.add_config(parser)
    options.add_range(parser)
    options.add_hints(parser)


def run(arguments: Namespace) -> None:
    files: dict[str, list[str]] = {}
    for word in arguments.tables:
        sensor, equals, file = word.partition("=")
        if not (sensor and equals and file):
            raise InputError(f"say which sensor {word} stands for, like room={word}")
        files.setdefault(sensor.casefold(), []).append(str(Path(file).expanduser()))
    config = load(arguments.config, lambda log: files or stored_sensors(log))
    start, end = options.time_range(arguments)
    player, rerun = _from_tables(config, files, arguments) if files else _from_record(config)
    reported = None

    def show(item: Report | Event) -> None:
        label = rerun.label(item.time)
        if start <= item.time + label.offset <= end:
            sys.stdout.write(format_lines(item, config.fits, label))

    for item in filter(None, rerun.play()):
        reported = (rerun.boot, item.time) if isinstance(item, Report) else reported
        show(item)
    if reported != (rerun.boot, player.now):
        show(player.engine.report(player.now))


def _fitted_sensors(config: Config) -> dict[str, SensorConfig]:
    """With just the channels that some fit reads."""
    used = {channel for fit in config.fits.values() for channel in fit.channels}
    return {
        name: sensor._replace(channels={key: c for key, c in sensor.channels.items() if c in used})
        for name, sensor in config.sensors.items()
        if used.intersection(sensor.channels.values())
    }


def _from_record(config: Config) -> tuple[Player, Rerun]:
    history = History(config.log.dir)
    firsts = [
        files[0].first.position for name in config.sensors if (files := history.files.get(name))
    ]
    if not firsts:
        problem = f"{config.log.dir} holds no samples of this configuration's sensors"
        raise InputError(f"{problem}; to replay a table, give SENSOR=FILE")
    boot, uptime = min(firsts)
    never_reset = config.fits.keys() - {reset.fit for _, reset in history.resets}
    starts = [
        (boot, Reset(uptime - 1, name))
        for name in never_reset
        if not config.fits[name].waits_for_button
    ]
    player = Player(Engine(config._replace(sensors=_fitted_sensors(config))), config.log.every)
    streams = map(history.samples, config.sensors)
    return player, Rerun(player, streams, [*starts, *history.resets], history.anchor)


def _from_tables(
    config: Config, files: dict[str, list[str]], arguments: Namespace
) -> tuple[Player, Rerun]:
    from pi_regress.tables.as_sensor import TableSensor

    names = {name.casefold(): name for name in config.sensors}
    for name in files.keys() - names.keys():
        raise InputError(unknown("sensor", name, config.sensors))
    fits = {
        name: fit
        for name, fit in config.fits.items()
        if all(channel.sensor.casefold() in files for channel in fit.channels)
    }
    if not fits:
        raise InputError(
            "no fit reads only the sensors given; add a SENSOR=FILE for each that it reads"
        )
    for name in config.fits.keys() - fits.keys():
        print(
            f"pi-regress: {name} is left out, as not all its sensors have a table", file=sys.stderr
        )
    tables, sensors = [], {}
    span, hints = options.time_range(arguments), options.hints(arguments)
    for name, sensor in _fitted_sensors(config._replace(fits=fits)).items():
        tables.append(TableSensor(sensor, files[name.casefold()], hints, span))
        sensors[name] = sensor._replace(every=tables[-1].every)
        sys.stderr.writelines(f"pi-regress: {note}\n" for note in tables[-1].notes)
    alarms = {name: alarm for name, alarm in config.alarms.items() if alarm.fit in fits}
    engine = Engine(config._replace(sensors=sensors, fits=fits, alarms=alarms))
    player = Player(engine, max(config.log.every, min(table.every for table in tables)))
    # A table has no button, so each run starts with its first row.
    starts = [(0, Reset(min(table.first for table in tables) - 1, name)) for name in fits]
    return player, Rerun(player, map(iter, tables), starts, lambda boot: None)
