"""Reading the sample log back, in the order in which it happened.

A sensor's files never overlap, because only the latest is appended to. So their first rows
put them in order, whatever dates a wrong clock gave their names.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import chain, takewhile
from pathlib import Path
from typing import NamedTuple

from pi_regress.config.values import Config, SensorConfig
from pi_regress.inputs import Samples
from pi_regress.storage import damage, files, rows
from pi_regress.storage.rows import BEGINNING, END, Position, Stamp, Stretch
from pi_regress.storage.sample_file import SampleFile, files_in, sensor_folders


class StoredSamples(NamedTuple):
    """A stretch of one sensor's rows, with the names of its columns."""

    sensor: str
    channels: Sequence[str]
    stretch: Stretch

    @property
    def samples(self) -> Samples:
        first, times, columns, _ = self.stretch
        return Samples(
            self.sensor, first.source, times, dict(zip(self.channels, columns, strict=True))
        )


class History:
    """The stored samples. `unwritten` has rows that still wait for the disk, by sensor."""

    def __init__(self, config: Config, unwritten: Mapping[str, str] | None = None) -> None:
        self._config, self._unwritten = config, unwritten or {}
        self._turning_points = cache(SampleFile.turning_points)

    @cached_property
    def _files(self) -> dict[str, list[SampleFile]]:
        return {name: files_in(each) for name, each in sensor_folders(self._config.log.dir).items()}

    def files_of(self, sensor: str) -> list[SampleFile]:
        return self._files.get(sensor.casefold(), [])

    def first_row(self, sensor: str) -> Stamp | None:
        return next((f.first for f in self.files_of(sensor) if files.is_intact(f.path)), None)

    def samples(
        self, name: str, start: Position = BEGINNING, days: tuple[str, str] = ("", "~")
    ) -> Iterator[StoredSamples]:
        """From `start`, or from a little before; and only from the files of these `days`."""
        sensor, catalogue = self._config.sensors[name], self.files_of(name)
        index = bisect_right(catalogue, start, key=lambda file: file.first.position) - 1
        while index > 0 and not files.is_intact(catalogue[index].path):
            index -= 1
        wanted = [f for f in catalogue[max(0, index) :] if days[0] <= f.path.name[:10] <= days[1]]
        stored = (
            (stretch, (channels, file.path))
            for file in wanted
            if (channels := channels_of(file, catalogue, sensor))
            for stretch in file.stretches(start)
        )
        waiting = filter(None, rows.parse(self._unwritten.get(name, ""), len(sensor.channels)))
        everything = chain(stored, ((each, (list(sensor.channels), Path())) for each in waiting))
        reached = BEGINNING
        for stretch, (channels, _) in damage.believable(
            everything, lambda of: damage.report(of[1])
        ):
            if stretch.last.position > reached:  # rows that repeat are given once
                if stretch.first.position <= reached:
                    stretch = stretch.rows(bisect_right(stretch.times, reached.uptime))
                reached = stretch.last.position
                yield StoredSamples(name, channels, stretch)

    def end_of_day(self, sensor: str, day: str) -> Position:
        """A position after which the sensor has no rows of that day or before, by any clock."""
        later = takewhile(lambda file: file.path.name[:10] > day, reversed(self.files_of(sensor)))
        return min((file.first.position for file in later), default=END)

    def turning_points(self, boot: int) -> list[Stamp]:
        """Rows of one boot, among them its last, and its first and last with a trusted clock."""
        found: list[Stamp] = []
        for catalogue in self._files.values():
            boots = [file.first.position.boot for file in catalogue]
            near = catalogue[max(0, bisect_left(boots, boot) - 1) : bisect_right(boots, boot)]
            for index, file in enumerate(near):
                # Between two files that begin alike, the clock is taken to have stayed so.
                trusts = {each.first.clock.is_trusted for each in near[index : index + 2]}
                if index in (0, len(near) - 1) or len(trusts) > 1 or file is near[1]:
                    found += self._turning_points(file)
        return [stamp for stamp in found if stamp.position.boot == boot]

    def latest_boot(self) -> int:
        lasts = (catalogue[-1].last() for catalogue in self._files.values() if catalogue)
        return max((rows.first.position.boot for rows in lasts if rows), default=0)

    def rewind_rows(self, sensor: str, count: int) -> Position:
        """A position that at least the sensor's last `count` rows come after."""
        for file in reversed(self.files_of(sensor)):
            count -= sum(text.count("\n") for text in files.chunks(file.path))
            if count < 0:
                return file.first.position
        return BEGINNING


class Merge:
    """Several sensors' samples, in batches that each cover one stretch of one boot."""

    def __init__(self, streams: Iterable[Iterator[StoredSamples]]) -> None:
        self._heads = {stream: head for stream in streams if (head := next(stream, None))}

    def next_row(self) -> Stamp | None:
        return min((head.stretch.first for head in self._heads.values()), default=None)

    def take(self, limit: Position = END) -> list[StoredSamples]:
        """The next batch, none of it after `limit`. Empty when there is no more."""
        stop = min((limit, *(head.stretch.last.position for head in self._heads.values())))
        batch = []
        for stream, head in list(self._heads.items()):
            stretch = head.stretch
            if stretch.last.position <= stop:
                batch.append(head)
                if following := next(stream, None):
                    self._heads[stream] = following
                else:
                    del self._heads[stream]
            elif stretch.first.position <= stop:
                count = bisect_right(stretch.times, stop.uptime)
                batch.append(head._replace(stretch=stretch.rows(0, count)))
                self._heads[stream] = head._replace(stretch=stretch.rows(count))
        return batch


def channels_of(file: SampleFile, others: Sequence[SampleFile], sensor: SensorConfig) -> list[str]:
    """A file's columns, as the configuration spells them. Empty if they cannot be told."""
    names, source = file.channels, file.first.source
    known = {each.channels for each in others if each.first.source == source and each is not file}
    known |= {tuple(sensor.channels)} if rows.source_of(sensor) == source else set()
    alike = [each for each in known if all(each) and len(each) == len(names)]
    if not all(names) or (names not in known and len(alike) == 1):
        # One digit tells an ADC's inputs apart, so that may be a change of settings.
        changed = [
            pair
            for pair in zip(*map(",".join, [names, *alike[:1]]), strict=False)
            if len({*pair}) > 1
        ]
        is_one_letter = len(changed) == 1 and len(",".join(names)) == len(",".join(alike[0]))
        if len(alike) == 1 and (
            not all(names) or (is_one_letter and not "".join(changed[0]).isdigit())
        ):
            damage.report(file.path, "its header is damaged, so it is read like the other files")
            names = alike[0]
        elif not all(names):
            damage.report(file.path, "passing over it, as its header is damaged")
            return []
        elif is_one_letter:
            damage.report(
                file.path, f"it alone has the columns {', '.join(names)}; is that damage?"
            )
    spelt = {name.casefold(): name for name in sensor.channels}
    return [spelt.get(name.casefold(), name) for name in names]
