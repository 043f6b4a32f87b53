"""One channel's stored readings: the fit and the plot of any range, and its rows."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from pi_regress.config.values import Channel, Config
from pi_regress.engine.readings import Readings, patience_for
from pi_regress.regression.line import RollingLine
from pi_regress.storage.history import History
from pi_regress.times import Millis


class Bucket(NamedTuple):
    """The rows behind one point of a plot."""

    time: Millis
    low: float
    mean: float
    high: float
    n: int
    is_trusted: bool
    follows_gap: bool


class Overview(NamedTuple):
    """The line through a range's valid, calibrated readings, and their plot."""

    n: int
    slope: float | None
    intercept: float | None
    r2: float | None
    ci95: float | None
    low: float | None
    high: float | None
    buckets: list[Bucket]


class ChannelHistory:
    """The stored readings of one channel."""

    def __init__(self, config: Config, channel: Channel) -> None:
        self._config, self._channel = config, channel
        self._every = config.sensors[channel.sensor].every

    def overview(self, start: float, end: float, most: int = 500) -> Overview:
        batches = self.rows(start, end)
        rows = [(*row, trust) for ts, ys, trust in batches for row in zip(ts, ys, strict=True)]
        if not rows:
            return Overview(0, None, None, None, None, None, None, [])
        line = RollingLine()
        for time, value, _ in rows:
            line.add(time, value)
        last = rows[-1][0]
        rows.sort()
        reached = first = rows[0][0]
        width, buckets = (rows[-1][0] + 1 - first) / most, []
        for _, group in groupby(rows, lambda row: (row[0] - first) // width):
            ts, ys, trusts = zip(*group, strict=True)
            gap, n = ts[0] - reached > max(width, patience_for(self._every)), len(ts)
            buckets.append(Bucket(sum(ts) // n, min(ys), sum(ys) / n, max(ys), n, all(trusts), gap))
            reached = ts[-1]
        fit = line.fit()
        numbers = (fit.slope, fit.predict(last), fit.r2, fit.ci95) if fit else (None,) * 4
        low, high = min(b.low for b in buckets), max(b.high for b in buckets)
        return Overview(len(rows), *numbers, low, high, buckets)

    def rows(
        self, start: float, end: float
    ) -> Iterator[tuple[Sequence[Millis], Sequence[float], bool]]:
        readings = Readings(self._channel, self._every)
        for stored in History(self._config).samples(self._channel.sensor):
            if raw := stored.samples.columns.get(self._channel.name):
                offset, is_trusted = stored.stretch.first.clock
                readings.update([time + offset for time in stored.stretch.times], raw)
                pairs = zip(readings.times, readings.values, strict=True)
                if kept := [pair for pair in pairs if start <= pair[0] <= end]:
                    yield [t for t, _ in kept], [y for _, y in kept], is_trusted
