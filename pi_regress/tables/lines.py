"""Cutting lines into cells, so that a stray quote costs no more than its own cell."""

import csv
import re
from collections.abc import Iterator, Sequence

from pi_regress.errors import InputError
from pi_regress.tables.cells import CLOCK, DAY, is_date, is_missing, is_value
from pi_regress.tables.limits import CELL_TOO_LONG, MOST_COLUMNS, refuse_oversize

SPACES, SPACES_BUT_IN_DATES = " ", " date"
SPACED_CELL = {
    SPACES: re.compile(r'"([^"]*)"|(\S+)'),
    SPACES_BUT_IN_DATES: re.compile(rf'"([^"]*)"|((?:{DAY}) {CLOCK}\S*(?: [AP]M)?|\S+)', re.I),
}
MOST_LINES_IN_A_CELL = 100
_STRAY_QUOTE = "\N{RIGHT DOUBLE QUOTATION MARK}"


def cells_of(line: str, delimiter: str) -> list[str]:
    """A quote that the line leaves open is mere text. A cell that is too long raises csv.Error."""
    return _cut(line, delimiter)[0]


def rows_of(
    lines: Sequence[str], first: int, delimiter: str, model: Sequence[str]
) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of its last line. `model` is a typical row."""
    index = 0
    while index < len(lines):
        line, count = lines[index], 1
        try:
            row, is_open = _cut(line, delimiter)
        except csv.Error:
            raise InputError(f"line {first + index}: {CELL_TOO_LONG}") from None
        if is_open:
            following = lines[index : index + MOST_LINES_IN_A_CELL]
            row, count = _spanning_row(following, delimiter, model) or (row, 1)
        if len(line) >= MOST_COLUMNS:
            refuse_oversize(row, f"line {first + index}")
        index += count
        yield first + index - 1, row


def resembles(row: Sequence[str], model: Sequence[str]) -> bool:
    """Whether it has dates and numbers where `model` does, as far as both go."""
    pairs = [(a, b) for a, b in zip(row, model, strict=False) if is_value(b) and not is_missing(a)]
    return bool(pairs) and all(is_value(a) and is_date(a) == is_date(b) for a, b in pairs)


def _cut(line: str, delimiter: str) -> tuple[list[str], bool]:
    """The cells, and whether a quote was left open."""
    if pattern := SPACED_CELL.get(delimiter):
        return [quoted or bare for quoted, bare in pattern.findall(line)], False
    if '"' not in line:
        return line.split(delimiter), False
    *row, last = next(csv.reader([f"{line}\n"], delimiter=delimiter, skipinitialspace=True))
    if last.endswith("\n"):
        return row + f"{_STRAY_QUOTE}{last[:-1]}".split(delimiter), True
    return [*row, last], False


def _spanning_row(
    lines: Sequence[str], delimiter: str, model: Sequence[str]
) -> tuple[list[str], int] | None:
    """A row with line breaks in a quoted cell, and its lines, unless those are rows themselves."""
    ended = (f"{line}\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        row = next(reader)
        alone = [cells_of(line, delimiter) for line in lines[: reader.line_num]]
    except csv.Error:
        return None
    rows = sum(len(cells) >= len(model) and resembles(cells, model) for cells in alone)
    return (row, reader.line_num) if rows < 2 else None
