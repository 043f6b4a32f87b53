"""Cutting a table's text into columns of cells."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pi_regress.errors import InputError
from pi_regress.tables.limits import has_long_line
from pi_regress.tables.lines import SPACED_CELL, SPACES, SPACES_BUT_IN_DATES, resembles, rows_of
from pi_regress.tables.names import key
from pi_regress.tables.shape import LASTING_ROWS, Shape
from pi_regress.tables.source import Source

Lines = NDArray[np.int64]
FLOAT, TEXT, UNWANTED = "f8", "O", "U1"
_SUMMARIES = frozenset(("total", "totals", "grandtotal", "sum", "mean", "average", "avg"))
_NULS = "\N{OBJECT REPLACEMENT CHARACTER}"


class Cells(NamedTuple):
    """A batch of rows, as their line numbers and their columns."""

    lines: Lines
    columns: Sequence[Any]
    """Text, or floats. Only those that were asked for are sure to be there."""
    as_text: Callable[[Sequence[int]], Sequence[Sequence[str]]]
    """`columns` again, with any that are given as text."""
    broken: Sequence[int] = ()
    """The rows that are torn or misshapen. They are all blanks, so they count as skipped."""


def cut(
    source: Source,
    shape: Shape,
    kinds: Callable[[], Mapping[int, str]],
    *,
    with_progress: bool = False,
) -> Iterator[Cells]:
    """`kinds` says which cells are wanted, and which of them may come as floats straight away."""
    chunks, carried = source.chunks(with_progress=with_progress), ""
    line = shape.first_line + source.first_line_number
    text = next(chunks, "").split("\n", shape.first_line)[-1] or next(chunks, "")
    while text:
        following = next(chunks, "")
        text, carried = carried + text, ""
        if following and '"' in text and text.count('"') % 2 and len(text) < 2 * len(following):
            carried = text  # it may end inside a quoted cell
        else:
            is_plain = following or not _has_odd_ending(text, shape)
            cells = _cut_plain(text, line, shape, kinds()) if is_plain else None
            try:
                yield cells or _cut_carefully(text, line, shape)
            except InputError as error:
                raise InputError(f"{source.name}, {error}") from None
            line += len(cells.lines) if cells else text.count("\n")
        text = following


def _has_odd_ending(text: str, shape: Shape) -> bool:
    last_lines = (line[:200] for line in text.rsplit("\n", 4)[1:])
    return not text.endswith("\n") or any(
        _is_summary(row) for _, row in rows_of(list(last_lines), 0, shape.delimiter, ())
    )


def _is_summary(row: Sequence[str]) -> bool:
    return any(key(cell).rstrip(":") in _SUMMARIES for cell in row[:2])


def _cut_plain(text: str, line: int, shape: Shape, kinds: Mapping[int, str]) -> Cells | None:
    """Many times faster, for text in which every line is simply a row."""
    if "\0" in text or "#" in text or text.isspace() or shape.delimiter == SPACES_BUT_IN_DATES:
        return None
    if has_long_line(text):
        return None
    columns = _load(text, shape, kinds) if FLOAT in kinds.values() else None
    if not columns:
        # With no number to fail on, a repeated header or an empty row would pass for a row.
        suspects = (next(filter(None, shape.header), "\0"), f"\n{shape.delimiter}", ' "', "--")
        if any(suspect in f"\n{text}" for suspect in suspects):
            return None
        columns = _load(text, shape, dict.fromkeys(kinds, TEXT))
    if not columns:
        return None
    return Cells(np.arange(line, line + len(columns[0])), columns, partial(_as_text, text, shape))


def _load(text: str, shape: Shape, kinds: Mapping[int, str]) -> list[Any]:
    """The columns, or nothing if a line is not simply a row."""
    lines, delimiter = text.split("\n"), None if shape.delimiter == SPACES else shape.delimiter
    del lines[-1]
    fields = [(str(cell), kinds.get(cell, UNWANTED)) for cell in range(shape.width)]
    try:
        table = np.loadtxt(
            lines, fields, comments=None, delimiter=delimiter, quotechar='"', ndmin=1
        )
    except ValueError:
        return []
    columns = [table[name].tolist() if kind == TEXT else table[name] for name, kind in fields]
    return columns if len(table) == len(lines) else []


def _as_text(text: str, shape: Shape, cells: Sequence[int]) -> list[Any]:
    return _load(text, shape, dict.fromkeys(cells, TEXT))


def _cut_carefully(text: str, line: int, shape: Shape) -> Cells:
    width, blank = shape.width, [""] * shape.width
    lines: list[int] = []
    rows: list[Sequence[str]] = []
    for _, alike in groupby(_data_rows(text, line, shape), lambda numbered: len(numbered[1])):
        run = list(alike)
        for number, row in run:
            lines.append(number)
            if len(row) != width:
                is_whole = len(row) > width and not "".join(row[width:]).strip()
                is_whole = is_whole or (len(run) >= LASTING_ROWS and _may_differ(row, shape))
                row = (row + blank)[:width] if is_whole else blank
            rows.append(row)
    for back in range(1, min(4, len(rows))):
        if _is_summary(rows[-back]) and not _is_summary(rows[0]):
            rows[-back] = blank
    columns = list(zip(*rows, strict=True)) or [()] * width
    broken = [index for index, row in enumerate(rows) if row is blank]
    return Cells(np.array(lines, np.int64), columns, lambda _: columns, broken)


def _data_rows(text: str, line: int, shape: Shape) -> Iterator[tuple[int, list[str]]]:
    """Without comments, rules, empty rows and repeated headers."""
    names = [name for name in shape.header if name]
    known, lines = set(names), re.sub("\0+", _NULS, text).split("\n")
    for number, row in rows_of(lines, line, shape.delimiter, shape.rows[0]):
        joined = "".join(row)
        if not joined.strip(f" \t\n-=_`{_NULS}") or joined.lstrip(" ")[0] == "#":
            continue
        if known and not known.isdisjoint(filled := [c.strip() for c in row if c.strip()]):
            if known.issubset(filled) and filled[: len(names)] != names:
                raise InputError(f"line {number} repeats the header in another order")
            if known.issuperset(filled) or known.issubset(filled):
                continue
        if _NULS in joined:
            # A power cut leaves NULs. They cut a cell short, and another row's cells may follow.
            whole = next(index for index, cell in enumerate(row) if _NULS in cell)
            row = row[:whole] + [""] * shape.width if len(row) <= shape.width else [""]
        yield number, row


def _may_differ(row: Sequence[str], shape: Shape) -> bool:
    """Whether columns may have come or gone at the row's end, leaving the others in place."""
    if shape.delimiter in SPACED_CELL:  # any cell could be the missing one
        return False
    may_be_decimal_commas = shape.delimiter == "," and not any(
        re.fullmatch(r"-?\d*\.\d+", cell.strip()) for cell in row
    )
    is_split = may_be_decimal_commas and re.search(r"(^|,)-?\d+,\d+(,|$)", ",".join(row))
    return resembles(row, shape.rows[0]) and not is_split
