"""All the fits and alarms of a configuration, on one time line that runs across boots."""

from collections.abc import Iterator, Mapping
from math import isfinite, nan
from typing import Any

from pi_regress.config.values import Config
from pi_regress.engine.alarm import Alarm
from pi_regress.engine.fit import Fit
from pi_regress.engine.readings import Readings
from pi_regress.inputs import Gap, Samples
from pi_regress.report.report import Detail, Event, FitReport
from pi_regress.times import Millis


class Engine:
    """Takes samples and resets in time order, and gives reports and events.

    A `provisional` engine knows only the newest samples, so its runs show no numbers.
    """

    def __init__(self, config: Config, *, provisional: bool = False) -> None:
        self.readings = {
            channel: Readings(channel, sensor.every)
            for sensor in config.sensors.values()
            for channel in sensor.channels.values()
        }
        self.fits = {
            name: Fit(fit, self.readings, self._announce) for name, fit in config.fits.items()
        }
        self.alarms = {
            name: Alarm(alarm, config.fits[alarm.fit].target, self.fits[alarm.fit].readings)
            for name, alarm in config.alarms.items()
        }
        self.is_provisional = provisional
        self._fits_by_folded_name = {name.casefold(): fit for name, fit in self.fits.items()}
        self._events: list[Event] = []
        self._sources: dict[str, str] = {}
        self._awake_since = 0

    def start(self, now: Millis, gap: Gap) -> None:
        """Sampling begins, so no sensor is overdue yet, and no condition has held for long."""
        self._awake_since = now
        for alarm in self.alarms.values():
            alarm.forget_progress()
        if gap is not Gap.KNOWN:
            for readings in self.readings.values():
                readings.forget()
            for fit in self.fits.values():
                fit.interrupt(now, gap, "cut by a restart")

    def update(self, batch: Mapping[str, Samples]) -> None:
        """Take in each sensor's samples from the next stretch of time."""
        for name, samples in batch.items():
            if self._sources.setdefault(name.casefold(), samples.source) != samples.source:
                self._replace_sensor(samples)
        for channel, readings in self.readings.items():
            if samples_now := batch.get(channel.sensor):
                column = samples_now.columns.get(channel.name)
                readings.update(samples_now.times, column or [nan] * len(samples_now.times))
            else:
                readings.update((), ())
        for fit in self.fits.values():
            fit.update()

    def fit_called(self, name: str) -> Fit | None:
        """In any letter case, since the record may be older than the present spelling."""
        return self._fits_by_folded_name.get(name.casefold())

    def drop_fit(self, name: str) -> None:
        """Spend no more time on a fit, which no alarm may watch."""
        del self.fits[name], self._fits_by_folded_name[name.casefold()]

    def advance(self, now: Millis) -> list[Event]:
        """End the runs that are due, and return what has happened since the last call."""
        for fit in self.fits.values():
            fit.advance(now)
        events, self._events = self._events, []
        return events

    def check_alarms(self, now: Millis) -> None:
        if now == self._awake_since:  # nothing has been read yet
            return
        details: dict[str, Detail] = {}
        for alarm in self.alarms.values():
            name, needs = alarm.config.fit, alarm.needs
            details[name] = max(needs, details.get(name, needs))
        reports: dict[str, FitReport] = {}
        for alarm in self.alarms.values():
            if (name := alarm.config.fit) not in reports:
                self.fits[name].advance(now)
                reports[name] = self.report(name, now, 0, details[name])
            if alarm.update(now, self._awake_since, reports[name]):
                watched = alarm.watched(reports[name])
                value = watched if watched is not None and isfinite(watched) else None
                self._announce(now, "alarm", alarm.fields() | {"value": value})

    def alarm_deadlines(self) -> Iterator[Millis]:
        """The moments at which an alarm may change, until the next sample comes."""
        for alarm in self.alarms.values():
            yield from alarm.deadlines(self._awake_since)

    def report(
        self, name: str, now: Millis, points: int = 0, detail: Detail = Detail.FULL
    ) -> FitReport:
        fit = self.fits[name]
        report = fit.report(now, self._awake_since, points, detail)
        # Part of a sliding window is a fit that is warming up. Part of a run is no fit at all.
        if self.is_provisional and not fit.config.is_sliding and report.state != "stale":
            return FitReport(fit.info, "warming", {"value": report.get("value")})
        return report

    @property
    def alarm_states(self) -> dict[str, bool]:
        return {name: alarm.is_on for name, alarm in self.alarms.items()}

    def save(self) -> dict[str, Any]:
        return {
            "fits": {name: fit.save() for name, fit in self._fits_by_folded_name.items()},
            "alarms": {name.casefold(): alarm.save() for name, alarm in self.alarms.items()},
            "sources": dict(self._sources),
        }

    def load(self, saved: dict[str, Any]) -> None:
        """Take over the saved fits that still hold. Their windows' rows must then come again."""
        for name, state in saved["fits"].items():
            if fit := self.fit_called(name):
                fit.load(state)

    def finish_loading(self, saved: dict[str, Any]) -> None:
        """Call it once the samples have reached the moment of the save."""
        self._sources = saved["sources"] | self._sources
        for name, state in saved["fits"].items():
            if fit := self.fit_called(name):
                fit.finish_loading(state)

    def load_alarms(self, saved: Mapping[str, dict[str, Any]]) -> None:
        for name, alarm in self.alarms.items():
            alarm.load(saved.get(name.casefold(), {}))

    def _replace_sensor(self, samples: Samples) -> None:
        self._sources[samples.sensor.casefold()] = samples.source
        for fit in self.fits.values():
            if any(channel.sensor == samples.sensor for channel in fit.config.channels):
                fit.interrupt(samples.times[0], None, "sensor changed")

    def _announce(self, now: Millis, name: str, fields: Mapping[str, Any]) -> None:
        self._events.append(Event(now, name, fields))
