"""Which file each line goes to. Used from the disk thread alone."""

from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import NamedTuple

from pi_regress.config.values import Config
from pi_regress.storage import checkpoint, files
from pi_regress.storage.fitlog import FIT_LOG, ROTATED
from pi_regress.storage.history import SampleFile
from pi_regress.storage.rows import RESETS_FILE, header, source_of

ROTATE_AT_BYTES = 8_000_000


class Destination(NamedTuple):
    stream: str
    """A sensor's name, or one of the constants below, which no sensor can be called."""
    day: str = ""


FITS, RESETS = Destination("/fits"), Destination("/resets")


class Writer:
    def __init__(self, config: Config, latest: Mapping[str, SampleFile]) -> None:
        self._dir = config.log.dir
        self._headers = {name: header(sensor.channels) for name, sensor in config.sensors.items()}
        self._fit_log = self._dir / FIT_LOG
        self._unsynced: set[Path] = set()
        self.has_finished_files = True
        self._current = {
            name: file.path
            for name, sensor in config.sensors.items()
            if (file := latest.get(name))
            and (file.channels, file.first.source) == (tuple(sensor.channels), source_of(sensor))
        }

    def write(self, destination: Destination, text: str) -> None:
        if destination == FITS:
            self._rotate_if_large()
            files.append(self._fit_log, text)
        elif destination == RESETS:
            self._append(self._dir / RESETS_FILE, text, header(["fit"]))
        else:
            self._write_samples(*destination, text)

    def sync(self) -> None:
        for path in list(self._unsynced):
            files.sync(path)
            self._unsynced.remove(path)

    def write_checkpoint(self, data: bytes) -> None:
        """After all that it sums up, and the log lines that announce it, are on the card."""
        self._unsynced.add(self._fit_log)
        self.sync()
        checkpoint.write(self._dir, data)

    def _write_samples(self, sensor: str, day: str, text: str) -> None:
        path = self._current.get(sensor)
        if path and path.name.startswith(day) and path.exists():
            self._append(path, text, self._headers[sensor])
            return
        # Never go back to an earlier file, even of the same date: files must not overlap.
        folder = self._dir / "samples" / sensor
        names = (f"{day}_{part}.csv" if part > 1 else f"{day}.csv" for part in count(1))
        paths = (folder / name for name in names)
        path = next(p for p in paths if not p.exists() and not files.compressed(p).exists())
        self._append(path, text, self._headers[sensor])
        self._current[sensor] = path
        self._unsynced |= {folder, folder.parent}
        self.has_finished_files = True

    def _append(self, path: Path, text: str, header_line: str) -> None:
        files.append(path, text, header_line)
        self._unsynced.add(path)

    def _rotate_if_large(self) -> None:
        if self._fit_log.exists() and self._fit_log.stat().st_size >= ROTATE_AT_BYTES:
            numbers = (path.stem.removeprefix("fits-") for path in files.listed(self._dir, ROTATED))
            number = max((int(n) for n in numbers if n.isdecimal()), default=0) + 1
            self._fit_log.rename(self._dir / f"fits-{number:06}.log")
            self.has_finished_files = True
