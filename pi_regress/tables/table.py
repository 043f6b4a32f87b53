"""A table's columns by name, and their values in batches."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from pi_regress.errors import InputError, unknown
from pi_regress.tables import cells as looks
from pi_regress.tables import dates
from pi_regress.tables.cells import BadCell, Floats, Numbers
from pi_regress.tables.rows import FLOAT, TEXT, Cells, cut
from pi_regress.tables.shape import discover, key, name_and_unit
from pi_regress.tables.source import Source

Kind = Literal["number", "date", "text"]
Converter = Callable[[Sequence[str]], Floats]
TIME_NAME = re.compile(r"(t|ts|zeit|utc|day|when|.*(time|date|datum|stamp|epoch|unix).*)")


class Hints(NamedTuple):
    """What a user has said about a file, which overrides what it looks like."""

    delimiter: str | None = None
    decimal: str | None = None
    dates: str | None = None
    encoding: str | None = None


class Column(NamedTuple):
    cell: int
    name: str
    unit: str
    kind: Kind
    style: str | None = None
    """How plain numbers stand for dates."""
    clock_cell: int | None = None
    """Where the time of day is, if apart from the date."""


class Table:
    def __init__(self, name: str, hints: Hints, wanted: Sequence[str] = ()) -> None:
        self._source, self._hints = Source(name, hints.encoding), hints
        self.name = self._source.name
        try:
            self._shape = discover(next(self._source.chunks(), ""), wanted, hints.delimiter)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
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
        return column.unit or (
            self._numbers[column.cell].unit if column.cell in self._numbers else ""
        )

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
                try:
                    values[:, index] = (
                        encode(index, texts) if encode and column.kind == "text" else convert(texts)
                    )
                except BadCell as error:
                    raise InputError(
                        f"{self.name}, line {batch.lines[error.index]}: {error}"
                    ) from None
            yield batch.lines, values

    def _sample(self, cell: int) -> list[str]:
        return [
            looks.tidy(row[cell]) for row in self._shape.rows if not looks.is_missing(row[cell])
        ]

    def _describe(self, cell: int, may_be_date: bool) -> Column:
        shape, sample = self._shape, self._sample(cell)
        name, unit = name_and_unit(shape.header[cell]) if shape.header else ("", "")
        unit = unit or (shape.units[cell] if shape.units else "")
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
        style = self._numeric_date_style(name, sample) if may_be_date else None
        return column._replace(kind="date", style=style) if style else column

    def _all_match(self, cell: int, pattern: str) -> bool:
        sample = self._sample(cell) if cell in self._indexes else []
        return 2 * sum(bool(re.fullmatch(pattern, text, re.I)) for text in sample) > len(sample)

    def _numeric_date_style(self, name: str, sample: Sequence[str]) -> str | None:
        """Plain numbers are dates only if they are in the range of dates and named like them."""
        said = self._hints.dates
        numbers = [
            float(text.replace(",", "."))
            for text in sample
            if re.fullmatch(r"\d+([.,]\d+)?([eE]\+?\d+)?", text)
        ]
        style = dates.numeric_style(numbers) if numbers and said != "none" else None
        if said in dates.NUMERIC_STYLES:
            return said if style or TIME_NAME.fullmatch(key(name)) else None
        if not (TIME_NAME.fullmatch(key(name)) if name else numbers == sorted(numbers)):
            return None
        if style == "excel" and "date" not in key(name):
            if name and any(number % 1 for number in numbers):
                problem = f"{sample[0]} in {name!r} may be a spreadsheet's date or a plain number"
                raise InputError(f"{self.name}: {problem}; say --dates excel or --dates none")
            return None
        return style

    def _converter(self, column: Column) -> Converter:
        if column.kind == "date" and not column.style:
            return dates.Dates(lambda: self._date_order(column)).convert
        numbers = Numbers(lambda: self._decimal_mark(column))
        if column.kind != "text":
            self._numbers[column.cell] = numbers
        if style := column.style:
            return lambda texts: dates.from_numbers(numbers.convert(texts), style)
        return numbers.convert

    def _everything_in(self, column: Column) -> Iterator[str]:
        for batch in cut(self._source, self._shape, lambda: {column.cell: TEXT}):
            yield from batch.columns[column.cell]

    def _date_order(self, column: Column) -> str:
        if self._hints.dates in dates.ORDERS:
            return str(self._hints.dates)
        example, proven = "", dict[str, str]()
        for order, text in dates.order_evidence(self._everything_in(column)):
            example = example or text
            if order:
                proven.setdefault(order, text)
            if len(proven) > 1:
                raise InputError(
                    f"{self.name}: {' and '.join(proven.values())} are not in the same order"
                )
        if proven:
            return next(iter(proven))
        problem = f"{example!r} could have its day or its month first, and no other row tells"
        raise InputError(f"{self.name}: {problem}; say --dates day-first or --dates month-first")

    def _decimal_mark(self, column: Column) -> str:
        if self._hints.decimal:
            return self._hints.decimal
        head = list(looks.decimal_marks(text for row in self._shape.rows for text in row))
        own = list(looks.decimal_marks(self._sample(column.cell)))
        if sure := [mark for mark, is_sure, _ in own if is_sure]:
            return max(sure, key=sure.count)
        if own and self._shape.delimiter != ";" and {mark for mark, _, _ in head} == {"."}:
            return "."
        example = ""
        for mark, is_sure, text in looks.decimal_marks(self._everything_in(column)):
            example = example or text
            if is_sure or (mark == "." and self._shape.delimiter == ","):
                return mark
        if len(others := {mark for mark, is_sure, _ in head if is_sure}) == 1 or not example:
            return others.pop() if others else "."
        problem = f"{example!r} in {column.name!r} could be a fraction or thousands"
        raise InputError(f"{self.name}: {problem}; say --decimal comma or --decimal point")


def _texts(batch: Cells, column: Column) -> Sequence[str]:
    texts: Sequence[str] = batch.columns[column.cell]
    if column.clock_cell is None:
        return texts
    pairs = zip(texts, batch.columns[column.clock_cell], strict=True)
    return [
        f"{day.strip()} {clock.strip()}" if day.strip() and clock.strip() else ""
        for day, clock in pairs
    ]
