"""Which file each line goes to. Used from the disk thread alone."""

from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import NamedTuple

from pi_regress.storage import files, rows
from pi_regress.storage.commands import KINDS
from pi_regress.storage.fitlog import FIT_LOG, ROTATED
from pi_regress.storage.sample_file import SampleFile

ROTATE_AT_BYTES = 8_000_000


class Destination(NamedTuple):
    """Where some lines belong. Samples share a file only if all of this is the same."""

    stream: str
    """A sensor's name, or one of the constants below, which no sensor can be called."""
    day: str = ""
    header: str = ""
    source: str = ""
    """For commands, the name of their file."""


FITS, COMMANDS = Destination("/fits"), Destination("/commands")


class Writer:
    """Appends to the logs. `latest` has each sensor's newest file, by its name in lower case."""

    def __init__(self, log_dir: Path, latest: Mapping[str, SampleFile]) -> None:
        self._dir, self._fit_log = log_dir, log_dir / FIT_LOG
        self._unsynced: set[Path] = set()
        self._current = {
            Destination(name, f.path.name[:10], rows.header(f.channels), f.first.source): f.path
            for name, f in latest.items()
            if f.can_take_more()
        }
        self.files_begun = 0

    def write(self, destination: Destination, text: str) -> None:
        if destination == FITS:
            self._rotate_if_large()
            files.append(self._fit_log, text)
        elif destination.stream == COMMANDS.stream:
            self._append(self._dir / destination.source, text, destination.header, KINDS)
        else:
            self._write_samples(destination, text)

    def sync(self) -> None:
        for path in list(self._unsynced):
            files.sync(path)
            self._unsynced.remove(path)

    def replace(self, contents: Mapping[str, bytes]) -> None:
        """Replace whole files, once all the rows and log lines before them are on the card."""
        self._unsynced.add(self._fit_log)
        self.sync()
        for name, data in contents.items():
            files.replace(self._dir / name, data)

    def _write_samples(self, destination: Destination, text: str) -> None:
        sensor, day, header, source = destination
        key = destination._replace(stream=sensor.casefold())
        if (path := self._current.get(key)) and path.exists():
            self._append(path, text, header, (source,))
            return
        # Never go back to an earlier file, even of the same date: files must not overlap.
        folder = self._dir / "samples" / sensor
        names = (f"{day}_{part}.csv" if part > 1 else f"{day}.csv" for part in count(1))
        paths = (folder / name for name in names)
        path = next(p for p in paths if not p.exists() and not files.compressed(p).exists())
        self._append(path, text, header)
        self._current = {k: p for k, p in self._current.items() if k.stream != key.stream}
        self._current[key] = path
        self._unsynced |= {folder, folder.parent}
        self.files_begun += 1

    def _append(self, path: Path, text: str, header: str, endings: tuple[str, ...] = ()) -> None:
        files.append(path, text, header, endings)
        self._unsynced.add(path)

    def _rotate_if_large(self) -> None:
        if self._fit_log.exists() and self._fit_log.stat().st_size >= ROTATE_AT_BYTES:
            numbers = (path.stem.removeprefix("fits-") for path in files.listed(self._dir, ROTATED))
            number = max((int(n) for n in numbers if n.isdecimal()), default=0) + 1
            self._fit_log.rename(self._dir / f"fits-{number:06}.log")
            self.files_begun += 1
