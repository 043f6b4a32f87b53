"""Working out, from a table's first lines, what separates its cells and where its rows begin."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import takewhile
from typing import NamedTuple

from pi_regress.errors import InputError
from pi_regress.tables.cells import is_date, is_missing, is_value, printable
from pi_regress.tables.limits import HEAD_LINES, MOST_COLUMNS, refuse_oversize
from pi_regress.tables.lines import SPACED_CELL, SPACES, SPACES_BUT_IN_DATES, cells_of, resembles
from pi_regress.tables.names import key, name_and_unit

DELIMITERS = ("\t", ";", ",", "|", SPACES, SPACES_BUT_IN_DATES)
LASTING_ROWS = 3
"""So many rows of another width, one after another, are a change of columns and not damage."""


class Shape(NamedTuple):
    """A table's layout: its delimiter, its header and where its rows begin."""

    delimiter: str
    first_line: int
    """Of the rows, counted from 0."""
    header: Sequence[str]
    """A name for each cell of a row, or nothing. R's row names are under an empty one."""
    units: Sequence[str]
    rows: Sequence[Sequence[str]]
    """The first few."""
    has_row_names: bool = False

    @property
    def width(self) -> int:
        return len(self.rows[0])


def discover(text: str, wanted: Collection[str], delimiter: str | None) -> Shape:
    """`wanted` are column names that the header is likely to hold."""
    lines = text.replace("\0", "").split("\n", HEAD_LINES)[:HEAD_LINES]
    for number, line in enumerate(lines, 1):
        if len(line) >= MOST_COLUMNS:
            likeliest = delimiter or max(DELIMITERS[:4], key=line.count)
            cells = line.split(likeliest) if likeliest.strip(" ") and likeliest in line else None
            refuse_oversize(cells or line.split(), f"line {number}")
    trials = [_Trial(lines, each, wanted) for each in ([delimiter] if delimiter else DELIMITERS)]
    if any(trial.is_header_alone for trial in trials):
        raise InputError("it has a header and no rows")
    best = max(trials, key=lambda trial: trial.score)
    if not best.rows:
        raise InputError("it holds no rows with two or more columns of numbers or dates")
    return best.shape()


class _Trial:
    """The first lines cut at one delimiter, with a score for how much like a table they look."""

    def __init__(self, lines: Sequence[str], delimiter: str, wanted: Collection[str]) -> None:
        self._lines, self._delimiter = lines, delimiter
        # Line by line, so that a stray quote in a title cannot swallow the table.
        cells = [self._cells(line) for line in lines]
        self._wanted = {key(name) for name in wanted if not name.isdecimal()}
        # A word that stands in several rows is a value there, and does not mark a header.
        with_values = {tuple(row) for row in cells if any(map(is_value, row))}
        counts = Counter(word for row in with_values for word in self._wanted & set(map(key, row)))
        self._wanted -= {word for word, count in counts.items() if count > 1}
        candidates = [(n, row) for n, row in enumerate(cells) if self._may_be_row(lines[n], row)]
        widths = Counter(len(row) for _, row in candidates)
        self._width = max(widths, key=lambda width: (widths[width], width), default=0)
        numbered = self._from_first_typical([c for c in candidates if len(c[1]) == self._width])
        self.rows = [row for _, row in numbered]
        self.score = 0.0
        self._header: Sequence[str] = ()
        self._units: Sequence[str] = ()
        filled_lines = [row for row in cells if "".join(row).strip()]
        last = filled_lines[-1] if filled_lines and not with_values else []
        self.is_header_alone = len(last) > 1 and bool(self._names(last) or len(filled_lines) == 1)
        if numbered:
            others = self._lines_of_other_widths(candidates)
            self._first_row = numbered[0][0]
            while self._first_row - 1 in others:
                self._first_row -= 1
            self._first_line = self._first_row
            self._find_header(
                [
                    self._headings(*each)
                    for each in zip(lines, cells[: self._first_line], strict=False)
                ]
            )
            filled = [cell for row in self.rows for cell in row if not is_missing(cell)]
            values = sum(map(is_value, filled)) / len(filled)
            regular = (len(self.rows) + sum(n >= self._first_row for n in others)) / sum(
                bool(line.strip()) for line in lines[self._first_line :]
            )
            headed = {0: 0.4, 1: 0.3}.get(self._width - len(self._header), 0)
            self.score = values + regular + headed + self._names(self._header)

    def shape(self) -> Shape:
        header, width = [printable(cell).strip() for cell in self._header], self._width
        is_short = 0 < len(header) < width and any(
            "".join(row[len(header) :]).strip() for row in self.rows
        )
        has_row_names = is_short and len(header) == width - 1 and self._has_row_names()
        if (is_short and not has_row_names) or (
            len(header) > width and self._delimiter in SPACED_CELL
        ):
            if self._wanted or self._delimiter == ",":
                cure = "give each column one name" + ", and quote decimal commas" * (
                    self._delimiter == ","
                )
                raise InputError(
                    f"its header has {len(header)} names, but its rows have {width} cells; {cure}"
                )
            header = []
        header = [*[""] * has_row_names, *header, *[""] * width][:width] if header else []
        units = [printable(cell).strip(" ()[]") for cell in self._units]
        units = units if len(units) == width else []
        return Shape(self._delimiter, self._first_line, header, units, self.rows, has_row_names)

    def _cells(self, line: str) -> list[str]:
        try:
            return cells_of(line.lstrip("#"), self._delimiter)
        except csv.Error:  # a cell past its limit, as any wide row has at the wrong delimiter
            return []

    def _lines_of_other_widths(self, candidates: Sequence[tuple[int, list[str]]]) -> set[int]:
        """The rows from before or after a change of columns."""
        model = self.rows[0]
        alike = {n for n, row in candidates if len(row) != len(model) and resembles(row, model)}
        runs = (
            set(range(n, n + LASTING_ROWS)) for n in alike if self._delimiter not in SPACED_CELL
        )
        return {n for run in runs if run <= alike for n in run}

    def _may_be_row(self, line: str, row: Sequence[str]) -> bool:
        is_pandas_header = list(row) == ["", *map(str, range(len(row) - 1))]
        is_other = line.startswith("#") or is_pandas_header or self._names(row)
        return len(row) > 1 and any(map(is_value, row)) and not is_other

    def _headings(self, line: str, cells: list[str]) -> list[str]:
        """Between spaces, a name may be several words: `Temp (C)`, or set off by wider gaps."""
        if self._delimiter not in SPACED_CELL or len(cells) <= self._width:
            return cells
        line = line.lstrip("#").strip()
        ways = (re.split(gap, line) for gap in (r"\s{2,}|\t", r"(?<!\s)\s+(?![\s(\[])"))
        return next((names for names in ways if len(names) == self._width), cells)

    def _has_row_names(self) -> bool:
        """R quotes them, or counts from 1. Unquoted decimal commas must not pass for that."""
        names = [row[0] for row in self.rows]
        if self._lines[self._first_row].startswith('"') or not any(map(is_value, names)):
            return len(set(names)) == len(names)
        may_be_commas = self._delimiter == "," and all(
            re.fullmatch(r"-?\d+", cell) for row in self.rows for cell in row
        )
        return names[:3] == ["1", "2", "3"][: len(names)] and not may_be_commas

    def _names(self, row: Sequence[str]) -> float:
        """The share of the wanted names that a row holds."""
        keys = {key(name) for cell in row for name in (cell, name_and_unit(cell)[0])}
        return len(self._wanted & keys) / max(1, len(self._wanted))

    @staticmethod
    def _from_first_typical(rows: list[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
        """Leave out leading lines like "Interval,10" that have text where rows have values."""
        later = [row for _, row in rows[len(rows) // 2 :]]
        typical = [
            2 * sum(map(is_value, column)) > len(later) for column in zip(*later, strict=True)
        ]
        for index, (_, row) in enumerate(rows):
            cells = [cell for cell, is_typical in zip(row, typical, strict=True) if is_typical]
            if 2 * sum(map(is_value, cells)) > sum(not is_missing(cell) for cell in cells) > 0:
                return rows[index:]
        return []

    def _find_header(self, above: list[list[str]]) -> None:
        def merit(index: int) -> tuple[float, int, bool, bool, int]:
            row = above[index]
            filled = sum(bool(cell.strip(" -=")) for cell in row)
            is_units = all(re.fullmatch(r"[(\[].*|.{0,4}", cell.strip()) for cell in row)
            names_the_dates = any(
                is_date(below) and re.search("time|date", cell, re.I)
                for cell, below in zip(row, self.rows[0], strict=False)
            )
            return self._names(row), min(filled, self._width), names_the_dates, not is_units, index

        least = max(2, self._width // 2 if self._delimiter in SPACED_CELL else 2)
        plausible = [i for i, row in enumerate(above) if len(row) >= least and merit(i)[1] >= 2]
        plausible = [
            i for i in plausible if self._names(above[i]) or abs(len(above[i]) - self._width) <= 2
        ]
        if plausible:
            # All that follows the header and its units is rows, even if the first are broken.
            index = max(plausible, key=merit)
            self._header, self._first_line = above[index], index + 1
            below = list(takewhile(lambda row: not any(map(is_value, row)), above[index + 1 :]))
            if below:
                # Further lines of remarks have nothing to say of the first column.
                remarks = takewhile(lambda row: row and not row[0].strip(), below[1:])
                self._units, self._first_line = below[0], index + 2 + len(list(remarks))
