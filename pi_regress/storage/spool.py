"""Samples that wait in memory between writes to the card, where a killed daemon leaves them."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pi_regress.storage import files, rows
from pi_regress.storage.sample_file import latest_files
from pi_regress.storage.writer import Destination, Writer


class Spool:
    """A file in the service's runtime folder, with a line of JSON for each batch of rows."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def append(self, entries: Iterable[tuple[Destination, str]]) -> None:
        with self._path.open("a") as file:
            file.writelines(json.dumps(entry) + "\n" for entry in entries)

    def clear(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    def recover(self, log_dir: Path) -> None:
        """Move to the card what an earlier daemon left here, and did not get that far."""
        if not (lines := "".join(files.chunks(self._path)).splitlines()):
            return
        latest = latest_files(log_dir)
        ends = {name: last.last.position for name, file in latest.items() if (last := file.last())}
        writer = Writer(log_dir, latest)
        with suppress(OSError, ValueError):
            for fields, text in map(json.loads, lines):
                destination = Destination(*fields)
                width = destination.header.count(",") - len(rows.OWN_COLUMNS)
                end = ends.get(destination.stream.casefold(), rows.BEGINNING)
                if any(each and each.first.position > end for each in rows.parse(text, width)):
                    writer.write(destination, text)
            writer.sync()
        self.clear()
