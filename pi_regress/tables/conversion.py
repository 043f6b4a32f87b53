"""Rewriting workbooks, JSON lines and lines of `name: value` as CSV, one line for each row."""

import csv
import json
import os
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import timedelta
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO, Any

from pi_regress.errors import InputError, unknown
from pi_regress.tables.cells import is_value, printable
from pi_regress.tables.limits import HEAD_LINES, refuse_oversize
from pi_regress.tables.names import key, name_and_unit

Record = Sequence[tuple[str, Any]] | None
"""A line's names and values. None stands for a broken line."""

_WORD = r"[^\W\d][\w.]{0,39}"
_UNIT = r"(?: ?[(\[][^()\[\]]{1,12}[)\]])?"
# A name of several words needs punctuation before it, or it would take in the last one's unit.
_LABEL = re.compile(
    rf"(?:(?:^|(?<=[,;|\t>])) ?({_WORD}(?: {_WORD}){{0,3}}(?: \d(?=: ))?{_UNIT})"
    rf"|(?<= )({_WORD}{_UNIT})) ?[:=]"
)


def scratch_folder() -> str | None:
    """Where large temporary files go, since /tmp is memory on a Pi."""
    return "/var/tmp" if "TMPDIR" not in os.environ and os.access("/var/tmp", os.W_OK) else None


def record_parser(name: str, head: str, wanted: Collection[str]) -> Callable[[str], Record] | None:
    """How to read a text whose lines name their own values, if this is one."""
    lines = [line[:2000] for line in head.split("\n", HEAD_LINES)[:HEAD_LINES] if line.strip()]
    if 2 * sum(bool(re.match(r'\s*\{\s*".*":', line)) for line in lines) > len(lines):
        return _json_record
    if re.match(r"\s*(\[\s*\{|\{\n)", head):
        raise InputError(f"{name} is JSON, but not one object on each line; try `jq -c '.[]'`")
    # The later lines, since a table's titles may look the same.
    records = [_labelled_record(line) or () for line in lines[len(lines) // 2 :] if line[0] != "#"]
    keys = {key(name_and_unit(each)[0]) for each in wanted}
    naming = sum(any(key(name_and_unit(n)[0]) in keys for n, _ in each) for each in records)
    return _labelled_record if naming and 2 * sum(map(bool, records)) > len(records) else None


def from_records(name: str, records: Iterable[Record]) -> IO[str]:
    """With a header of all the names, in the order in which they were met."""
    header: dict[str, None] = {}

    def rows() -> Iterator[Sequence[Any]]:
        for line, record in enumerate(records, 1):
            values = dict(record or ())
            if record and len(values) < len(record):
                raise InputError(f"{name}, line {line}: two values have the same name")
            header.update(dict.fromkeys(values))
            yield ["?"] if record is None else [values.get(column) for column in header]

    return _as_csv(name, rows(), header)


def from_workbook(name: str, stream: IO[bytes], wanted: str | None) -> IO[str]:
    """The sheet that is `wanted`, or else the only one with numbers."""
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it drops
            book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
            sheets: dict[str, Any] = {printable(sheet.title): sheet for sheet in book.worksheets}
            for sheet in sheets.values():
                sheet.reset_dimensions()  # some programs state them wrongly
            return _as_csv(name, sheets[_sheet_title(name, sheets, wanted)].values)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever zipfile and the XML parser raise
        problem = f"{name} cannot be read as an .xlsx workbook ({printable(str(error))[:80]})"
        raise InputError(f"{problem}; save the sheet as CSV") from None


def _sheet_title(name: str, sheets: dict[str, Any], wanted: str | None) -> str:
    def has_numbers(title: str) -> bool:
        rows = sheets[title].iter_rows(max_row=HEAD_LINES, values_only=True)
        return sum(sum(is_value(_text(cell)) for cell in row) > 1 for row in rows) > 1

    if wanted:
        titles = [title for title in sheets if title.casefold() == wanted.casefold()]
        if not titles:
            raise InputError(f"{name}: {unknown('sheet', wanted, sheets)}")
    elif len(titles := list(filter(has_numbers, sheets))) > 1:
        raise InputError(f"{name} has the sheets {', '.join(titles)}; choose one with --sheet")
    return (titles or list(sheets))[0]


def _json_record(line: str) -> Record:
    try:
        record = json.loads(line.strip().strip("[],") or "{}", parse_float=str, parse_int=str)
    except (ValueError, RecursionError):
        return None
    return list(record.items()) if isinstance(record, dict) else None


def _labelled_record(line: str) -> Record:
    """Whatever comes before the first name, such as a time, is a column too."""
    start, *parts = _LABEL.split(line)
    if line.startswith("#") or not parts:
        return None if line.strip() and not line.startswith("#") else ()
    names = (first or second for first, second in zip(parts[::3], parts[1::3], strict=True))
    pairs = list(zip(names, (part.strip(' ,;|"\t\n') for part in parts[2::3]), strict=True))
    start = start.strip(" ,;|\t[]->")
    return [("column 1", start), *pairs] if start else pairs


def _text(value: Any) -> str:
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return "" if value is None else printable(str(value))


def _as_csv(name: str, rows: Iterable[Sequence[Any]], header: Collection[str] = ()) -> IO[str]:
    """`header` may grow as the rows come. Every row is filled out to the width of the widest."""
    padded = NamedTemporaryFile("w", encoding="utf-8", dir=scratch_folder())  # noqa: SIM115
    with TemporaryFile("w+", encoding="utf-8", dir=scratch_folder()) as ragged:
        write, width = csv.writer(ragged, lineterminator="\n").writerow, 0
        for line, row in enumerate(rows, 1):
            cells = list(map(_text, row))
            while cells and not cells[-1]:
                cells.pop()
            refuse_oversize(cells, f"{name}, line {line}")
            width = max(width, len(cells), len(header))
            write(cells)
        ragged.seek(0)
        writer = csv.writer(padded, lineterminator="\n")
        if header:
            refuse_oversize(list(header), name)
            writer.writerow(map(_text, header))
        writer.writerows(row + [""] * (width - len(row)) for row in csv.reader(ragged))
    padded.flush()
    return padded
