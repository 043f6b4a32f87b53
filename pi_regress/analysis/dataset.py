"""The usable rows of some tables, read once and kept on disk, so that memory stays flat."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from itertools import chain, pairwise
from math import inf
from typing import cast

import numpy as np

from pi_regress.analysis.derived import Derived
from pi_regress.analysis.request import Request
from pi_regress.analysis.spool import Spool
from pi_regress.analysis.variable import Variable
from pi_regress.errors import InputError
from pi_regress.tables.cells import Floats
from pi_regress.tables.reader import Reader, refuse_absent_values, refuse_idle_hints
from pi_regress.tables.rows import Lines
from pi_regress.tables.series import SeriesCheck
from pi_regress.tables.source import Source
from pi_regress.tables.table import Column, Table

MOST_TERMS = 60
ROWS_AT_ONCE = 1 << 15


class Dataset:
    """The rows to fit. A text x becomes a column of 0 and 1 for each category but the first."""

    def __init__(
        self, sources: Sequence[Source], request: Request, like: Dataset | None = None
    ) -> None:
        self.files = [source.name for source in sources]
        self.variables: list[Variable] = like.variables if like else []
        self.n = self.skipped = 0
        self._undefined = 0  # skipped rows that have every value
        self._empty = ""
        self.first_skipped: tuple[str, int] | None = None
        """The file and the line."""
        self._left_out: int | None = None
        tables = map(Table, sources)
        first = next(tables)
        width = len(request.columns(first)[0])
        self._spool = Spool(width)
        self.lowest, self.highest = np.full(width, inf), np.full(width, -inf)
        self._seen: list[set[float]] = [set() for _ in range(width)]
        self._last = np.empty((0, width))
        self._rises, self._falls = np.zeros(width, bool), np.zeros(width, bool)
        check = SeriesCheck()
        for table in chain([first], tables):
            self._read(table, request, check)
        if not self.n:
            refuse_absent_values(list(map(Table, sources)), request.selection)
            empty = f"; {self._empty!r} has no value there" if self._empty else ""
            raise InputError(
                f"no usable rows: {self.skipped_note or 'none is among those asked for'}{empty}"
            )
        self.terms: list[tuple[int, int | None]] = like.terms if like else self._terms()
        """For each x column of `rows`: its variable and, for text, its category."""
        for variable in self.variables:
            variable.is_closed = True

    @property
    def y(self) -> Variable:
        return self.variables[-1]

    @property
    def skipped_note(self) -> str:
        if not self.first_skipped:
            return ""
        file, line = self.first_skipped
        where = f"line {line}" if len(self.files) == 1 else f"{file}, line {line}"
        causes = ["a missing or broken value"] * (self.skipped > self._undefined)
        causes += ["a value at which the curve or formula is undefined"] * bool(self._undefined)
        return f"{self.skipped:,} skipped for {' or '.join(causes)}, the first at {where}"

    @property
    def term_names(self) -> list[str]:
        variables = self.variables
        return [
            variables[i].name + ("" if c is None else f"={variables[i].categories[c]}")
            for i, c in self.terms
        ]

    def counts(self) -> dict[str, int | None]:
        line = self.first_skipped[1] if self.first_skipped else None
        return {"n": self.n, "skipped": self.skipped, "first_skipped_line": line}

    def present(self, variable: int) -> list[int]:
        """The codes of the categories that usable rows have, in alphabetical order."""
        categories = self.variables[variable].categories
        return sorted(map(int, self._seen[variable]), key=lambda code: categories[code].casefold())

    def is_ordered_by(self, variable: int) -> bool:
        return not (self._rises[variable] and self._falls[variable])

    def rows(self, start: int = 0, stop: int | None = None) -> Iterator[Floats]:
        stop = self.n if stop is None else min(stop, self.n)
        for first in range(start, stop, ROWS_AT_ONCE):
            last, gap = min(first + ROWS_AT_ONCE, stop), self._left_out
            if gap is None or gap >= last:
                yield self.expanded(self._spool.read(first, last))
            else:
                yield self.expanded(
                    np.delete(self._spool.read(first, last + 1), max(0, gap - first), axis=0)
                )

    def place(self, row: int) -> tuple[str, int]:
        """A row's file and line."""
        return self._spool.place(row)

    def without(self, row: int) -> Dataset:
        """The other rows. Their range stays, so that dates count from the same moment."""
        others = copy(self)
        others.n, others._left_out = self.n - 1, row
        return others

    def expanded(self, values: Floats) -> Floats:
        if all(variable.kind != "text" for variable in self.variables[:-1]):
            return values
        xs = (values[:, i] if code is None else values[:, i] == code for i, code in self.terms)
        return np.column_stack([*xs, values[:, -1]])

    def stretches(self, count: int) -> list[tuple[int, int]]:
        """Consecutive, near-equal ranges of rows."""
        return list(pairwise(self.n * edge // count for edge in range(count + 1)))

    def _read(self, table: Table, request: Request, check: SeriesCheck) -> None:
        columns, derived = request.columns(table)
        *xs, y = columns
        self.variables = self.variables or [
            Variable(column, derived[index].formula if index in derived else None)
            for index, column in enumerate(columns)
        ]
        if [column.kind for column in columns] != [each.kind for each in self.variables]:
            raise InputError(f"{table.name}: a column is not of the kind that it was before")
        start, end, ranged = -inf, inf, []
        if request.limits:
            dated = [c for c in (*xs, table.time_column()) if c and c.kind == "date"]
            ranged = dated[:1] or xs[:1]
            start, end = request.limits(ranged[0].kind)
        refuse_idle_hints(table, [*xs, *ranged])
        time = None if request.selection.is_pooled else request.time_among(xs)
        if time is not None:
            check.begin(table, xs[time], y, xs)
        encoders = [variable.encode for variable in self.variables]
        kept = [*columns, *ranged]
        inputs = list({c: None for each in derived.values() for c in each.inputs.values()})
        reader = Reader(table, [*kept, *inputs], request.selection, encoders)
        for batch in reader:
            values, rows = batch.values, cast("Lines | slice", slice(None))
            is_whole = ~np.isnan(values).any(axis=1) if derived or request.holds else np.False_
            if derived:
                by_column = dict(zip(inputs, values[:, len(kept) :].T, strict=True))
                values = self._with_formulas(values[:, : len(kept)], derived, by_column)
                if ranged and ranged[0] is xs[0]:
                    values[:, -1] = values[:, 0]
            if request.holds:
                values[~request.holds(values[:, : len(columns)], self.y.unit), len(xs)] = np.nan
            if ranged or np.isnan(values).any():
                is_wanted = ~((values[:, -1] < start) | (values[:, -1] > end))
                is_bad = np.isnan(values).any(axis=1) & is_wanted
                self.skipped += int(is_bad.sum())
                self._undefined += int((is_undefined := is_bad & is_whole).sum())
                if self.skipped and not self.first_skipped:
                    row = int(is_bad.argmax())
                    self.first_skipped = table.name, int(batch.lines[row])
                    if not is_undefined[row]:
                        self._empty = kept[int(np.isnan(values[row]).argmax())].name
                rows = np.flatnonzero(is_wanted & ~is_bad)
                values = values[rows, : len(columns)]
            if time is not None:
                check.follow(batch, rows, values[:, time], values[:, -1])
            if len(values):
                self._spool.append(values, table.name, batch.lines[rows])
                self._note(values)
        for variable, column in zip(self.variables, columns, strict=True):
            unit = column.unit if variable.formula else reader.unit(column)
            if unit and variable.unit not in ("", unit):
                raise InputError(
                    f"{table.name}: {column.name!r} is not in {variable.unit}, as before"
                )
            variable.unit = variable.unit or unit

    def _with_formulas(
        self, values: Floats, derived: Mapping[int, Derived], inputs: Mapping[Column, Floats]
    ) -> Floats:
        for index, (formula, columns) in derived.items():
            by_name = {name: inputs[column] for name, column in columns.items()}
            values[:, index] = formula.of_columns(by_name)
            used, ends = (
                next(iter(by_name.values()))[~np.isnan(values[:, index])],
                self.variables[index].input_range,
            )
            ends[:] = float(used.min(initial=ends[0])), float(used.max(initial=ends[1]))
        return values

    def _note(self, values: Floats) -> None:
        self.n += len(values)
        for index, column in enumerate(np.concatenate([self._last, values]).T.copy()):
            self.lowest[index] = min(self.lowest[index], column.min())
            self.highest[index] = max(self.highest[index], column.max())
            self._rises[index] |= (column[1:] > column[:-1]).any()
            self._falls[index] |= (column[1:] < column[:-1]).any()
            if self.variables[index].kind == "text":
                self._seen[index].update(np.unique(column).tolist())
        self._last = values[-1:]

    def _terms(self) -> list[tuple[int, int | None]]:
        terms: list[tuple[int, int | None]] = []
        for index, variable in enumerate(self.variables[:-1]):
            if self.lowest[index] == self.highest[index]:
                raise InputError(f"{variable.name!r} never varies in the {self.n} usable rows")
            terms += [(index, code) for code in self.present(index)[1:]] or [(index, None)]
        if len(terms) > MOST_TERMS:
            raise InputError(f"that makes {len(terms)} x columns, and the limit is {MOST_TERMS}")
        return terms
