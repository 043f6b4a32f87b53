"""Writing rows as CSV, such that no spreadsheet takes a user's text for a formula."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

from pi_regress.report.fields import FIELDS, TEXT

_TEXT_KEYS = {"x_unit", "y_unit", *(key for key, field in FIELDS.items() if field.unit is TEXT)}


def write_csv(file: TextIO, header: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(header)
    texts = [index for index, key in enumerate(header) if key in _TEXT_KEYS]
    for row in rows:
        cells = list(map(row.get, header))
        for index in texts:
            if (cell := cells[index]) and cell.lstrip().startswith(("=", "+", "-", "@")):
                cells[index] = f"'{cell}"
        writer.writerow(cells)
