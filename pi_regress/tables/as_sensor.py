"""A table standing in for a sensor."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from pi_regress.config.values import SensorConfig
from pi_regress.errors import InputError
from pi_regress.storage.history import StoredSamples
from pi_regress.storage.rows import ClockState, Position, Stamp, Stretch
from pi_regress.tables.cells import Floats
from pi_regress.tables.channels import channel_column, refuse_other_unit
from pi_regress.tables.hints import Selection
from pi_regress.tables.names import words
from pi_regress.tables.reader import Reader, refuse_absent_values, refuse_idle_hints
from pi_regress.tables.rows import Lines
from pi_regress.tables.series import SeriesCheck
from pi_regress.tables.table import Column, Table
from pi_regress.times import EARLIEST, SECOND, UNIT_NAMES, UNITS

ROWS_AT_ONCE = 4096
TIME = "time"
LEAST_SHARE_AT_A_PACE = 0.05


class TableSensor:
    """The rows of some tables, in time order, as one boot's samples whose uptime is wall time.

    `said` holds the columns that the user has given for channels, and for TIME.
    """

    def __init__(
        self,
        sensor: SensorConfig,
        tables: Sequence[Table],
        said: Mapping[str, str],
        selection: Selection,
        span: tuple[float, float],
    ) -> None:
        self._name, self._channels = sensor.name, list(sensor.channels)
        self._said, self._selection, self._span = said, selection, span
        self._check = None if selection.is_pooled else SeriesCheck()
        self.notes: list[str] = []
        rows = np.concatenate([part for table in tables for part in self._read(table, sensor)])
        if not len(rows):
            refuse_absent_values(tables, selection)
            files = ", ".join(table.name for table in tables)
            raise InputError(f"{files}: no row has a time in the range to be replayed")
        self._rows = rows[np.argsort(rows[:, 0], kind="stable")]
        self._times = np.round(self._rows[:, 0]).astype(np.int64)
        self.first = Stamp(Position(1, int(self._times[0])), "", ClockState(0, True), "table")
        gaps = np.diff(self._times)
        gaps = gaps[gaps > 0]
        self.every = int(np.median(gaps)) if len(gaps) else sensor.every
        """The usual time between rows."""
        slowest = _slowest_pace(gaps)
        self.heartbeat = slowest if slowest > 1.5 * self.every else self.every
        """The longest time between rows that is no outage. Its silences are judged by this."""

    def __iter__(self) -> Iterator[StoredSamples]:
        for start in range(0, len(self._rows), ROWS_AT_ONCE):
            part = slice(start, start + ROWS_AT_ONCE)
            stretch = Stretch(
                self.first, self._times[part].tolist(), self._rows[part, 1:].T.tolist(), ()
            )
            yield StoredSamples(self._name, self._channels, stretch.rows(0))

    def _read(self, table: Table, sensor: SensorConfig) -> Iterator[Floats]:
        said, (start, end) = self._said, self._span
        time = table.column(said[TIME]) if TIME in said else table.time_column()
        if not time or time.kind == "text":
            problem = f"{table.name} has no column of dates, and none named `time`"
            raise InputError(f"{problem}; say which holds the times with --column time=COL")
        columns = [channel_column(table, sensor, c, time, said.get(c)) for c in self._channels]
        refuse_idle_hints(table, [time])
        reader, skipped = Reader(table, [time, *columns], self._selection), list[int]()
        if self._check:
            self._check.begin(table, time, columns[0])
        yield np.empty((0, 1 + len(columns)))
        for batch in reader:
            values = batch.values
            values[:, 0] *= _milliseconds_in(time, reader.unit(time))
            values[np.abs(values[:, 0]) > -EARLIEST, 0] = np.nan  # past any calendar
            skipped += batch.lines[np.isnan(values).any(axis=1)].tolist()
            is_wanted = (values[:, 0] >= start) & (values[:, 0] <= end)
            if self._check:
                rows = np.flatnonzero(is_wanted & ~np.isnan(values[:, 1]))
                self._check.follow(batch, rows, values[rows, 0], values[rows, 1])
            yield values[is_wanted]
        for name, column in zip(self._channels, columns, strict=True):
            refuse_other_unit(table, column._replace(unit=reader.unit(column)), sensor, name)
        if skipped:
            count = f"{len(skipped)} row{'s lack' if len(skipped) > 1 else ' lacks'}"
            self.notes.append(
                f"{table.name}: {count} a time or a reading, the first on line {skipped[0]}"
            )


def _milliseconds_in(time: Column, unit: str) -> int:
    spelt = unit.lower() or (words(time.name) or [""])[-1]
    units = UNIT_NAMES | {"millis": "ms"}
    return 1 if time.kind == "date" else UNITS.get(units.get(spelt, ""), SECOND)


def _slowest_pace(gaps: Lines) -> int:
    """The longest gap that comes three times running, for a fair share of the time, or else 0.

    A log that reports on change falls back to such a heartbeat. Outages are not so regular.
    """
    threes = np.array([gaps[:-2], gaps[1:-1], gaps[2:]])
    steady = np.sort(threes[1, threes.max(axis=0) <= 1.1 * threes.min(axis=0)])[::-1]
    enough = steady[np.cumsum(steady) >= LEAST_SHARE_AT_A_PACE * gaps.sum()]
    return int(enough[0]) if len(enough) else 0
