"""Replays in which tables stand in for sensors."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence

from pi_regress.cli import options
from pi_regress.config.values import Config
from pi_regress.errors import InputError, unknown
from pi_regress.recovery import sources
from pi_regress.recovery.replay import Replay
from pi_regress.storage.rows import Position
from pi_regress.tables.as_sensor import TIME, TableSensor
from pi_regress.tables.hints import Selection
from pi_regress.tables.reader import series_in
from pi_regress.tables.source import Source
from pi_regress.tables.table import Table


class TableReplays:
    """A configuration's fits, as far as tables are given for their sensors."""

    def __init__(
        self, config: Config, files: Mapping[str, list[str]], arguments: Namespace
    ) -> None:
        self._config, self._span = _for_sensors(config, files), options.time_range(arguments)
        self._tables: dict[str, list[Table]] = {}
        self._columns: dict[str, dict[str, str]] = {}
        self._selections: dict[str, Selection] = {}
        selection, hints = options.selection(arguments), options.hints(arguments)
        said, known = arguments.column or [], list[str]()
        for name, sensor in self._config.sensors.items():
            channels = {channel.casefold(): channel for channel in (*sensor.channels, TIME)}
            known += [*channels, *(f"{name}.{channel}".casefold() for channel in channels)]
            own = {left.casefold(): column for left, column in self._own(said, name)}
            self._columns[name] = {channels[c]: own[c] for c in own.keys() & channels}
            self._selections[name] = selection._replace(where=self._own(selection.where, name))
            wanted = [self._columns[name].get(channel, channel) for channel in sensor.channels]
            self._tables[name] = [Table(Source(f, hints, wanted)) for f in files[name.casefold()]]
        for left, _ in said:
            if left.casefold() not in known:
                raise InputError(f"--column: {unknown('fitted channel', left, known)}")

    def each(self, by: str | None) -> Iterator[tuple[str | None, Replay, Position]]:
        """One replay for each value in the column `by`. A table without it is in all of them."""
        if by is None:
            yield None, *self._replay(self._selections)
            return
        split = [name for name, each in self._tables.items() if each[0].find(by) is not None]
        split = split or list(self._tables)
        found = (series_in(self._tables[name], by, self._selections[name]) for name in split)

        def replay(value: str) -> tuple[Replay, Position]:
            narrowed = {name: self._selections[name].narrowed(by, value) for name in split}
            return self._replay(self._selections | narrowed)

        values = list(dict.fromkeys(value for values in found for value in values))
        for value, made in options.for_each_value(by, values, replay):
            if made:
                yield value, *made

    def _own(self, pairs: Sequence[tuple[str, str]], sensor: str) -> list[tuple[str, str]]:
        """The pairs that begin with this sensor's name, less that, or with no sensor's."""
        own, sensors = [], set(map(str.casefold, self._config.sensors))
        for left, right in pairs:
            start, _, rest = left.partition(".")
            if not rest or start.casefold() not in sensors:
                own.append((left, right))
            elif start.casefold() == sensor.casefold():
                own.append((rest, right))
        return own

    def _replay(self, selections: Mapping[str, Selection]) -> tuple[Replay, Position]:
        config, tables, sensors, fits = self._config, {}, {}, {}
        for name, sensor in config.sensors.items():
            tables[name] = table = TableSensor(
                sensor, self._tables[name], self._columns[name], selections[name], self._span
            )
            sensors[name] = sensor._replace(every=table.heartbeat)
            sys.stderr.writelines(f"pi-regress: {note}\n" for note in table.notes)
        for name, fit in config.fits.items():
            # A window of time is full at the slowest pace. One of rows mostly spans the usual.
            table = tables[fit.y.sensor]
            fits[name] = fit._replace(every=table.every if fit.samples else table.heartbeat)
        every = max(config.log.every, min(table.every for table in tables.values()))
        first = min(table.first for table in tables.values())
        config = config._replace(sensors=sensors, fits=fits)
        return sources.from_tables(config, every, map(iter, tables.values()), first), first.position


def _for_sensors(config: Config, files: Mapping[str, list[str]]) -> Config:
    """With only the fits that read no other sensors, and their channels and alarms."""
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
    alarms = {name: alarm for name, alarm in config.alarms.items() if alarm.fit in fits}
    return sources.with_fitted_channels(config._replace(fits=fits, alarms=alarms))
