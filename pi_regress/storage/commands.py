"""The files of stored commands: one for resets, and one for all the other kinds."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

from pi_regress.inputs import Command, Kind
from pi_regress.storage import damage, files, rows
from pi_regress.storage.rows import Position, Stamp, Stretch

RESETS_FILE, OTHERS_FILE = "samples/_resets/resets.csv", "samples/_resets/commands.csv"
COLUMNS = {RESETS_FILE: ("fit",), OTHERS_FILE: ("subject", "details")}
KINDS = tuple(kind.value for kind in Kind)


class StoredCommand(NamedTuple):
    """A command, and its place in the record."""

    stamp: Stamp
    command: Command

    @property
    def position(self) -> Position:
        return self.stamp.position

    @property
    def order(self) -> tuple[Position, int]:
        """Within one millisecond, a start comes before the resets, and those before the rest."""
        return self.position, {Kind.START: 0, Kind.RESET: 1}.get(self.command.kind, 2)

    @property
    def file(self) -> str:
        return RESETS_FILE if self.command.kind is Kind.RESET else OTHERS_FILE

    def line(self) -> str:
        (boot, uptime), boot_id, clock, source = self.stamp
        cells = [self.command.subject, urlencode(self.command.details)][: len(COLUMNS[self.file])]
        return rows.format_rows([uptime], [",".join(cells)], f"{boot}-{boot_id}", clock, source)[0]


def stored_commands(log_dir: Path) -> list[StoredCommand]:
    """In the order in which they happened."""
    found = []
    for name, columns in COLUMNS.items():
        lines = _rows(log_dir / name, rows.header(columns), len(columns))
        for row, _ in damage.believable(lines, damage.report, is_dense=False):
            subject, details, *_ = *(column[0] for column in row.columns), ""
            command = Command(
                row.times[0], Kind(row.first.source), subject, dict(parse_qsl(details))
            )
            found.append(StoredCommand(row.first, command))
    return sorted(found, key=lambda stored: stored.order)


def _rows(path: Path, header: str, width: int) -> Iterator[tuple[Stretch, Path]]:
    *lines, unfinished = re.split(r"\r\n|\r|\n", "".join(files.chunks(path, unfinished=True)))
    for line in lines + [unfinished] * unfinished.rstrip('"').endswith(KINDS):
        # The daemon goes on with commas in a file that a spreadsheet has saved otherwise.
        text = rows.as_written(f"{line}\n", max(",;\t", key=line.count)).removeprefix("\ufeff")
        for row in rows.parse(text.removeprefix(header), width, list):
            if row and row.first.source in KINDS:
                yield row, path
            else:
                damage.report(path)
