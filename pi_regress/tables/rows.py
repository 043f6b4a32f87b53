"""Cutting a table's text into columns of cells."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pi_regress.errors import InputError
from pi_regress.tables.shape import SPACES, SPACES_BUT_IN_DATES, Shape, key, split
from pi_regress.tables.source import Source

_SUMMARIES = frozenset(("total", "totals", "grandtotal", "sum", "mean", "average", "avg"))


FLOAT, TEXT, UNWANTED = "f8", "O", "U1"


class Cells(NamedTuple):
    """A batch of rows, as their line numbers and their columns."""

    lines: Sequence[int]
    columns: Sequence[Any]
    """Text, or floats. A row that is torn or misshapen is all blanks, so it counts as skipped."""


def cut(
    source: Source,
    shape: Shape,
    kinds: Callable[[], Mapping[int, str]],
    *,
    with_progress: bool = False,
) -> Iterator[Cells]:
    """`kinds` says which cells are wanted, and which of them may come as floats straight away."""
    chunks, line, carried = source.chunks(with_progress=with_progress), shape.first_line + 1, ""
    text = next(chunks, "").split("\n", shape.first_line)[-1]
    while text:
        following = next(chunks, "")
        text, carried = carried + text, ""
        if following and '"' in text and text.count('"') % 2 and len(text) < 4 * len(following):
            carried = text  # it ends inside a quoted cell
        else:
            try:
                is_plain = following or not _has_odd_ending(text, shape)
                cells = is_plain and _cut_plain(text, line, shape, kinds())
                yield cells or _cut_carefully(text, line, shape)
            except (csv.Error, ValueError) as error:
                raise InputError(f"{source.name}, from line {line}: {error}") from None
            line += len(cells.lines) if cells else text.count("\n")
        text = following


def _has_odd_ending(text: str, shape: Shape) -> bool:
    last_lines = text.rsplit("\n", 4)[1:]
    return not text.endswith("\n") or any(
        _is_summary(row) for _, row in split(last_lines, shape.delimiter)
    )


def _is_summary(row: Sequence[str]) -> bool:
    return any(key(cell).rstrip(":") in _SUMMARIES for cell in row[:2])


def _cut_plain(text: str, line: int, shape: Shape, kinds: Mapping[int, str]) -> Cells | None:
    """Many times faster, for text in which every line is simply a row."""
    if "\0" in text or "#" in text or text.isspace() or shape.delimiter == SPACES_BUT_IN_DATES:
        return None
    lines, delimiter = text.split("\n"), None if shape.delimiter == SPACES else shape.delimiter
    del lines[-1]

    def load(kinds: Mapping[int, str]) -> Cells | None:
        fields = [(str(cell), kinds.get(cell, UNWANTED)) for cell in range(shape.width)]
        try:
            table = np.loadtxt(
                lines, fields, comments=None, delimiter=delimiter, quotechar='"', ndmin=1
            )
        except ValueError:
            return None
        columns = [table[name].tolist() if kind == TEXT else table[name] for name, kind in fields]
        return Cells(range(line, line + len(lines)), columns) if len(table) == len(lines) else None

    if FLOAT in kinds.values() and (cells := load(kinds)):
        return cells
    # With no number to fail on, a repeated header or an empty row would pass for a row.
    suspects = (next(filter(None, shape.header), "\0"), f"\n{shape.delimiter}", ' "', "--")
    return (
        None
        if any(suspect in f"\n{text}" for suspect in suspects)
        else load(dict.fromkeys(kinds, TEXT))
    )


def _cut_carefully(text: str, line: int, shape: Shape) -> Cells:
    width, names = shape.width, [name for name in shape.header if name]
    blank, known = [""] * width, set(names)
    lines: list[int] = []
    rows: list[Sequence[str]] = []
    # What a power cut leaves as NULs ends a torn row, and a fresh row may follow at once.
    torn = "\N{OBJECT REPLACEMENT CHARACTER}"
    for count, row in split(io.StringIO(re.sub("\0+", torn, text)), shape.delimiter):
        joined = "".join(row)
        if not joined.strip(f" \t\n-=_`{torn}") or joined[0] == "#":
            continue
        if known and known.issuperset(filled := [cell.strip() for cell in row if cell.strip()]):
            if filled != names and len(filled) == len(names):
                raise ValueError(f"line {line + count - 1} repeats the header in another order")
            continue
        is_whole = len(row) >= width and not "".join(row[width:]).strip() and torn not in joined
        lines.append(line + count - 1)
        rows.append(row[:width] if is_whole else blank)
    for back in range(1, min(4, len(rows))):
        if _is_summary(rows[-back]) and not _is_summary(rows[0]):
            rows[-back] = blank
    if rows and not text.endswith("\n") and _looks_cut_short([row[-1] for row in rows[-30:]]):
        rows[-1] = blank
    return Cells(lines, list(zip(*rows, strict=True)) or [()] * width)


def _looks_cut_short(cells: Sequence[str]) -> bool:
    """Many whole files lack a last newline, so it takes a broken pattern to show a torn row."""
    *earlier, last = (re.sub(r"\d", "0", cell.strip().lstrip("-")) for cell in cells)
    earlier = list(filter(None, earlier))
    if len(earlier) < 5 or not all(re.fullmatch(r"0+([.,]0+)?", pattern) for pattern in earlier):
        return False
    wholes, fractions = zip(*(re.split("[.,]|$", pattern)[:2] for pattern in earlier), strict=True)
    whole, fraction = re.split("[.,]|$", last)[:2]
    if len(set(fractions)) == 1 and fractions[0]:
        return len(fraction) < len(fractions[0])
    return not fraction and (
        last != whole or (len(set(wholes)) == 1 and len(whole) < len(wholes[0]))
    )
