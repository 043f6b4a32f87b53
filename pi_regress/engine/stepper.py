"""Moving an engine through the uptime of one boot after another.

Reports, alarm checks and resets fall on moments that depend on the uptime and the samples alone,
however those are batched. That is why a replay gives what the daemon gave.
"""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from math import inf

from pi_regress.engine.engine import Engine
from pi_regress.inputs import FOR_A_FIT, Command, Gap, Kind, Samples
from pi_regress.report.report import Event, FitReport, Report
from pi_regress.times import SECOND, Millis

LONGEST_SILENCE_REPORTED = 100  # reports; nothing was running, most likely


class Stepper:
    """Feeds an engine, checks its alarms and has it report, each when it is due.

    Its callers speak in uptime. The engine's time is that plus `shift`.
    """

    def __init__(self, engine: Engine, report_every: Millis | None = None) -> None:
        self.engine, self._report_every, self._checks_alarms = engine, report_every, False
        self.now, self.shift, self._started = -1, 0, 0
        watched = (engine.fits[alarm.config.fit].config.every for alarm in engine.alarms.values())
        shortest = max(SECOND, min(watched, default=0))
        self._check_step = min(10 * SECOND, shortest)
        self._longest_unchecked = shortest - shortest % self._check_step

    def begin_alarms(self) -> None:
        self._checks_alarms = bool(self.engine.alarms)

    def begin_reports(self, every: Millis) -> None:
        self._report_every = every

    def start(self, uptime: Millis, shift: Millis, gap: Gap = Gap.KNOWN) -> list[Event]:
        """Leap to a daemon's start. Return the ends of runs that fell due while none ran."""
        self.now, self.shift, self._started = uptime - 1, shift, uptime
        self.engine.start(uptime + shift, gap)
        return [event._replace(time=uptime) for event in self.engine.advance(uptime + shift)]

    def update(
        self,
        batch: Sequence[Samples],
        commands: Sequence[Command],
        until: Millis,
        *,
        reports: bool = True,
    ) -> Iterator[Report | Event]:
        """Go on to `until`, which nothing in `batch` or `commands` comes after.

        `reports` says whether they are wanted. Where they are not, some may still come.
        """
        engine, shift = self.engine, self.shift
        # Without reports, alarms would be checked all through a silence of any length.
        report_every = self._report_every if reports or self._checks_alarms else None
        waiting = deque(command for command in commands if command.kind in FOR_A_FIT)
        fed = [0] * len(batch)
        if shift:
            batch = [s._replace(times=[time + shift for time in s.times]) for s in batch]

        def coming() -> list[Millis]:
            pairs = zip(batch, fed, strict=True)
            return [s.times[index] - shift for s, index in pairs if index < len(s.times)]

        while True:
            report_at, check_at = self._next_multiple(report_every), inf
            if self._checks_alarms:
                check_at = self._next_multiple(self._longest_unchecked)
                if self._check_step < self._longest_unchecked:
                    check_at = min(check_at, self._next_early_check(coming()))
            stop = int(min(until, report_at, check_at, waiting[0].time if waiting else inf))
            due = {}
            for index, samples in enumerate(batch):
                start, end = fed[index], bisect_right(samples.times, stop + shift, fed[index])
                if end > start:
                    is_whole = end - start == len(samples.times)
                    due[samples.sensor] = samples if is_whole else samples.rows(start, end)
                    fed[index] = end
            if due:
                engine.update(due)
            while waiting and waiting[0].time <= stop:
                yield from self._obey(waiting.popleft())
            if stop == check_at:
                engine.check_alarms(stop + shift)
            yield from self._events_until(stop)
            self.now = max(self.now, stop)
            if stop == report_at and (reports or not due):
                yield (report := self.report_all())
                if not due and all(fit.state in ("stale", "done") for fit in report.fits):
                    self._skip_to(min([until, *coming(), *(each.time for each in waiting)]))
            if stop >= until:
                return

    def report(self, name: str, points: int = 0) -> FitReport:
        return self.engine.report(name, self.now + self.shift, points)

    def report_all(self) -> Report:
        engine, now = self.engine, self.now + self.shift
        return Report(self.now, [engine.report(name, now) for name in engine.fits])

    def _obey(self, command: Command) -> Iterator[Event]:
        if fit := self.engine.fit_called(command.subject):
            fit.obey(command, command.time + self.shift)
            yield from self._events_until(command.time)
            # A run that begins with the daemon is no news.
            if command.kind is Kind.RESET and command.time > self._started:
                yield Event(command.time, "reset", {"fit": fit.config.name})
            elif command.kind is Kind.LABEL:
                yield Event(command.time, "label", {"fit": fit.config.name, **command.details})

    def _events_until(self, uptime: Millis) -> list[Event]:
        events = self.engine.advance(uptime + self.shift)
        return events and [event._replace(time=event.time - self.shift) for event in events]

    def _next_multiple(self, step: Millis | None) -> float:
        return (self.now // step + 1) * step if step else inf

    def _next_early_check(self, coming: Sequence[Millis]) -> float:
        """Between a slow sensor's samples, alarms are checked only when something has changed."""
        moments = [*coming, *(time - self.shift for time in self.engine.alarm_deadlines())]
        steps = (time + -time % self._check_step for time in moments)
        return min((time for time in steps if time > self.now), default=inf)

    def _skip_to(self, resumes: Millis) -> None:
        is_long = resumes - self.now > LONGEST_SILENCE_REPORTED * (self._report_every or 0)
        if is_long and max(self.engine.alarm_deadlines(), default=-inf) < self.now + self.shift:
            self.now = resumes - 1
