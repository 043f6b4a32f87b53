"""One channel's readings: calibrated, checked, and remembered for as long as they are fresh."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import compress
from math import nan

from pi_regress.config.values import Channel
from pi_regress.settings.setting import LARGEST
from pi_regress.times import SECOND, Millis

FRESH_INTERVALS = 3


def patience_for(every: Millis) -> Millis:
    """How long a reading stays fresh. Fast sensors get longer, or any hiccup would blank them."""
    return max(FRESH_INTERVALS * every, 2 * SECOND)


class Readings:
    """One channel's good readings in the current batch, and its latest."""

    def __init__(self, channel: Channel, every: Millis) -> None:
        self.channel, self.every = channel, every
        self.patience = patience_for(every)
        self.rejected = 0
        self.forget()

    def forget(self) -> None:
        self.times: Sequence[Millis] = ()
        self.values: Sequence[float] = ()
        self.latest: tuple[Millis, float] | None = None
        self._before_batch: tuple[Millis, float] | None = None
        self.extrapolated = False

    def update(self, times: Sequence[Millis], raw: Sequence[float]) -> None:
        """Make these the current batch, less the readings that no fit may see."""
        self._before_batch = self.latest
        channel, values = self.channel, raw
        if channel.is_calibrated:
            values = list(map(channel.calibrated, raw))
        if channel.valid or not sum(map(abs, values)) < LARGEST:
            good = list(map(channel.is_valid, values))
            self.rejected += good.count(False)
            times, values = list(compress(times, good)), list(compress(values, good))
            raw = list(compress(raw, good))
        self.times, self.values = times, values
        if times:
            self.latest = times[-1], values[-1]
            if holds := channel.calibrated_for:
                self.extrapolated = not holds[0] <= raw[-1] <= holds[1]

    def at(self, moments: Sequence[Millis]) -> Sequence[float]:
        """The latest reading at each moment of the batch, or NaN if that is too old."""
        if moments is self.times:
            return self.values
        values, oldest = [], FRESH_INTERVALS * self.every
        for moment in moments:
            index = bisect_right(self.times, moment) - 1
            found = (self.times[index], self.values[index]) if index >= 0 else self._before_batch
            values.append(found[1] if found and moment - found[0] <= oldest else nan)
        return values

    def value_at(self, now: Millis) -> float | None:
        return self.latest[1] if self.latest and now - self.latest[0] <= self.patience else None

    def overdue_after(self, awake_since: Millis) -> Millis:
        return (self.latest[0] if self.latest else awake_since) + self.patience

    def is_overdue(self, now: Millis, awake_since: Millis) -> bool:
        return now > self.overdue_after(awake_since)
