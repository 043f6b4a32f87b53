"""The CSV format of the record: samples, and commands.

    time,temperature,uptime,clock,boot,source
    2027-01-02T05:45:10.000Z,21.5,86400.123,set,12-9f3a61,tmp102-3f2a

`boot` is a count and the start of the kernel's boot ID. `source` changes with the wiring. A
command's row has its subject as the one value, and its kind as the source.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from itertools import repeat
from math import nan
from operator import mul, sub
from typing import Any, NamedTuple
from zlib import crc32

from pi_regress.config.values import SensorConfig
from pi_regress.inputs import Samples
from pi_regress.times import SECOND, Millis, timestamp

OWN_COLUMNS = ("uptime", "clock", "boot", "source")
RAW = "raw"
"""The unit that `export` gives to readings that are still to be calibrated."""
_TAIL = re.compile(r"(set|unset),([0-9]{1,9})-([0-9a-f]+),([\w.-]+)")
_QUOTED = re.compile(r'"([^"\n]*)"')
Convert = Callable[[list[str]], Sequence[Any]]


class Position(NamedTuple):
    """A moment in the record. Unlike wall time, it only ever rises."""

    boot: int
    uptime: Millis


BEGINNING, END = Position(0, 0), Position(2**62, 0)


class ClockState(NamedTuple):
    """Where the wall clock stands against the uptime."""

    offset: Millis
    """Wall time less uptime."""
    is_trusted: bool


class Stamp(NamedTuple):
    """What a row says besides its values."""

    position: Position
    boot_id: str
    clock: ClockState
    source: str

    @property
    def wall(self) -> Millis:
        return self.position.uptime + self.clock.offset


class Stretch(NamedTuple):
    """Consecutive rows that have one boot, one state of the clock and one source."""

    first: Stamp
    times: Sequence[Millis]
    columns: Sequence[Sequence[Any]]
    wall_times: Sequence[str]

    @property
    def last(self) -> Stamp:
        return self._stamp(-1)

    def rows(self, start: int, stop: int | None = None) -> Stretch:
        """At least one."""
        part = slice(start, stop)
        columns = [column[part] for column in self.columns]
        return Stretch(self._stamp(start), self.times[part], columns, self.wall_times[part])

    def _stamp(self, index: int) -> Stamp:
        return self.first._replace(position=Position(self.first.position.boot, self.times[index]))


def source_of(sensor: SensorConfig) -> str:
    driver = sensor.driver
    wiring = repr((driver.claims, driver.scale)).encode()
    return re.sub(r"[^\w.-]", "_", f"{driver.name}-{crc32(wiring) & 0xFFFF:04x}")


def header(columns: Iterable[str]) -> str:
    return ",".join(("time", *columns, *OWN_COLUMNS)) + "\n"


def format_samples(samples: Samples, boot: str, clock: ClockState) -> list[str]:
    cells = zip(*(map(repr, column) for column in samples.columns.values()), strict=True)
    values = (",".join(row).replace("nan", "") for row in cells)
    return format_rows(samples.times, values, boot, clock, samples.source)


def format_rows(
    times: Sequence[Millis], values: Iterable[str], boot: str, clock: ClockState, source: str
) -> list[str]:
    offset, tail = clock.offset, f"{'set' if clock.is_trusted else 'unset'},{boot},{source}\n"
    return [
        f"{timestamp(time + offset)},{cells},{time / SECOND:.3f},{tail}"
        for time, cells in zip(times, values, strict=True)
    ]


def as_written(text: str, delimiter: str) -> str:
    """Undo what a spreadsheet does when it saves a file.

    >>> as_written('"set";21,5;20\\r\\n', ";"), as_written('"set","21,5"\\n', ",")
    ('set,21.5,20\\n', 'set,21.5\\n')
    """
    if '"' in text:
        text = _QUOTED.sub(lambda cell: cell[1].replace(",", "."), text)
    if delimiter != ",":
        text = text.replace(",", ".").replace(delimiter, ",")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def numbers(cells: list[str]) -> list[float]:
    if "" in cells:
        return [float(cell) if cell else nan for cell in cells]
    return list(map(float, cells))


def parse(text: str, width: int, convert: Convert = numbers) -> list[Stretch | None]:
    """Whole lines with `width` values each. None stands for a line that is no such row."""
    try:
        return [_stretch(text, width, convert)]
    except (ValueError, OverflowError):
        middle = text.rfind("\n", 0, len(text) // 2) + 1 or text.find("\n") + 1
        if 0 < middle < len(text):
            return parse(text[:middle], width, convert) + parse(text[middle:], width, convert)
        return [None] if text.strip(",\n ") else []


def _stretch(text: str, values: int, convert: Convert) -> Stretch:
    # A column at a time, which is several times faster than a row at a time.
    width, count = values + 1 + len(OWN_COLUMNS), text.count("\n")
    cells = text.replace("\n", ",").split(",")[:-1]
    tail = _TAIL.fullmatch(",".join(cells[width - 3 : width]))
    if not tail or len(cells) != width * count or text.count(f",{tail[0]}\n") != count:
        raise ValueError("not rows of one boot and source")
    walls, *columns, uptimes = (cells[index::width] for index in range(values + 2))
    joined, seconds = "".join(walls), list(map(float, uptimes))
    # Each row has its time twice, and the two must tell the same story.
    offsets = list(map(sub, map(datetime.timestamp, map(datetime.fromisoformat, walls)), seconds))
    if (
        not max(offsets) - min(offsets) < 0.0005
        or joined[10::24] + joined[23::24] != "T" * count + "Z" * count
    ):
        raise ValueError("not rows of one state of the clock")
    times = list(map(float.__round__, map(mul, seconds, repeat(float(SECOND)))))
    if times != sorted(times):
        return _stretch("".join(sorted(text.splitlines(keepends=True))), values, convert)
    clock = ClockState(round(offsets[0] * SECOND), tail[1] == "set")
    first = Stamp(Position(int(tail[2]), times[0]), tail[3], clock, tail[4])
    return Stretch(first, times, list(map(convert, columns)), walls)
