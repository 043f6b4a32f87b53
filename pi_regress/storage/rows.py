"""The sample log's CSV format.

    time,temperature,uptime,clock,boot,source
    2027-01-02T05:45:10.000Z,21.5,86400.123,set,12-9f3a61,tmp102-3f2a

`boot` is a count and the start of the kernel's boot ID. `source` changes with the wiring.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from math import nan
from typing import NamedTuple
from zlib import crc32

from pi_regress.config.values import SensorConfig
from pi_regress.engine.messages import Reset, Samples
from pi_regress.times import SECOND, Millis, parse_timestamp, timestamp

OWN_COLUMNS = ("uptime", "clock", "boot", "source")
RESETS_FILE = "samples/_resets/resets.csv"
_NUMBER = r"(?:-?[0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?)?"
_STAMP = r"[0-9]{4}-[01][0-9]-[0-3][0-9]T[0-2][0-9]:[0-5][0-9]:[0-5][0-9]\.[0-9]{3}Z"
_TAIL = r"([0-9]+)\.([0-9]{3}),(set|unset),([0-9]+)-([0-9a-f]+),([\w.-]+)"
_ANY_ROW = re.compile(rf"({_STAMP}),[^\0]*,{_TAIL}\r?")


class Position(NamedTuple):
    """A moment in the record. Unlike wall time, it only ever rises."""

    boot: int
    uptime: Millis


class Label(NamedTuple):
    """How to write the times of one boot."""

    offset: Millis
    """Wall time less uptime."""
    is_trusted: bool


class Row(NamedTuple):
    """What any row says besides its values."""

    position: Position
    boot_id: str
    label: Label
    source: str

    @property
    def wall(self) -> Millis:
        return self.position.uptime + self.label.offset

    @classmethod
    def parse(cls, line: str) -> Row | None:
        if not (match := _ANY_ROW.fullmatch(line)):
            return None
        stamp, seconds, millis, clock, boot, boot_id, source = match.groups()
        uptime = int(seconds + millis)
        try:
            label = Label(parse_timestamp(stamp) - uptime, clock == "set")
        except ValueError:
            return None
        return cls(Position(int(boot), uptime), boot_id, label, source)


class Stored(NamedTuple):
    """Samples of one boot, read back."""

    boot: int
    samples: Samples
    stamps: Sequence[str]
    clocks: Sequence[str]

    def label(self, index: int) -> Label:
        if not self.stamps:  # from a table, whose times are wall times already
            return Label(0, is_trusted=True)
        offset = parse_timestamp(self.stamps[index]) - self.samples.times[index]
        return Label(offset, self.clocks[index] == "set")

    def rows(self, start: int, stop: int | None) -> Stored:
        part = slice(start, stop)
        return Stored(
            self.boot, self.samples.rows(start, stop), self.stamps[part], self.clocks[part]
        )


def source_of(sensor: SensorConfig) -> str:
    driver = sensor.driver
    wiring = repr((driver.claims, driver.scale)).encode()
    return re.sub(r"[^\w.-]", "_", f"{driver.name}-{crc32(wiring) & 0xFFFF:04x}")


def header(columns: Iterable[str]) -> str:
    return ",".join(("time", *columns, *OWN_COLUMNS)) + "\n"


def format_samples(samples: Samples, boot: str, label: Label) -> list[str]:
    cells = zip(*(map(repr, column) for column in samples.columns.values()), strict=True)
    values = (",".join(row).replace("nan", "") for row in cells)
    return _format(samples.times, values, boot, label, samples.source)


def format_reset(reset: Reset, boot: str, label: Label) -> str:
    return _format([reset.time], [reset.fit], boot, label, "reset")[0]


def _format(
    times: Sequence[Millis], values: Iterable[str], boot: str, label: Label, source: str
) -> list[str]:
    offset, tail = label.offset, f"{'set' if label.is_trusted else 'unset'},{boot},{source}\n"
    return [
        f"{timestamp(time + offset)},{cells},{time / SECOND:.3f},{tail}"
        for time, cells in zip(times, values, strict=True)
    ]


def parse_samples(text: str, sensor: str, channels: Sequence[str], source: str) -> Iterator[Stored]:
    """The rows of `text` that are whole, split by boot."""
    try:
        return iter(_parse_whole(text, sensor, channels, source))
    except ValueError:
        whole = rf"{_STAMP}(?:,{_NUMBER}){{{len(channels)}}},{_TAIL}"
        found = (m for m in re.finditer(whole + r"(?=\r?\n)", text) if m[6] == source)
        rows = {(int(m[4]), int(m[1] + m[2])): m[0] for m in found if Row.parse(m[0])}
        mended = "".join(f"{rows[position]}\n" for position in sorted(rows))
        return iter(_parse_whole(mended, sensor, channels, source))


def _parse_whole(text: str, sensor: str, channels: Sequence[str], source: str) -> list[Stored]:
    # A column at a time, which is several times faster than a row at a time.
    width, count = len(channels) + 1 + len(OWN_COLUMNS), text.count("\n")
    cells = text.replace("\n", ",").split(",")[:-1]
    stamps, *values, uptimes, clocks, boots, sources = (cells[i::width] for i in range(width))
    if len(cells) != width * count or sources.count(source) != count or "\0" in text:
        raise ValueError("damaged rows")
    if not count:
        return []
    if set(map(len, stamps)) != {len("2027-01-02T05:45:10.000Z")}:
        raise ValueError("damaged times")
    times = list(map(int, ",".join(uptimes).replace(".", "").split(",")))
    columns = dict(zip(channels, map(_numbers, values), strict=True))
    everything = Stored(0, Samples(sensor, source, times, columns), stamps, clocks)
    parts, start = [], 0
    for boot, group in groupby(boots):
        stop = start + len(list(group))
        part = everything if stop - start == count else everything.rows(start, stop)
        if part.samples.times != sorted(part.samples.times):
            raise ValueError("rows out of order")
        parts.append(part._replace(boot=int(boot.partition("-")[0])))
        start = stop
    return parts


def _numbers(cells: list[str]) -> list[float]:
    return (
        [float(cell) if cell else nan for cell in cells] if "" in cells else list(map(float, cells))
    )
