"""A table standing in for a sensor."""

import re
from collections.abc import Iterator

import numpy as np

from pi_regress.config.values import SensorConfig
from pi_regress.errors import InputError
from pi_regress.storage.history import StoredSamples
from pi_regress.storage.rows import RAW, ClockState, Position, Stamp, Stretch
from pi_regress.tables.ambiguity import TIME_NAME
from pi_regress.tables.cells import Floats
from pi_regress.tables.shape import key
from pi_regress.tables.table import Column, Hints, Table
from pi_regress.times import SECOND, UNIT_NAMES, UNITS

ROWS_AT_ONCE = 4096


class TableSensor:
    """The rows of some tables, in time order, as one boot's samples whose uptime is wall time."""

    def __init__(
        self,
        sensor: SensorConfig,
        files: list[str],
        hints: Hints,
        span: tuple[float, float],
    ) -> None:
        self._name, self._channels = sensor.name, list(sensor.channels)
        self.notes: list[str] = []
        parts = [self._read(Table(file, hints, self._channels), sensor) for file in files]
        rows = np.concatenate(parts)
        rows = rows[(rows[:, 0] >= span[0]) & (rows[:, 0] <= span[1])]
        if not len(rows):
            raise InputError(f"{', '.join(files)}: no row has a time in the range to be replayed")
        self._rows = rows[np.argsort(rows[:, 0], kind="stable")]
        self._times = np.round(self._rows[:, 0]).astype(np.int64)
        self.first = Stamp(Position(1, int(self._times[0])), "", ClockState(0, True), "table")
        gaps = np.diff(self._times)
        self.every = int(np.median(gaps[gaps > 0])) if gaps.any() else sensor.every
        """The table's own pace, by which its silences are judged."""

    def __iter__(self) -> Iterator[StoredSamples]:
        for start in range(0, len(self._rows), ROWS_AT_ONCE):
            part = slice(start, start + ROWS_AT_ONCE)
            stretch = Stretch(
                self.first, self._times[part].tolist(), self._rows[part, 1:].T.tolist(), ()
            )
            yield StoredSamples(self._name, self._channels, stretch.rows(0))

    def _read(self, table: Table, sensor: SensorConfig) -> Floats:
        time, scale = _time_column(table)
        columns = [_channel_column(table, sensor, channel, time) for channel in self._channels]
        parts, skipped = [], []
        for lines, values in table.batches([time, *columns]):
            values[:, 0] *= scale
            skipped += [lines[int(index)] for index in np.flatnonzero(np.isnan(values).any(axis=1))]
            parts.append(values)
        if skipped:
            count = f"{len(skipped)} row{'s lack' if len(skipped) > 1 else ' lacks'}"
            self.notes.append(
                f"{table.name}: {count} a time or a reading, the first on line {skipped[0]}"
            )
        return np.concatenate(parts)


def _time_column(table: Table) -> tuple[Column, float]:
    """The column, and the milliseconds in its unit."""
    columns = table.columns()
    if dated := [column for column in columns if column.kind == "date"]:
        return dated[0], 1
    for column in columns:
        name = key(column.name)
        if column.kind == "number" and (TIME_NAME.fullmatch(name) or name in UNIT_NAMES):
            spelt = column.unit or column.name.replace(" ", "_").rpartition("_")[2]
            return column, UNITS.get(UNIT_NAMES.get(spelt.lower(), ""), SECOND)
    raise InputError(f"{table.name} has no column of dates, and none named `time`")


def _channel_column(table: Table, sensor: SensorConfig, name: str, time: Column) -> Column:
    """It must hold what the driver would have given, since any calibration is yet to come."""
    channel = sensor.channels[name]
    if table.find(str(channel)) is not None:  # as `export` names it
        column = table.column(str(channel), may_be_date=False)
        if channel.calibration and column.unit != RAW:
            raise InputError(f"{table.name} has {channel} calibrated already; use `export --raw`")
        return column
    others = [column for column in table.columns() if column.kind == "number" and column != time]
    is_only = table.find(name) is None and len(others) == len(sensor.driver.channels) == 1
    column = others[0] if is_only else table.column(name, may_be_date=False)
    theirs, ours, drivers = map(
        _plain_unit, (column.unit, channel.unit, sensor.driver.channels[name])
    )
    if channel.calibration and theirs and theirs == ours != drivers:
        problem = f"{table.name} has {column.name} in {column.unit} already"
        raise InputError(f"{problem}; replay it with no `calibrate` for {channel}")
    if (
        not channel.calibration
        and theirs
        and ours
        and not (theirs.startswith(ours) or ours.startswith(theirs))
    ):
        problem = f"{table.name} has {column.name} in {column.unit}, not {channel.unit}"
        raise InputError(
            f"{problem}; give {channel} that `unit`, or a `calibrate` that converts it"
        )
    return column


def _plain_unit(unit: str) -> str:
    return (
        re.sub(r"°|º|deg(rees?)?|rh|\s", "", key(unit)).replace("mbar", "hpa").replace("lux", "lx")
    )
