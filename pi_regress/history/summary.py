"""What a plot and a fit need of some consecutive readings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import sub
from typing import Any, NamedTuple

from pi_regress.engine.readings import patience_for
from pi_regress.regression.sums import Sums
from pi_regress.times import Millis


class Summary(NamedTuple):
    """The extremes and the exact sums of at least one reading, against Unix time."""

    first: Millis
    last: Millis
    """The earliest and the latest time, wherever a step of the clock has put them."""
    low: float
    high: float
    is_trusted: bool
    interval: Millis
    """The usual time between readings, which the configuration may since have changed."""
    sums: Sums

    @classmethod
    def of(
        cls, times: Sequence[Millis], values: Sequence[float], is_trusted: bool, interval: Millis
    ) -> Summary:
        """The times must rise."""
        sums = Sums.of([times, values])
        return cls(times[0], times[-1], min(values), max(values), is_trusted, interval, sums)

    @classmethod
    def merged(cls, parts: Sequence[Summary]) -> Summary:
        if len(parts) == 1:
            return parts[0]
        firsts, lasts, lows, highs, trusts, intervals, sums = zip(*parts, strict=True)
        extremes = min(firsts), max(lasts), min(lows), max(highs)
        return cls(*extremes, all(trusts), max(intervals), sum(sums[1:], sums[0]))

    @classmethod
    def from_json(cls, fields: list[Any]) -> Summary:
        return cls._make((*fields[:6], Sums(tuple(fields[8:]), tuple(fields[6:8]))))

    def to_json(self) -> list[Any]:
        return [*self[:6], *self.sums.shifts, *self.sums.totals]


def between_gaps(times: Sequence[Millis]) -> Iterator[tuple[int, int, Millis]]:
    """The start and stop of each run of rising times that has no gap, and the usual interval.

    >>> list(between_gaps([0, 1000, 2000, 3000, 9000, 10_000]))
    [(0, 4, 1000), (4, 6, 1000)]
    """
    steps = list(map(sub, times[1:], times))
    interval = sorted(steps)[len(steps) // 2] if len(steps) > 2 else 0
    patience = patience_for(interval)
    cuts = [index for index, step in enumerate(steps, 1) if step > patience]
    return ((start, stop, interval) for start, stop in pairwise([0, *cuts, len(times)]) if stop)
