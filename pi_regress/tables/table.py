"""A table's columns by name, and their values in batches."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from pi_regress.errors import InputError, unknown
from pi_regress.tables import ambiguity, dates
from pi_regress.tables import cells as looks
from pi_regress.tables.cells import BadCell, Floats, Numbers
from pi_regress.tables.rows import FLOAT, TEXT, Cells, cut
from pi_regress.tables.shape import discover, key, name_and_unit
from pi_regress.tables.source import Source

Kind = Literal["number", "date", "text"]
Converter = Callable[[Sequence[str]], Floats]


class Hints(NamedTuple):
    """What a user has said about a file, which overrides what it looks like."""

    delimiter: str | None = None
    decimal: str | None = None
    dates: str | None = None
    encoding: str | None = None


class Column(NamedTuple):
    """A table's column: where it is, what it is called and what it holds."""

    cell: int
    name: str
    unit: str
    kind: Kind
    style: str | None = None
    """How plain numbers stand for dates."""
    clock_cell: int | None = None
    """Where the time of day is, if apart from the date."""


class Table:
    """A file of rows and columns, in whichever form it was saved."""

    def __init__(self, name: str, hints: Hints, wanted: Sequence[str] = ()) -> None:
        self._source, self._hints = Source(name, hints.encoding), hints
        self.name = self._source.name
        head = next(self._source.chunks(), "")
        with self._naming_the_file():
            self._shape = discover(head, wanted, hints.delimiter)
        self._indexes = range(self._shape.has_row_names, self._shape.width)
        self._numbers: dict[int, Numbers] = {}

    def find(self, spelling: str) -> int | None:
        """A column's cell, by its name or by its number from 1."""
        header = self._shape.header
        for form in (str, key, lambda name: key(name_and_unit(name)[0])):
            matches = [i for i, name in enumerate(header) if name and form(name) == form(spelling)]
            if len(matches) > 1:
                numbers = " or ".join(str(self._indexes.index(i) + 1) for i in matches)
                raise InputError(f"{self.name} has several {spelling!r}; use a number: {numbers}")
            if matches:
                return matches[0]
        if spelling.isdecimal() and 1 <= int(spelling) <= len(self._indexes):
            return self._indexes[int(spelling) - 1]
        return None

    def column(self, spelling: str, *, may_be_date: bool = True) -> Column:
        if (cell := self.find(spelling)) is not None:
            return self._describe(cell, may_be_date)
        if self._shape.header and not spelling.isdecimal():
            raise InputError(
                f"{self.name}: {unknown('column', spelling, filter(None, self._shape.header))}"
            )
        header = "" if self._shape.header else "no header, and "
        raise InputError(
            f"{self.name} has {header}columns 1 to {len(self._indexes)}; {spelling!r} is not one"
        )

    def columns(self) -> list[Column]:
        return [self._describe(cell, may_be_date=True) for cell in self._indexes]

    def unit(self, column: Column) -> str:
        """From the header or, once they have been read, from the cells."""
        numbers = self._numbers.get(column.cell)
        return column.unit or (numbers.unit if numbers else "")

    def batches(
        self,
        columns: Sequence[Column],
        encode: Callable[[int, Sequence[str]], Floats] | None = None,
    ) -> Iterator[tuple[Sequence[int], Floats]]:
        """Line numbers, and the values on them. `encode` numbers the nth column's text."""
        converters = [self._converter(column) for column in columns]

        def kinds() -> dict[int, str]:
            cells = (cell for c in columns for cell in (c.cell, c.clock_cell) if cell is not None)
            pointed = {cell for cell, numbers in self._numbers.items() if numbers.mark == "."}
            return {cell: FLOAT if cell in pointed else TEXT for cell in cells}

        for batch in cut(self._source, self._shape, kinds, with_progress=True):
            values = np.empty((len(batch.lines), len(columns)))
            for index, (column, convert) in enumerate(zip(columns, converters, strict=True)):
                texts = _texts(batch, column)
                with self._naming_the_file(batch.lines):
                    values[:, index] = (
                        encode(index, texts) if encode and column.kind == "text" else convert(texts)
                    )
            yield batch.lines, values

    def _sample(self, cell: int) -> list[str]:
        return [
            looks.tidy(row[cell]) for row in self._shape.rows if not looks.is_missing(row[cell])
        ]

    def _describe(self, cell: int, may_be_date: bool) -> Column:
        shape, sample = self._shape, self._sample(cell)
        name, unit = name_and_unit(shape.header[cell]) if shape.header else ("", "")
        unit = unit or (shape.units[cell] if shape.units else "")
        unit = "" if ": " in unit else unit  # a remark, such as a serial number
        column = Column(cell, name or f"column {self._indexes.index(cell) + 1}", unit, "number")
        if 2 * sum(map(looks.is_date, sample)) > len(sample):
            for day, clock in ((cell, cell + 1), (cell - 1, cell)):
                if self._all_match(day, looks.DAY + r"(?:,? \d{4})?") and self._all_match(
                    clock, looks.CLOCK + ".*"
                ):
                    column = column._replace(cell=day, clock_cell=clock)
            return column._replace(kind="date")
        if 2 * sum(map(looks.is_value, sample)) < len(sample):
            return column._replace(kind="text")
        with self._naming_the_file():
            style = (
                ambiguity.numeric_date_style(name, sample, self._hints.dates)
                if may_be_date
                else None
            )
        return column._replace(kind="date", style=style) if style else column

    def _all_match(self, cell: int, pattern: str) -> bool:
        sample = self._sample(cell) if cell in self._indexes else []
        return 2 * sum(bool(re.fullmatch(pattern, text, re.I)) for text in sample) > len(sample)

    def _converter(self, column: Column) -> Converter:
        hints, everything = self._hints, partial(self._everything_in, column)

        def order() -> str:
            return (
                str(hints.dates)
                if hints.dates in dates.ORDERS
                else ambiguity.date_order(everything())
            )

        def short_clock() -> str:
            heading = f"{hints.dates} {column.name} {column.unit}"
            return ambiguity.short_clock_style(heading, everything())

        def mark() -> str:
            sample = self._sample(column.cell)
            return hints.decimal or ambiguity.decimal_mark(self._shape, sample, everything())

        if column.kind == "date" and not column.style:
            return dates.Dates(order, short_clock).convert
        numbers = Numbers(mark)
        if column.kind != "text":
            self._numbers[column.cell] = numbers
        if style := column.style:
            return lambda texts: dates.from_numbers(numbers.convert(texts), style)
        return numbers.convert

    def _everything_in(self, column: Column) -> Iterator[str]:
        for batch in cut(self._source, self._shape, lambda: {column.cell: TEXT}):
            yield from batch.columns[column.cell]

    @contextmanager
    def _naming_the_file(self, lines: Sequence[int] = ()) -> Iterator[None]:
        try:
            yield
        except BadCell as error:
            raise InputError(f"{self.name}, line {lines[error.index]}: {error}") from None
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None


def _texts(batch: Cells, column: Column) -> Sequence[str]:
    texts: Sequence[str] = batch.columns[column.cell]
    if column.clock_cell is None:
        return texts
    pairs = zip(texts, batch.columns[column.clock_cell], strict=True)
    return [
        f"{day.strip()} {clock.strip()}" if day.strip() and clock.strip() else ""
        for day, clock in pairs
    ]
