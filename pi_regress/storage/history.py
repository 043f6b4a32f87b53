"""Reading the sample log back, in the order in which it happened.

A sensor's files never overlap, because only the latest is appended to. So their first rows
put them in order, whatever dates a wrong clock gave their names.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pi_regress.engine.messages import Reset
from pi_regress.storage import files
from pi_regress.storage.rows import OWN_COLUMNS, RESETS_FILE, Position, Row, Stored, parse_samples
from pi_regress.times import Millis

BEGINNING = Position(0, 0)
_OWN_NAME = re.compile(r"\d{4}-\d\d-\d\d(_\d+)?\.csv")


class SampleFile(NamedTuple):
    first: Row
    path: Path
    """Without any .gz."""
    channels: tuple[str, ...]

    @classmethod
    def open(cls, path: Path) -> SampleFile | None:
        if not _OWN_NAME.fullmatch(path.name):  # someone's copy, which would overlap
            return None
        header, *lines = files.head(path, 2) or [""]
        names = header.split(",")
        if tuple(names[-len(OWN_COLUMNS) :]) != OWN_COLUMNS:
            return None
        first = next(filter(None, map(Row.parse, lines)), None) or next(_rows_in(path), None)
        return first and cls(first, path, tuple(names[1 : -len(OWN_COLUMNS)]))

    def last(self) -> tuple[Row, dict[str, float]]:
        """The last whole row, and its readings."""
        size = self.path.stat().st_size if self.path.exists() else 0
        for offset in (max(0, size - 8192), 0):
            for text in reversed(deque(files.chunks(self.path, offset), maxlen=2)):
                for line in reversed(text.split("\n")):
                    if (row := Row.parse(line)) and (stored := list(self.parse(line + "\n"))):
                        columns = stored[0].samples.columns.items()
                        return row, {name: v for name, (v,) in columns if v == v}
        return self.first, {}

    def parse(self, text: str) -> Iterator[Stored]:
        if text.startswith("time,"):
            text = text.partition("\n")[2]
        return parse_samples(text, self.path.parent.name, self.channels, self.first.source)


def _rows_in(path: Path) -> Iterator[Row]:
    return (
        row for text in files.chunks(path) for line in text.split("\n") if (row := Row.parse(line))
    )


def sample_files(folder: Path) -> list[SampleFile]:
    return sorted(filter(None, map(SampleFile.open, files.listed(folder, "*.csv"))))


def latest_file(folder: Path) -> SampleFile | None:
    """Quick however long the history is: the latest file is never compressed."""
    plain = filter(None, map(SampleFile.open, folder.glob("*.csv")))
    return max(plain, default=None) or max(sample_files(folder), default=None)


def sensor_folders(log_dir: Path) -> list[Path]:
    return sorted(log_dir.glob("samples/[!_]*/"))


def stored_resets(log_dir: Path) -> list[tuple[Row, Reset]]:
    lines = (line for text in files.chunks(log_dir / RESETS_FILE) for line in text.split("\n"))
    rows = ((Row.parse(line), line) for line in lines)
    return [(row, Reset(row.position.uptime, line.split(",")[1])) for row, line in rows if row]


class History:
    def __init__(self, log_dir: Path) -> None:
        self.log_dir = log_dir
        self.files = {folder.name: sample_files(folder) for folder in sensor_folders(log_dir)}
        self.known_anchors: dict[int, Millis] = {}
        """Anchors that the caller knows better than the rows do."""
        self._trusted_rows: dict[Path, dict[int, Row]] = {}

    @cached_property
    def resets(self) -> list[tuple[int, Reset]]:
        """Each with its boot."""
        return [(row.position.boot, reset) for row, reset in stored_resets(self.log_dir)]

    def samples(self, sensor: str, start: Position = BEGINNING) -> Iterator[Stored]:
        """From `start`, or from a little before."""
        catalogue, reached = self.files.get(sensor, []), Position(-1, 0)
        skipped = bisect_right(catalogue, start, key=lambda file: file.first.position) - 1
        for file in catalogue[max(0, skipped) :]:
            for text in files.chunks(file.path):
                if (last := _last_row(text)) and last.position < start:
                    continue
                for stored in file.parse(text):
                    # Rows that repeat, as in a file that someone copied, are played once.
                    if stored.boot == reached.boot and stored.samples.times[0] <= reached.uptime:
                        stored = stored.rows(
                            bisect_right(stored.samples.times, reached.uptime), None
                        )
                    if stored.boot >= reached.boot and stored.samples.times:
                        reached = Position(stored.boot, stored.samples.times[-1])
                        yield stored

    def anchor(self, boot: int) -> Millis | None:
        """The Unix time at which a boot began, by its last row with a trusted clock."""
        if boot in self.known_anchors:
            return self.known_anchors[boot]
        rows = filter(None, (self._last_trusted(each, boot) for each in self.files.values()))
        latest = max(rows, default=None)
        return latest.label.offset if latest else None

    def rewind(self, position: Position, duration: Millis) -> Position:
        """Go back by `duration`, or as far as the gaps between boots are known."""
        anchor, uptime = self.anchor(position.boot), position.uptime - duration
        furthest = Position(position.boot, max(0, uptime))
        if uptime >= 0 or anchor is None:
            return furthest
        for boot in range(position.boot - 1, 0, -1):
            if (earlier := self.anchor(boot)) is not None:
                furthest = Position(boot, max(0, anchor + uptime - earlier))
                if furthest.uptime:
                    break
        return furthest

    def rewind_rows(self, sensor: str, count: int) -> Position:
        """A position that at least the sensor's last `count` rows come after."""
        for file in reversed(self.files.get(sensor, [])):
            parts = [(_last_row(text), text.count("\n")) for text in files.chunks(file.path)]
            for last, rows in reversed(parts):
                if count <= 0 and last:
                    return last.position
                count -= rows
        return BEGINNING

    def _last_trusted(self, catalogue: list[SampleFile], boot: int) -> Row | None:
        boots = [file.first.position.boot for file in catalogue]
        candidates = catalogue[max(0, bisect_left(boots, boot) - 1) : bisect_right(boots, boot)]
        for file in reversed(candidates):
            # A file that begins untrusted, with more of this boot after it, is not worth reading.
            if file is candidates[-1] or file.first.label.is_trusted or file is candidates[0]:
                if file.path not in self._trusted_rows:
                    self._trusted_rows[file.path] = _last_trusted_rows(file.path)
                if row := self._trusted_rows[file.path].get(boot):
                    return row
        return None


def _last_row(text: str) -> Row | None:
    return Row.parse(text[text.rfind("\n", 0, -1) + 1 : -1])


def _last_trusted_rows(path: Path) -> dict[int, Row]:
    """By boot."""
    found: dict[int, Row] = {}
    for text in files.chunks(path):
        in_chunk, end = {}, len(text)
        while (at := text.rfind(",set,", 0, end)) >= 0:
            end = text.rfind("\n", 0, at) + 1
            if row := Row.parse(text[end : text.find("\n", at)]):
                in_chunk[row.position.boot] = row
                end = text.find(f",set,{row.position.boot}-")
        found |= in_chunk
    return found
