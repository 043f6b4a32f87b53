"""Refusing rows that are several series in time, which one fit would pool."""

import re
from collections.abc import Sequence
from shlex import quote
from typing import NoReturn

import numpy as np

from pi_regress.errors import InputError
from pi_regress.tables import local_time
from pi_regress.tables.cells import Floats, category, tidy
from pi_regress.tables.clock import Clock
from pi_regress.tables.names import key
from pi_regress.tables.reader import Batch
from pi_regress.tables.rows import Lines
from pi_regress.tables.table import Column, Table

MOST_CANDIDATES = 20
_IDENTITY = re.compile(
    r"(entity|sensor|probe|device|channel|field|measurement|topic|series|node|station)(id|name)?"
    r"|id|name|address|mac|rom|serial"
)
_STATUS = re.compile(r".*(status|state|mode|flag|quality|error|alarm).*")
_OR_POOL = "or fit all the rows as one with --pool"


class SeriesCheck:
    """Watches a time and a reading, through one table after another.

    Other columns are read only for a batch that is far less orderly than any before it.
    """

    def __init__(self) -> None:
        self._clock = Clock()
        self._disorder = np.full(3, -1.0)
        self._blamed: dict[tuple[str, int], tuple[Table, Column, list[str]]] = {}
        """For a line at which time goes back, a column that changes there."""
        self._is_settled = False

    def begin(self, table: Table, time: Column, y: Column, xs: Sequence[Column] = ()) -> None:
        """`xs` are in the model, so a split by one of them is accounted for."""
        self._table, self._time = table, time
        self._modelled = {x.cell for x in xs}
        self._is_local = local_time.is_local(table, time) and not local_time.zone_of(table, time)
        others = [
            column
            for column in table.columns(may_be_date=False)
            if column.cell not in (*time.cells, y.cell) and not column.is_time
            if column.kind == "text"
            or 2 * len(set(table.sample(column.cell))) <= len(table.shape.rows)
        ]
        others.sort(key=lambda column: (column.cell not in self._modelled, column.kind != "text"))
        self._candidates = others[:MOST_CANDIDATES]

    def follow(self, batch: Batch, rows: Lines | slice, times: Floats, ys: Floats) -> None:
        """`times` and `ys` are those of the batch's `rows`, which are the usable ones."""
        if self._is_settled or not len(times):
            return
        table, lines, clock = self._table, batch.lines[rows], self._clock
        if self._candidates and self._is_less_orderly(times, ys):
            texts = batch.texts([column.cell for column in self._candidates])
            for column, cells in zip(self._candidates, texts, strict=True):
                self._look_at(column, np.array(cells, object)[rows].tolist(), lines, times, ys)
        is_date = self._time.kind == "date"
        if self._is_settled or not clock.has_repeated(
            table.name, lines, times, is_date=is_date, is_local=self._is_local
        ):
            return
        assert clock.step_back
        file, line, hour = clock.step_back
        if hour:
            problem = f"{file}, line {line}: the hour from {hour} comes twice"
            cure = "name the log's zone, like --timezone Europe/London"
            raise InputError(f"{problem}, as at the end of daylight saving; {cure}")
        if (file, line) in self._blamed:
            return self._found(*self._blamed[file, line])
        problem = f"{file}, line {line}: {self._time.name!r} starts again, over times it has passed"
        raise InputError(f"{problem}; give each part on its own, {_OR_POOL}")

    def _is_less_orderly(self, times: Floats, ys: Floats) -> bool:
        steps = np.diff(times)
        against = min(np.count_nonzero(steps < 0), np.count_nonzero(steps > 0))
        with np.errstate(over="ignore"):
            disorder = np.array([against, np.count_nonzero(steps == 0), np.abs(np.diff(ys)).sum()])
        if is_less := bool((disorder / 2 > self._disorder).any()):
            self._disorder = np.maximum(self._disorder, disorder)
        return is_less

    def _look_at(
        self, column: Column, cells: list[str], lines: Lines, times: Floats, ys: Floats
    ) -> None:
        spellings, known = dict.fromkeys(cells, 0), dict[str, int]()
        if self._is_settled or len(spellings) < 2 or 2 * len(spellings) > len(cells):
            return
        for cell in spellings:
            spellings[cell] = known.setdefault(category(cell), len(known))
        labels = np.fromiter(map(spellings.__getitem__, cells), np.int64)
        blame = self._table, column, [tidy(cell)[:40] for cell in list(spellings)[:4]]
        if _runs_side_by_side(column, labels, times, ys):
            self._found(*blame)
        changes = np.flatnonzero(np.diff(labels)) + 1
        if len(changes) == len(known) - 1:  # each value has one block of rows
            for line in lines[changes].tolist():
                self._blamed.setdefault((self._table.name, line), blame)

    def _found(self, table: Table, column: Column, values: Sequence[str]) -> None:
        if column.cell not in self._modelled:
            _refuse(table, column, values)
        self._is_settled = True


def _runs_side_by_side(column: Column, labels: Lines, times: Floats, ys: Floats) -> bool:
    """Whether the rows with each label are a series of their own, during the same time."""
    in_time = np.argsort(times, kind="stable")
    labels, times, ys = labels[in_time], times[in_time], ys[in_time]
    grouped = np.argsort(labels, kind="stable")
    within = np.diff(labels[grouped]) == 0
    changes, count = np.count_nonzero(np.diff(labels)), len(labels)
    shared_times = np.count_nonzero(np.diff(times) == 0)
    shared_within = np.count_nonzero(np.diff(times[grouped])[within] == 0)
    if _IDENTITY.fullmatch(key(column.name)) and changes > labels.max() + 1:
        return True
    if shared_times >= max(2, count / 5) and 10 * shared_within <= shared_times:
        return bool(changes >= shared_times)
    # Failing that, the labels must take turns, and the readings leap to and fro with them.
    if column.kind != "text" or _STATUS.fullmatch(key(column.name)) or changes < max(5, count / 4):
        return False
    with np.errstate(over="ignore"):
        return bool(np.abs(np.diff(ys)).mean() > 3 * np.abs(np.diff(ys[grouped]))[within].mean())


def _refuse(table: Table, column: Column, values: Sequence[str]) -> NoReturn:
    name = table.spelling(column.cell)
    shown = ", ".join([*values[:3], *["…"] * (len(values) > 3)])
    raise InputError(
        f"{table.name}: column {name} splits the rows into series ({shown}); choose one with "
        f"--where {quote(f'{name}={values[0]}')}, take each in turn with --by {name}, {_OR_POOL}"
    )
