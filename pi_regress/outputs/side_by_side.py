"""All sensors' stored samples as one CSV.

Sensors are never read at quite the same moment. So there is a row for each sample of the
fastest one, holding the others' latest fresh readings, just as a fit would pair them.
"""

from bisect import insort
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, repeat
from math import nan

from pi_regress.config.values import Channel, Config, SensorConfig
from pi_regress.engine.readings import Readings
from pi_regress.outputs.runs import stored_runs
from pi_regress.storage.history import History, Merge, StoredSamples
from pi_regress.storage.rows import RAW, Position
from pi_regress.times import Millis


def side_by_side(config: Config, first: str, last: str, *, raw: bool) -> Iterator[str]:
    """The text, in pieces. `first` and `last` are time stamps."""
    history, days = History(config), (first[:10], last[:10])
    sensors = [_Sensor(sensor, raw) for sensor in config.sensors.values()]
    channels = (c for sensor in config.sensors.values() for c in sensor.channels.values())
    names = (f"{c} ({RAW})" if raw and c.is_calibrated else str(c) for c in channels)
    typed = {name: f"{name}.{fit.entered}" for name, fit in config.fits.items() if fit.entered}
    yield ",".join(["time", *names, *typed.values(), "clock"]) + "\n"
    points = deque(_point_lines(config, list(typed), raw) if typed else ())
    merge, boot = Merge(history.samples(name, days=days) for name in config.sensors), None
    while batch := merge.take():
        by_name = {stored.sensor: stored for stored in batch}
        before, boot = boot, batch[0].stretch.first.position.boot
        for sensor in sensors:
            sensor.update(by_name, is_new_boot=boot != before)
        times, stamps, clocks = _rows(sorted(sensors, key=lambda sensor: sensor.pulse.every))
        columns = (column for sensor in sensors for column in sensor.cells(times))
        blanks = [[""] * len(times)] * len(typed)
        rows = map(",".join, zip(stamps, *columns, *blanks, clocks, strict=True))
        lines = [*compress(rows, [first <= stamp <= last for stamp in stamps]), ""]
        while points and points[0][0] <= (boot, max(times, default=0)):
            if first <= (line := points.popleft()[1])[:24] <= last:
                insort(lines, line, hi=len(lines) - 1)
        yield "\n".join(lines).replace(",nan", ",")
    yield from (f"{line}\n" for _, line in points if first <= line[:24] <= last)


def _point_lines(config: Config, fits: Sequence[str], raw: bool) -> list[tuple[Position, str]]:
    """A row for each typed point, with its y under its channel."""
    channels = [c for sensor in config.sensors.values() for c in sensor.channels.values()]
    found = []
    for run in stored_runs(config):
        for point in run["points"]:
            stamp, y = point["stored"], point["reading"] if raw else f"{point['y']:.12g}"
            cells = [y * (channel == config.fits[run["fit"]].y) for channel in channels]
            cells += [repr(point["x"]) * (name == run["fit"]) for name in fits]
            clock = "set" if stamp.clock.is_trusted else "unset"
            found.append((stamp.position, ",".join([point["time"], *cells, clock])))
    return sorted(found)


class _Sensor:
    """One sensor's readings in the batch that is being written."""

    def __init__(self, sensor: SensorConfig, raw: bool) -> None:
        channels = (
            Channel(*channel[:3]) if raw else channel for channel in sensor.channels.values()
        )
        self.readings = [Readings(channel, sensor.every) for channel in channels]
        self.pulse = Readings(Channel(sensor.name, "", ""), sensor.every)
        """Zero at each of its samples."""

    def update(self, batch: Mapping[str, StoredSamples], *, is_new_boot: bool) -> None:
        self.stored = batch.get(self.pulse.channel.sensor)
        times, columns = self.stored.samples[2:] if self.stored else ((), {})
        for reading in (*self.readings, self.pulse):
            if is_new_boot:
                reading.forget()
            absent = 0.0 if reading is self.pulse else nan
            reading.update(times, columns.get(reading.channel.name) or [absent] * len(times))

    def cells(self, times: Sequence[Millis]) -> Iterator[Iterator[str]]:
        for reading in self.readings:
            values = reading.at(times)
            if reading.times is not self.pulse.times:  # a missing reading stays missing
                gaps = set(self.pulse.times).difference(reading.times)
                values = [nan if t in gaps else v for t, v in zip(times, values, strict=True)]
            yield map("{:.12g}".format if reading.channel.is_calibrated else repr, values)


def _times_of(stored: StoredSamples) -> tuple[Sequence[Millis], Sequence[str], Sequence[str]]:
    first, times, _, wall_times = stored.stretch
    return times, wall_times, ["set" if first.clock.is_trusted else "unset"] * len(times)


def _rows(
    fastest_first: Sequence[_Sensor],
) -> tuple[Sequence[Millis], Sequence[str], Sequence[str]]:
    """Where the faster sensors are silent, a slower one's samples make the rows."""
    if len(fastest_first) == 1 and (only := fastest_first[0].stored):
        return _times_of(only)
    rows: list[tuple[Millis, str, str]] = []
    for rank, sensor in enumerate(fastest_first):
        if stored := sensor.stored:
            times = stored.stretch.times
            faster = zip(repeat(nan), *(other.pulse.at(times) for other in fastest_first[:rank]))
            own = zip(*_times_of(stored), strict=True)
            rows += compress(own, (0.0 not in pulses for pulses in faster))
    rows.sort()
    return [row[0] for row in rows], [row[1] for row in rows], [row[2] for row in rows]
