"""The file of stored commands."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pi_regress.inputs import Command, Kind
from pi_regress.storage import damage, files, rows
from pi_regress.storage.rows import Position, Stamp, Stretch

FILE = "samples/_resets/resets.csv"
HEADER = rows.header(["fit"])
_KINDS = {kind.value: kind for kind in Kind}


class StoredCommand(NamedTuple):
    """A command, and its place in the record."""

    stamp: Stamp
    command: Command

    @property
    def position(self) -> Position:
        return self.stamp.position

    def line(self) -> str:
        (boot, uptime), boot_id, clock, source = self.stamp
        return rows.format_rows(
            [uptime], [self.command.subject], f"{boot}-{boot_id}", clock, source
        )[0]


def stored_commands(log_dir: Path) -> list[StoredCommand]:
    """In the order in which they happened."""
    path = log_dir / FILE
    sound = damage.believable(_rows(path), damage.report, is_dense=False)
    found = [
        StoredCommand(row.first, Command(row.times[0], _KINDS[row.first.source], row.columns[0][0]))
        for row, _ in sound
    ]
    return sorted(found, key=lambda stored: stored.position)


def _rows(path: Path) -> Iterator[tuple[Stretch, Path]]:
    text = "".join(files.chunks(path))
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    for line in (
        rows.as_written(text, delimiter).removeprefix("\ufeff").removeprefix(HEADER).split("\n")
    ):
        for row in rows.parse(f"{line}\n", 1, list):
            if row and row.first.source in _KINDS:
                yield row, path
            else:
                damage.report(path)
