"""The usable rows of some tables, read once and kept on disk, so that memory stays flat."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise
from math import inf, nan
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

import numpy as np

from pi_regress.errors import InputError
from pi_regress.tables.cells import BadCell, Floats, is_missing, tidy
from pi_regress.tables.table import Column, Hints, Kind, Table

MOST_CATEGORIES = 30
MOST_TERMS = 60
ROWS_AT_ONCE = 1 << 15
IN_MEMORY_BYTES = 1 << 23


class Variable:
    """A column that the model uses, with the words in it if it holds text."""

    def __init__(self, column: Column) -> None:
        self.name, self.unit, self.kind = column.name, column.unit, column.kind
        self.categories: list[str] = []
        """As first spelt, in the order in which they were met."""
        self.is_closed = False
        self._codes: dict[str, int] = {}

    def encode(self, cells: Sequence[str]) -> Floats:
        codes = {cell: self._code(cell, cells) for cell in dict.fromkeys(cells)}
        return np.fromiter(map(codes.__getitem__, cells), float, len(cells))

    def _code(self, cell: str, cells: Sequence[str]) -> float:
        word = tidy(cell)
        key = word.casefold().removesuffix(".0").rstrip(".")
        if key not in self._codes:
            if (is_missing(word) and key != "none") or self.is_closed:
                return nan
            if len(self._codes) == MOST_CATEGORIES:
                problem = f"{self.name!r} is text with over {MOST_CATEGORIES} different values"
                raise BadCell(cells.index(cell), f"{problem}, such as {word[:30]!r}")
            self._codes[key] = len(self.categories)
            self.categories.append(word)
        return self._codes[key]


class Request(NamedTuple):
    """The columns and the rows of a table that a command asks for."""

    xs: Sequence[str]
    """Each is one column, or several with commas between."""
    y: str
    hints: Hints
    y_kind: Kind = "number"
    limits: Callable[[Kind], tuple[float, float]] | None = None
    """The range of time, or else of the first x, to keep."""


class Dataset:
    """A text x becomes a column of 0 and 1 for each category but the first in the alphabet."""

    def __init__(self, files: Sequence[str], request: Request, like: Dataset | None = None) -> None:
        self.files = files
        self.variables: list[Variable] = like.variables if like else []
        self.n = self.skipped = 0
        self._empty = ""
        self.first_skipped: tuple[str, int] | None = None
        """The file and the line."""
        # /tmp is memory on a Pi.
        folder = (
            "/var/tmp" if "TMPDIR" not in os.environ and os.access("/var/tmp", os.W_OK) else None
        )
        self._spool = SpooledTemporaryFile(IN_MEMORY_BYTES, dir=folder)  # noqa: SIM115
        wanted = [request.y, *request.xs, *",".join(request.xs).split(",")]
        tables = (Table(file, request.hints, list(filter(None, wanted))) for file in files)
        first = next(tables)
        groups = ([x] if first.find(x) is not None else x.split(",") for x in request.xs)
        request = request._replace(xs=[name.strip() for group in groups for name in group])
        width = len(request.xs) + 1
        self.lowest, self.highest = np.full(width, inf), np.full(width, -inf)
        self._seen: list[set[float]] = [set() for _ in range(width)]
        self._last = np.empty((0, width))
        self._rises, self._falls = np.zeros(width, bool), np.zeros(width, bool)
        for table in chain([first], tables):
            self._read(table, request)
        if not self.n:
            empty = f"; {self._empty!r} has no value there" if self._empty else ""
            raise InputError(
                f"no usable rows: {self.skipped_note or 'none is in the range'}{empty}"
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
        return f"{self.skipped:,} skipped for a missing or broken value, the first at {where}"

    @property
    def term_names(self) -> list[str]:
        variables = self.variables
        return [
            variables[i].name + ("" if c is None else f"={variables[i].categories[c]}")
            for i, c in self.terms
        ]

    def present(self, variable: int) -> list[int]:
        """The codes of the categories that usable rows have, in alphabetical order."""
        categories = self.variables[variable].categories
        return sorted(map(int, self._seen[variable]), key=lambda code: categories[code].casefold())

    def is_ordered_by(self, variable: int) -> bool:
        return not (self._rises[variable] and self._falls[variable])

    def rows(self, start: int = 0, stop: int | None = None) -> Iterator[Floats]:
        stop = self.n if stop is None else min(stop, self.n)
        for first in range(start, stop, ROWS_AT_ONCE):
            width = len(self.variables)
            self._spool.seek(8 * width * first)
            data = self._spool.read(8 * width * min(ROWS_AT_ONCE, stop - first))
            yield self.expanded(np.frombuffer(data).reshape(-1, width))

    def expanded(self, values: Floats) -> Floats:
        if all(variable.kind != "text" for variable in self.variables[:-1]):
            return values
        xs = (values[:, i] if code is None else values[:, i] == code for i, code in self.terms)
        return np.column_stack([*xs, values[:, -1]])

    def stretches(self, count: int) -> list[tuple[int, int]]:
        """Consecutive, near-equal ranges of rows."""
        return list(pairwise(self.n * edge // count for edge in range(count + 1)))

    def _read(self, table: Table, request: Request) -> None:
        columns = [*map(table.column, request.xs), table.column(request.y, may_be_date=False)]
        if request.y_kind == "number" and columns[-1].kind != "number":
            raise InputError(
                f"{table.name}: {columns[-1].name!r} holds no numbers, so it cannot be y"
            )
        columns[-1] = columns[-1]._replace(kind=request.y_kind)
        if len({column.cell for column in columns}) < len(columns):
            raise InputError("a column is named twice among --x and --y")
        self.variables = self.variables or [Variable(column) for column in columns]
        start, end, ranged = -inf, inf, []
        if request.limits:
            dated = [c for c in (*columns, *table.columns()) if c.kind == "date"]
            ranged = dated[:1] or columns[:1]
            start, end = request.limits(ranged[0].kind)
        batches = table.batches(
            [*columns, *ranged], lambda i, cells: self.variables[i].encode(cells)
        )
        for lines, values in batches:
            if not ranged and not np.isnan(values).any():
                self._keep(values)
                continue
            is_wanted = ~((values[:, -1] < start) | (values[:, -1] > end))
            is_bad = np.isnan(values).any(axis=1) & is_wanted
            self.skipped += int(is_bad.sum())
            if self.skipped and not self.first_skipped:
                row = int(is_bad.argmax())
                self.first_skipped = table.name, lines[row]
                self._empty = [*columns, *ranged][int(np.isnan(values[row]).argmax())].name
            self._keep(values[is_wanted & ~is_bad, : len(columns)])
        for variable, column in zip(self.variables, columns, strict=True):
            unit = table.unit(column)
            if column.kind != variable.kind or (unit and variable.unit not in ("", unit)):
                raise InputError(
                    f"{table.name}: {column.name!r} is not of the kind or unit that it was before"
                )
            variable.unit = variable.unit or unit

    def _keep(self, values: Floats) -> None:
        if not len(values):
            return
        self._spool.write(values.tobytes())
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
