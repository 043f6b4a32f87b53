"""A replay from the beginning: of the whole record, or of tables that stand in for sensors."""

from collections.abc import Iterable, Iterator
from math import inf

from pi_regress.config.values import Config
from pi_regress.engine.engine import Engine
from pi_regress.engine.stepper import Stepper
from pi_regress.errors import InputError
from pi_regress.inputs import Command, Kind
from pi_regress.recovery.record import resets_of, timeline_of
from pi_regress.recovery.replay import Replay
from pi_regress.recovery.timeline import Timeline
from pi_regress.storage.commands import StoredCommand, stored_commands
from pi_regress.storage.history import History, StoredSamples
from pi_regress.storage.rows import Position, Stamp
from pi_regress.times import Millis, day_at


def from_record(config: Config, report_every: Millis, end: float = inf) -> tuple[Replay, Position]:
    """The replay, and the first stored sample, before which it has nothing to say.

    It may stop once the wall clock has passed `end` for good.
    """
    history, commands = History(config), stored_commands(config.log.dir)
    if not (firsts := list(filter(None, map(history.first_row, config.sensors)))):
        problem = f"{config.log.dir} holds no samples of this configuration's sensors"
        raise InputError(f"{problem}; to replay a table, give SENSOR=FILE")
    first = min(firsts)
    never_reset = [
        name
        for name, fit in config.fits.items()
        if not (fit.is_sliding or fit.waits_for_button or resets_of(name, commands))
    ]
    commands = sorted(commands + _resets_before(first, never_reset), key=lambda each: each.order)
    timeline = timeline_of(history, commands, first.position.boot)
    streams = map(history.samples, config.sensors)
    replay = Replay(
        _stepper(config, report_every), streams, commands, timeline, first.position.boot
    )
    replay.note_deleted_rows(history, first)
    stored = filter(history.files_of, config.sensors)
    replay.last = max(history.end_of_day(sensor, day_at(end)) for sensor in stored)
    return replay, first.position


def from_tables(
    config: Config, report_every: Millis, tables: Iterable[Iterator[StoredSamples]], first: Stamp
) -> Replay:
    """A table has no button, so each run starts with its first row."""
    boot, resets = first.position.boot, _resets_before(first, config.fits)
    timeline = Timeline(lambda _: (), lambda: boot, boot, 0)
    return Replay(_stepper(config, report_every), tables, resets, timeline, boot)


def with_fitted_channels(config: Config) -> Config:
    """Without the channels and sensors that no fit reads."""
    used = {channel for fit in config.fits.values() for channel in fit.channels}
    sensors = {
        name: sensor._replace(channels={key: c for key, c in sensor.channels.items() if c in used})
        for name, sensor in config.sensors.items()
    }
    return config._replace(sensors={name: each for name, each in sensors.items() if each.channels})


def _stepper(config: Config, report_every: Millis) -> Stepper:
    stepper = Stepper(Engine(with_fitted_channels(config)), report_every)
    stepper.begin_alarms()
    return stepper


def _resets_before(row: Stamp, fits: Iterable[str]) -> list[StoredCommand]:
    boot, uptime = row.position
    stamp = row._replace(position=Position(boot, uptime - 1))
    return [StoredCommand(stamp, Command(uptime - 1, Kind.RESET, name)) for name in fits]
