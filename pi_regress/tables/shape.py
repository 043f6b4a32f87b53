"""Working out, from a table's first lines, what separates its cells and where its rows begin."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pi_regress.errors import InputError
from pi_regress.tables.cells import CLOCK, DAY, is_missing, is_value, tidy

HEAD_LINES = 150
SPACES, SPACES_BUT_IN_DATES = " ", " date"
DELIMITERS = ("\t", ";", ",", "|", SPACES, SPACES_BUT_IN_DATES)
_SPACED_CELL = {
    SPACES: re.compile(r'"([^"]*)"|(\S+)'),
    SPACES_BUT_IN_DATES: re.compile(rf'"([^"]*)"|((?:{DAY}) {CLOCK}\S*(?: [AP]M)?|\S+)', re.I),
}
_UNIT_IN_NAME = re.compile(r"(.+?)\s*[(\[]([^()\[\]]*)[)\]]")


class Shape(NamedTuple):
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


def split(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of lines read so far. A quoted cell may span lines."""
    if pattern := _SPACED_CELL.get(delimiter):
        for count, line in enumerate(lines, 1):
            yield count, [quoted or bare for quoted, bare in pattern.findall(line)]
    else:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        for row in reader:
            yield reader.line_num, row


def name_and_unit(heading: str) -> tuple[str, str]:
    match = _UNIT_IN_NAME.fullmatch(heading.strip().replace("（", "(").replace("）", ")"))
    return (match[1], match[2]) if match else (heading.strip(), "")


def key(name: str) -> str:
    """Names match whatever their case, spaces and underscores."""
    return re.sub(r"[\s_-]", "", tidy(name).casefold())


def discover(text: str, wanted: Collection[str], delimiter: str | None) -> Shape:
    """`wanted` are column names that the header is likely to hold."""
    lines = text.replace("\0", "").split("\n")[:HEAD_LINES]
    trials = (_Trial(lines, each, wanted) for each in ([delimiter] if delimiter else DELIMITERS))
    best = max(trials, key=lambda trial: trial.score)
    if not best.rows:
        raise InputError("it holds no rows with two or more columns of numbers or dates")
    return best.shape()


class _Trial:
    def __init__(self, lines: Sequence[str], delimiter: str, wanted: Collection[str]) -> None:
        self._delimiter, self._wanted = (
            delimiter,
            {key(name) for name in wanted if not name.isdecimal()},
        )
        # Line by line, so that a stray quote in a title cannot swallow the table.
        cells = [next(split([line.lstrip("#")], delimiter))[1] for line in lines]
        is_comment = [line.startswith("#") for line in lines]
        candidates = [
            (number, row)
            for number, row in enumerate(cells)
            if len(row) > 1
            and any(map(is_value, row))
            and not (is_comment[number] or self._names(row))
        ]
        widths = Counter(len(row) for _, row in candidates)
        self._width = max(widths, key=lambda width: (widths[width], width), default=0)
        numbered = self._from_first_typical(
            [item for item in candidates if len(item[1]) == self._width]
        )
        self.rows = [row for _, row in numbered]
        self.score = 0.0
        self._header: Sequence[str] = ()
        self._units: Sequence[str] = ()
        if numbered:
            self._first_line = numbered[0][0]
            self._find_header(cells[: self._first_line])
            filled = [cell for row in self.rows for cell in row if not is_missing(cell)]
            share = sum(map(is_value, filled)) / len(filled)
            nonblank = sum(bool(line.strip()) for line in lines[self._first_line :])
            fits = len(self._header) in (self._width, self._width - 1)
            self.score = share + len(self.rows) / nonblank + 0.3 * fits + self._names(self._header)
            self.score += 0.1 * (len(self._header) == self._width)

    def shape(self) -> Shape:
        header, has_row_names = [cell.strip() for cell in self._header], False
        if header and len(header) < self._width:
            if not any(cell.strip() for row in self.rows for cell in row[len(header) :]):
                header += [""] * (self._width - len(header))
            elif len(header) == self._width - 1 and _are_row_names([row[0] for row in self.rows]):
                header, has_row_names = ["", *header], True
            else:
                problem = (
                    f"its header has {len(header)} names, but its rows have {self._width} cells"
                )
                raise InputError(
                    f"{problem}; a decimal comma needs quotes, or semicolons between cells"
                )
        units = (
            [cell.strip(" ()[]") for cell in self._units] if len(self._units) == self._width else []
        )
        return Shape(
            self._delimiter,
            self._first_line,
            header[: self._width],
            units,
            self.rows,
            has_row_names,
        )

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
                following = rows[index + 1 : index + 2]
                if (
                    len(list(filter(str.strip, row))) > 1
                    or not following
                    or following[0][0] == rows[index][0] + 1
                ):
                    return rows[index:]
        return []

    def _find_header(self, above: list[list[str]]) -> None:
        def merit(index: int) -> tuple[float, int, bool, int]:
            row = above[index]
            filled = sum(bool(cell.strip(" -=")) for cell in row)
            is_units = all(re.fullmatch(r"[(\[].*|.{0,4}", cell.strip()) for cell in row)
            return self._names(row), min(filled, self._width), not is_units, index

        least = max(2, self._width // 2 if self._delimiter in _SPACED_CELL else 2)
        plausible = [i for i, row in enumerate(above) if len(row) >= least and merit(i)[1] >= 2]
        plausible = [
            i for i in plausible if self._names(above[i]) or abs(len(above[i]) - self._width) <= 2
        ]
        if plausible:
            # All that follows the header and its units is rows, even if the first are broken.
            index = max(plausible, key=merit)
            self._header, self._first_line = above[index], index + 1
            if above[index + 1 :] and not any(map(is_value, above[index + 1])):
                self._units, self._first_line = above[index + 1], index + 2


def _are_row_names(cells: Sequence[str]) -> bool:
    if all(cell.isdecimal() for cell in cells):
        steps = [int(after) - int(before) for before, after in pairwise(cells)]
        return all(step > 0 for step in steps) and 2 * steps.count(1) >= len(steps)
    return len(set(cells)) == len(cells) and not any(map(is_value, cells))
