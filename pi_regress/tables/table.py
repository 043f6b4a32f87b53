"""A table's columns: what each is called, and what it holds."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

from pi_regress.errors import InputError, unknown
from pi_regress.tables import ambiguity
from pi_regress.tables import cells as looks
from pi_regress.tables.names import DATE_PARTS, TIME_NAME, key, name_and_unit, words
from pi_regress.tables.shape import discover
from pi_regress.tables.source import Source
from pi_regress.times import UNIT_NAMES

Kind = Literal["number", "date", "text"]


class Column(NamedTuple):
    """A table's column: where it is, what it is called and what it holds."""

    cell: int
    name: str
    unit: str
    kind: Kind
    style: str | None = None
    """How plain numbers stand for dates."""
    more_cells: tuple[int, ...] = ()
    """Where the rest of a date is: its time of day, or all the parts that follow its year."""

    @property
    def cells(self) -> tuple[int, ...]:
        return (self.cell, *self.more_cells)

    @property
    def is_time(self) -> bool:
        """Whether it holds dates, or numbers under a name like `time` or `seconds`."""
        name = key(self.name)
        is_named = TIME_NAME.fullmatch(name) or name in (*UNIT_NAMES, "millis")
        return self.kind == "date" or (self.kind == "number" and bool(is_named))


class Table:
    """A file of rows and columns, in whichever form it was saved."""

    def __init__(self, source: Source) -> None:
        self.source, self.name, self.hints = source, source.name, source.hints
        head = next(source.chunks(), "")
        with self.naming_the_file():
            self.shape = discover(head, source.wanted, self.hints.delimiter)
        self._indexes = range(self.shape.has_row_names, self.shape.width)

    def find(self, spelling: str) -> int | None:
        """A column's cell, by its name or by its number from 1."""
        header = self.shape.header
        for form in (str, key, lambda name: key(name_and_unit(name)[0])):
            matches = [i for i, name in enumerate(header) if name and form(name) == form(spelling)]
            if len(matches) > 1:
                numbers = " or ".join(str(self._indexes.index(i) + 1) for i in matches)
                raise InputError(f"{self.name} has several {spelling!r}; use a number: {numbers}")
            if matches:
                return matches[0]
        if spelling.isdecimal() and len(spelling) < 9 and 1 <= int(spelling) <= len(self._indexes):
            return self._indexes[int(spelling) - 1]
        return None

    def column(self, spelling: str, *, may_be_date: bool = True) -> Column:
        if (cell := self.find(spelling)) is not None:
            return self._describe(cell, may_be_date)
        for cell in self._indexes:
            if not spelling.isdecimal() and key(spelling) in map(key, self.sample(cell)):
                holder = self.spelling(cell)
                problem = f"unknown column {spelling!r}; that is a value in column {holder}"
                raise InputError(f"{self.name}: {problem}, so try --where {holder}={spelling}")
        if self.shape.header and not spelling.isdecimal():
            names = [name[:60] for name in self.shape.header if name]
            raise InputError(f"{self.name}: {unknown('column', spelling, names)[:1000]}")
        header = "" if self.shape.header else "no header, and "
        raise InputError(
            f"{self.name} has {header}columns 1 to {len(self._indexes)}; {spelling!r} is not one"
        )

    def columns(self, *, may_be_date: bool = True) -> list[Column]:
        return [self._describe(cell, may_be_date) for cell in self._indexes]

    def spelling(self, cell: int) -> str:
        """What a user would type for a column: its name or, if that will not do, its number."""
        name = self.shape.header[cell] if self.shape.header else ""
        is_usable = re.fullmatch(r"[\w.-]{1,60}", name) and self.shape.header.count(name) == 1
        return name if is_usable else str(self._indexes.index(cell) + 1)

    def time_column(self) -> Column | None:
        """The first column of dates that moves, or else one of numbers named like a time."""
        columns = self.with_date_joined(self.columns())
        times = [column for column in columns if column.is_time]

        def rank(column: Column) -> tuple[bool, bool]:
            moves = any(len(set(self.sample(cell))) > 1 for cell in column.cells)
            return moves, column.kind == "date"

        return max(times, key=rank, default=None)

    @staticmethod
    def with_date_joined(columns: Sequence[Column]) -> list[Column]:
        """With a year, a month, a day and any finer parts among them made into one date."""
        parts: list[Column] = []
        for pattern in DATE_PARTS:
            named = (c for c in columns if re.fullmatch(f"({pattern})s?", "".join(words(c.name))))
            if not (part := next(named, None)):
                break
            parts.append(part)
        if len(parts) < 3 or any(part.kind != "number" for part in parts):
            return list(columns)
        date = Column(parts[0].cell, "date", "", "date", None, tuple(p.cell for p in parts[1:]))
        return [date if c is parts[0] else c for c in columns if c not in parts[1:]]

    def sample(self, cell: int) -> list[str]:
        """A column's first cells that have a value."""
        return [looks.tidy(row[cell]) for row in self.shape.rows if not looks.is_missing(row[cell])]

    @contextmanager
    def naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None

    def _describe(self, cell: int, may_be_date: bool) -> Column:
        shape, sample = self.shape, self.sample(cell)
        name, unit = name_and_unit(shape.header[cell]) if shape.header else ("", "")
        unit = unit or (shape.units[cell] if shape.units else "")
        unit = "" if ": " in unit or unit == "-" else unit  # a remark, or a mark for none
        column = Column(cell, name or f"column {self._indexes.index(cell) + 1}", unit, "number")
        if 2 * sum(map(looks.is_date, sample)) > len(sample):
            for day, clock in ((cell, cell + 1), (cell - 1, cell)):
                if self._all_match(day, looks.DAY + r"(?:,? \d{4})?") and self._all_match(
                    clock, looks.CLOCK + ".*"
                ):
                    column = column._replace(cell=day, more_cells=(clock,))
            return column._replace(kind="date")
        if 2 * sum(map(looks.is_value, sample)) < len(sample):
            return column._replace(kind="text")
        with self.naming_the_file():
            said = self.hints.dates
            style = ambiguity.numeric_date_style(name, sample, said) if may_be_date else None
        return column._replace(kind="date", style=style) if style else column

    def _all_match(self, cell: int, pattern: str) -> bool:
        sample = self.sample(cell) if cell in self._indexes else []
        return 2 * sum(bool(re.fullmatch(pattern, text, re.I)) for text in sample) > len(sample)
