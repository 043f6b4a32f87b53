"""Driving an engine through time.

Reports, alarm checks and resets fall on moments that depend on the uptime alone, however the
samples are batched. That is why a replay gives what the daemon gave.
"""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from math import inf

from pi_regress.engine.engine import Engine
from pi_regress.engine.messages import Event, Report, Reset, Samples
from pi_regress.times import SECOND, Millis

LONGEST_SILENCE_REPORTED = 100  # reports; the daemon was off, most likely


class Player:
    def __init__(self, engine: Engine, report_every: Millis | None) -> None:
        self.engine, self.report_every = engine, report_every
        self.checks_alarms = True
        self.now = -1
        watched = (alarm.fit.readings[0].every for alarm in engine.alarms.values())
        self._check_every = max(SECOND, min((10 * SECOND, *watched)))

    def boot(self, anchor: Millis | None, uptime: Millis) -> bool:
        """See `Engine.boot`. `uptime` is that of the first thing to be played."""
        self.now = uptime - 1
        return self.engine.boot(anchor, uptime)

    def play(
        self, batch: Sequence[Samples], resets: Sequence[Reset], until: Millis
    ) -> Iterator[Report | Event]:
        """Play everything up to `until`, which nothing in `batch` or `resets` comes after."""
        engine, waiting, fed = self.engine, deque(resets), [0] * len(batch)
        check_every = self._check_every if self.checks_alarms and engine.alarms else None
        while True:
            report_at = _next_multiple(self.now, self.report_every)
            check_at = _next_multiple(self.now, check_every)
            stop = int(min(until, report_at, check_at, waiting[0].time if waiting else inf))
            due = {}
            for index, samples in enumerate(batch):
                start, end = fed[index], bisect_right(samples.times, stop, fed[index])
                if end > start:
                    is_whole = end - start == len(samples.times)
                    due[samples.sensor] = samples if is_whole else samples.rows(start, end)
                    fed[index] = end
            if due:
                engine.feed(due)
            while waiting and waiting[0].time <= stop:
                engine.reset(waiting[0].fit, waiting.popleft().time)
            if stop == check_at:
                engine.check_alarms(stop)
            yield from engine.advance(stop)
            self.now = max(self.now, stop)
            if stop == report_at:
                report = engine.report(stop)
                yield report
                if not due and all(fit.state in ("stale", "done") for fit in report.fits):
                    ahead = [
                        s.times[i] for s, i in zip(batch, fed, strict=True) if i < len(s.times)
                    ]
                    self._skip_to(min((until, *ahead, *(reset.time for reset in waiting))))
            if stop >= until:
                return

    def _skip_to(self, resumes: Millis) -> None:
        is_long = resumes - self.now > LONGEST_SILENCE_REPORTED * (self.report_every or 0)
        if is_long and all(alarm.contrary_since is None for alarm in self.engine.alarms.values()):
            self.now = resumes - 1


def _next_multiple(now: Millis, step: Millis | None) -> float:
    return (now // step + 1) * step if step else inf
