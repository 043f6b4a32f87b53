"""The values in some of a table's columns, in batches."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pi_regress.errors import InputError, unknown
from pi_regress.tables import ambiguity, dates, local_time
from pi_regress.tables.cells import BadCell, Floats, Numbers, category, tidy
from pi_regress.tables.hints import Selection
from pi_regress.tables.rows import FLOAT, TEXT, Cells, Lines, cut
from pi_regress.tables.table import Column, Table

MOST_SERIES = 100
Converter = Callable[[Sequence[str]], Floats]


class Batch(NamedTuple):
    """Some consecutive rows, of those that were selected."""

    lines: Lines
    values: Floats
    """A column for each that was asked for, with NaN where a cell has no value."""
    texts: Callable[[Sequence[int]], list[Sequence[str]]]
    """Any other cells of the same rows."""


class Reader:
    """One pass over a table. `encoders` number the text in the columns that hold it."""

    def __init__(
        self,
        table: Table,
        columns: Sequence[Column],
        selection: Selection,
        encoders: Sequence[Converter] = (),
    ) -> None:
        self._table, self._columns = table, columns
        self._numbers: dict[int, Numbers] = {}
        self._where: dict[int, set[str]] = {}
        for spelling, value in selection.where:
            cell = table.column(spelling, may_be_date=False).cell
            self._where.setdefault(cell, set()).add(category(value))
        self._converters = [
            encoders[index] if encoders and column.kind == "text" else self._converter(column)
            for index, column in enumerate(columns)
        ]

    def unit(self, column: Column) -> str:
        """From the header or, once they have been read, from the cells."""
        numbers = self._numbers.get(column.cell)
        return column.unit or (numbers.unit if numbers else "")

    def __iter__(self) -> Iterator[Batch]:
        table = self._table
        for cells in cut(table.source, table.shape, self._kinds, with_progress=True):
            kept = self._selected(cells)
            lines = cells.lines if kept is None else cells.lines[kept]
            values = np.empty((len(lines), len(self._columns)))
            for index, column in enumerate(self._columns):
                parts = [_take(cells.columns[cell], kept) for cell in column.cells]
                try:
                    with table.naming_the_file():
                        values[:, index] = self._converters[index](_joined(parts))
                except BadCell as error:
                    raise InputError(f"{table.name}, line {lines[error.index]}: {error}") from None
            yield Batch(lines, values, partial(_texts, cells.as_text, kept))

    def _kinds(self) -> dict[int, str]:
        pointed = {cell for cell, numbers in self._numbers.items() if numbers.mark == "."}
        cells = (cell for column in self._columns for cell in column.cells)
        kinds = {cell: FLOAT if cell in pointed else TEXT for cell in cells}
        return kinds | dict.fromkeys(self._where, TEXT)

    def _selected(self, cells: Cells) -> Lines | None:
        if not self._where:
            return None
        is_kept = np.ones(len(cells.lines), bool)
        for cell, values in self._where.items():
            matching = {text for text in set(cells.columns[cell]) if category(text) in values}
            is_kept &= np.fromiter(map(matching.__contains__, cells.columns[cell]), bool)
        is_kept[list(cells.broken)] = True  # any of them may have been a wanted one
        return np.flatnonzero(is_kept)

    def _converter(self, column: Column) -> Converter:
        convert = self._reading_as_utc(column)
        if zone := local_time.zone_of(self._table, column):
            local = local_time.LocalTimes(zone)
            return lambda texts: local.convert(convert(texts), texts)
        return convert

    def _reading_as_utc(self, column: Column) -> Converter:
        table, hints = self._table, self._table.hints

        def everything() -> Iterator[str]:
            for batch in cut(table.source, table.shape, lambda: {column.cell: TEXT}):
                yield from batch.columns[column.cell]

        def order() -> str:
            is_said = hints.dates in dates.ORDERS
            return str(hints.dates) if is_said else ambiguity.date_order(everything())

        def short_clock() -> str:
            heading = f"{hints.dates} {column.name} {column.unit}"
            return ambiguity.short_clock_style(heading, everything())

        def mark() -> str:
            sample = table.sample(column.cell)
            return hints.decimal or ambiguity.decimal_mark(table.shape, sample, everything())

        if column.kind == "date" and not column.style:
            return dates.Dates(order, short_clock, knows_zone=bool(hints.timezone)).convert
        numbers = self._numbers[column.cell] = Numbers(mark)
        if style := column.style:
            return lambda texts: dates.from_numbers(numbers.convert(texts), style)
        return numbers.convert


def values_in(tables: Sequence[Table], spelling: str, selection: Selection) -> list[str]:
    """A column's different values in the selected rows, as first spelt and as first met."""
    found: dict[str, str] = {}
    for table in tables:
        cell = table.column(spelling, may_be_date=False).cell
        selecting = Reader(table, [], selection)
        kinds = dict.fromkeys([cell, *selecting._where], TEXT)
        for cells in cut(table.source, table.shape, kinds.copy):
            kept, broken = selecting._selected(cells), set(cells.broken)
            rows = range(len(cells.lines)) if kept is None else kept.tolist()
            for text in dict.fromkeys(cells.columns[cell][i] for i in rows if i not in broken):
                found.setdefault(category(text), tidy(text))
            if len(found) > MOST_SERIES:
                return list(found.values())
    return list(found.values())


def series_in(tables: Sequence[Table], spelling: str, selection: Selection) -> list[str]:
    """The values for `--by`."""
    if len(values := values_in(tables, spelling, selection)) > MOST_SERIES:
        raise InputError(f"--by: {spelling!r} has more than the limit of {MOST_SERIES} values")
    if not values:
        refuse_absent_values(tables, selection)
        raise InputError("no row meets every --where")
    return values


def refuse_absent_values(tables: Sequence[Table], selection: Selection) -> None:
    """Explain a selection that has found no rows, if one of its values is to blame."""
    for spelling, value in selection.where:
        values = values_in(tables, spelling, Selection())
        if len(values) <= MOST_SERIES and category(value) not in map(category, values):
            known = [each[:60] for each in values if each]
            problem = unknown("value", value, known) if known else "that column is empty"
            raise InputError(f"--where {spelling}: {problem}")


def refuse_idle_hints(table: Table, columns: Sequence[Column]) -> None:
    """Refuse `--dates` and `--timezone` where they have nothing to act on in these columns."""
    said, styles = table.hints.dates, {c.style for c in columns if c.kind == "date"}
    if (
        said not in (None, "none")
        and (said if said in dates.NUMERIC_STYLES else None) not in styles
    ):
        raise InputError(f"--dates {said} cannot apply: {table.name} has no such dates in use")
    if table.hints.timezone and not any(local_time.is_local(table, c) for c in columns):
        problem = f"{table.name} has no dates in use that lack an offset from UTC"
        raise InputError(f"--timezone cannot apply: {problem}")


def _take(column: Any, rows: Lines | None) -> Any:
    if rows is None:
        return column
    return column[rows] if isinstance(column, np.ndarray) else [column[i] for i in rows.tolist()]


def _texts(
    as_text: Callable[[Sequence[int]], Sequence[Any]], rows: Lines | None, cells: Sequence[int]
) -> list[Sequence[str]]:
    columns = as_text(cells)
    return [_take(columns[cell], rows) for cell in cells]


def _joined(parts: Sequence[Any]) -> Any:
    """One text for each row, from a day and a clock, or from a year and all that follows it."""
    if len(parts) == 1:
        return parts[0]
    rows = ([cell.strip() for cell in row] for row in zip(*parts, strict=True))
    if len(parts) == 2:
        return [" ".join(row) if all(row) else "" for row in rows]
    pattern = "{}-{:0>2}-{:0>2} {:0>2}:{:0>2}:{:0>2}{}{}"
    rows = (row + ["0"] * (6 - len(row)) for row in rows)
    return [pattern.format(*row[:5], *row[5].partition(".")) if all(row) else "" for row in rows]
