"""One file of a sensor's samples."""

from __future__ import annotations

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pi_regress.storage import damage, files, rows
from pi_regress.storage.rows import BEGINNING, OWN_COLUMNS, Position, Stamp, Stretch

_OWN_NAME = re.compile(r"\d{4}-\d\d-\d\d(_\d+)?\.csv")
_HEADER = re.compile(rf"\ufeff?time,((?:[\w-]+,)+){','.join(OWN_COLUMNS)}\n")
LONGEST_ROW = 2000
FEW = 5  # rows that are enough to outvote a damaged one


class SampleFile(NamedTuple):
    """A file's first whole row, and how to read the rest."""

    first: Stamp
    path: Path
    """Without any .gz."""
    channels: tuple[str, ...]
    """Blank where the header is damaged."""
    delimiter: str

    @classmethod
    def open(cls, path: Path) -> SampleFile | None:
        if not _OWN_NAME.fullmatch(path.name):  # someone's copy, which would overlap
            return None
        top = files.head(path, 1 + FEW)
        if found := cls._from_top(path, top):
            return found
        found = cls._from_top(
            path, start := "".join(islice(files.chunks(path, unfinished=True), 2))
        )
        if not found and (top.count("\n") > 1 or len(start) > LONGEST_ROW):
            damage.report(path, "passing over it, as it has no rows of the sample log")
        return found

    @classmethod
    def _from_top(cls, path: Path, text: str) -> SampleFile | None:
        delimiter = max(",;\t|", key=lambda mark: len(re.findall(rf'set"?[{mark}]', text)))
        text = rows.as_written(text, delimiter)
        text = text[: text.rfind("\n") + 1]
        channels = tuple(named[1].split(",")[:-1]) if (named := _HEADER.match(text)) else ()
        if not channels:
            widths = Counter(line.count(",") for line in text.split("\n") if "set," in line)
            channels = ("",) * (max(widths, key=widths.__getitem__, default=0) - len(OWN_COLUMNS))
        found = _sound(rows.parse(text[named.end() if named else 0 :], len(channels)))
        sources = Counter[str]()
        for stretch in found:
            sources[stretch.first.source] += len(stretch.times)
        if not sources or (sources.total() == 1 and text.count("\n") > 2):
            return None
        first = found[0].first._replace(source=sources.most_common(1)[0][0])
        return cls(first, path, channels, delimiter)

    def stretches(self, start: Position = BEGINNING) -> Iterator[Stretch]:
        """From `start`, or a little before. Single rows are yet to be checked against others."""
        for text in self._texts():
            if start <= self.first.position or not self._ends_before(text, start):
                for stretch in self._own(text):
                    if stretch:
                        yield stretch
                    else:
                        damage.report(self.path)

    def parse(self, lines: bytes, *, is_top: bool) -> list[Stretch | None]:
        """Some of its lines, likewise unchecked. None stands for a damaged row."""
        return self._own(self._as_written(lines.decode(errors="replace"), is_top))

    def last(self) -> Stretch | None:
        """The last whole rows."""
        size = self.path.stat().st_size if self.path.exists() else 0
        for offset in (max(0, size - 8192), 0):
            text = "".join(deque(self._texts(offset), maxlen=2))
            if found := _sound(rows.parse(text, len(self.channels))):
                return found[-1]
        return None

    def turning_points(self) -> list[Stamp]:
        """At least the first and the last row of each boot and each state of the clock."""
        parsed: list[Stretch | None] = []
        for text in self._texts():
            lines = text.splitlines(keepends=True)
            ending = "".join(lines[:1]).rsplit(",", 3)[1:]
            if len(lines) > 2 * FEW and text.count(",".join(["", *ending])) == len(lines):
                text = "".join(lines[:FEW] + lines[-FEW:])
            parsed += rows.parse(text, len(self.channels))
        found = _sound(parsed)
        ends = [stamp for stretch in found for stamp in (stretch.first, stretch.last)]
        # One row's word is not enough to place a whole boot, where others say otherwise.
        seconded = Counter((stamp.position.boot, stamp.clock) for stamp in set(ends))
        sure = {(boot, clock.is_trusted) for (boot, clock), count in seconded.items() if count > 1}
        return [
            stamp
            for stamp in ends
            if seconded[stamp.position.boot, stamp.clock] > 1
            or (stamp.position.boot, stamp.clock.is_trusted) not in sure
        ]

    def can_take_more(self) -> bool:
        """False once a spreadsheet or an editor has saved it in another form."""
        return self.path.exists() and files.head(self.path, 1) == rows.header(self.channels)

    def _texts(self, offset: int = 0) -> Iterator[str]:
        for index, raw in enumerate(files.chunks(self.path, offset, unfinished=True)):
            yield self._as_written(raw, is_top=not index)

    def _as_written(self, raw: str, is_top: bool) -> str:
        text = rows.as_written(raw, self.delimiter)
        if not text.endswith("\n"):  # torn by a power cut, unless all of the row is there
            is_whole = text.endswith(f",{self.first.source}")
            text = text + "\n" if is_whole else text[: text.rfind("\n") + 1]
        named = _HEADER.match(text) if is_top else None
        return text[named.end() :] if named else text

    def _own(self, text: str) -> list[Stretch | None]:
        found = rows.parse(text, len(self.channels))
        return [each if each and each.first.source == self.first.source else None for each in found]

    def _ends_before(self, text: str, start: Position) -> bool:
        tail = "\n".join(text.rsplit("\n", FEW + 1)[1:])
        found = _sound(rows.parse(tail, len(self.channels)))
        return sum(len(each.times) for each in found) > 2 and found[-1].last.position < start


def _sound(parsed: Iterable[Stretch | None]) -> Sequence[Stretch]:
    items = ((stretch, None) for stretch in parsed if stretch)
    return [stretch for stretch, _ in damage.believable(items, lambda _: None)]


def files_in(folders: Iterable[Path], *, packed: bool = True) -> list[SampleFile]:
    """In the order in which they were written."""
    paths = (p for f in folders for p in (files.listed(f, "*.csv") if packed else f.glob("*.csv")))
    return sorted(filter(None, map(SampleFile.open, paths)))


def sensor_folders(log_dir: Path) -> dict[str, list[Path]]:
    """By the sensor's name in lower case, since its spelling may have changed."""
    found: dict[str, list[Path]] = {}
    for folder in sorted(log_dir.glob("samples/[!_]*/")):
        found.setdefault(folder.name.casefold(), []).append(folder)
    return found


def latest_files(log_dir: Path) -> dict[str, SampleFile]:
    """Each sensor's newest. That one is never packed, so this is quick for any history."""
    found = {
        name: files_in(folders, packed=False) or files_in(folders)
        for name, folders in sensor_folders(log_dir).items()
    }
    return {name: catalogue[-1] for name, catalogue in found.items() if catalogue}
