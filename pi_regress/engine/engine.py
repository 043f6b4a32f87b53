"""All the fits and alarms of a configuration.

Callers speak in the uptime of the boot in hand. Inside, a boot whose wall clock was ever
trusted is *anchored*: its times are moved onto Unix time, where they join other boots'.
"""

from collections.abc import Iterable, Mapping
from math import isfinite, nan
from typing import Any

from pi_regress.config.values import Config
from pi_regress.engine.alarm import Alarm
from pi_regress.engine.fit import Fit
from pi_regress.engine.messages import Event, FitReport, Report, Samples
from pi_regress.engine.reading import Reading
from pi_regress.regression.window import Window
from pi_regress.times import Millis


class Engine:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.readings = {
            channel: Reading(channel, sensor.every)
            for sensor in config.sensors.values()
            for channel in sensor.channels.values()
        }
        self.fits = {
            name: Fit(fit, self.readings, self._announce) for name, fit in config.fits.items()
        }
        self.alarms = {name: Alarm(a, self.fits[a.fit]) for name, a in config.alarms.items()}
        self._events: list[Event] = []
        self._sources: dict[str, str] = {}
        self._anchor: Millis | None = None
        self._shift = self._awake_since = 0
        self._last_anchored: Millis | None = None
        self._has_booted = False
        self.has_partial_runs = False
        """Earlier samples are still being read back, so a run's trend is no evidence."""

    def boot(self, anchor: Millis | None, uptime: Millis) -> bool:
        """Enter another boot, which began at the Unix time `anchor` if that is known.

        Return whether earlier samples can be joined to this boot's.
        """
        last, was_anchored = self._last_anchored, self._anchor is not None
        gap_is_known = anchor is not None and last is not None and anchor + uptime >= last
        self._anchor, self._shift = anchor, anchor or 0
        self.wake(uptime)
        if self._has_booted and not (gap_is_known and was_anchored):
            for reading in self.readings.values():
                reading.forget()
            for fit in self.fits.values():
                fit.interrupt(self._awake_since, "cut by a restart", may_rejoin=was_anchored)
                if anchor is not None:
                    fit.rejoin(gap_is_known=gap_is_known)
        self._has_booted = True
        return gap_is_known

    def wake(self, uptime: Millis) -> None:
        """Sampling starts now, so no sensor is overdue yet, and no condition has held for long."""
        self._awake_since = uptime + self._shift
        for alarm in self.alarms.values():
            alarm.contrary_since = None

    def feed(self, batch: Mapping[str, Samples]) -> None:
        """Take each sensor's samples from one stretch of time. Stretches must come in order."""
        shift, times = self._shift, {}
        for name, samples in batch.items():
            times[name] = [time + shift for time in samples.times] if shift else samples.times
            if self._sources.setdefault(name, samples.source) != samples.source:
                self._replace_sensor(name, samples.source, times[name][0])
            if self._anchor is not None:
                self._last_anchored = times[name][-1]
        for channel, reading in self.readings.items():
            if moments := times.get(channel.sensor):
                column = batch[channel.sensor].columns.get(channel.name)
                reading.take(moments, column or [nan] * len(moments))
            else:
                reading.take((), ())
        for fit in self.fits.values():
            fit.feed()

    def reset(self, name: str, uptime: Millis) -> None:
        if fit := self.fits.get(name):
            fit.reset(uptime + self._shift)

    def advance(self, uptime: Millis) -> list[Event]:
        """End the runs that are due, and return what has happened since the last call."""
        for fit in self.fits.values():
            fit.advance(uptime + self._shift)
        events, self._events = self._events, []
        return events

    def check_alarms(self, uptime: Millis) -> None:
        now, reports = uptime + self._shift, {}
        for name, alarm in self.alarms.items():
            if alarm.fit not in reports:
                alarm.fit.advance(now)
                reports[alarm.fit] = self.report_on(alarm.fit.config.name, uptime)
            if alarm.check(now, self._awake_since, reports[alarm.fit]):
                watched = alarm.watched(reports[alarm.fit])
                value = watched if watched is not None and isfinite(watched) else None
                self._announce(now, "alarm", self.alarm_fields(name) | {"value": value})

    def alarm_fields(self, name: str) -> dict[str, object]:
        alarm = self.alarms[name]
        config = alarm.config
        return {
            "alarm": name,
            "state": "on" if alarm.is_on else "off",
            "fit": config.fit,
            config.condition: config.limit.level if config.limit else config.state or "true",
        }

    def report(self, uptime: Millis) -> Report:
        return Report(
            uptime, [self.report_on(name, uptime) for name in self.fits], self.alarm_states
        )

    def report_on(self, name: str, uptime: Millis) -> FitReport:
        fit = self.fits[name]
        report = fit.report(uptime + self._shift, self._awake_since)
        # Part of a sliding window is a fit that is warming up. Part of a run is no fit at all.
        is_partial = self.has_partial_runs and not fit.config.is_sliding and not report.quiet
        return FitReport(name, "warming", report.value) if is_partial else report

    @property
    def alarm_states(self) -> dict[str, bool]:
        return {name: alarm.is_on for name, alarm in self.alarms.items()}

    def values(self, uptime: Millis) -> Iterable[tuple[Reading, float | None]]:
        return ((r, r.value_at(uptime + self._shift)) for r in self.readings.values())

    def save(self) -> dict[str, Any]:
        """What rereading a window's worth of samples would not bring back."""
        return {
            "fits": {key: state for fit in self._runs() for key, state in fit.save().items()},
            "alarms": {key: alarm.save() for key, alarm in self._alarms_by_key().items()},
            "windows": {name: window.numbering() for name, window in self._windows().items()},
            "sources": dict(self._sources),
            "last": self._last_anchored,
        }

    def load(self, saved: dict[str, Any]) -> None:
        """Take over the saved fits and alarms whose configuration is still the same."""
        for fit in self._runs():
            fit.load(saved["fits"])
        for name, window in self._windows().items():
            if name in saved["windows"]:
                window.renumber(*saved["windows"][name])
        self.load_alarms(saved)
        self._sources = saved["sources"] | self._sources
        self._last_anchored = saved["last"]

    def load_alarms(self, saved: dict[str, Any]) -> None:
        for key, alarm in self._alarms_by_key().items():
            if key in saved["alarms"]:
                alarm.load(saved["alarms"][key])

    def unsaved_runs(self, saved: dict[str, Any] | None) -> list[str]:
        """The `window: run` fits that `saved` cannot bring back."""
        known = saved["fits"].keys() if saved else set()
        return [fit.config.name for fit in self._runs() if known.isdisjoint(fit.keys)]

    def _runs(self) -> list[Fit]:
        return [fit for fit in self.fits.values() if not fit.config.is_sliding]

    def _windows(self) -> dict[str, Window]:
        return {name: fit.model.window for name, fit in self.fits.items() if fit.config.is_sliding}

    def _alarms_by_key(self) -> dict[str, Alarm]:
        return {f"{name} {alarm.config.condition}": alarm for name, alarm in self.alarms.items()}

    def _replace_sensor(self, name: str, source: str, now: Millis) -> None:
        self._sources[name] = source
        for fit in self.fits.values():
            if any(channel.sensor == name for channel in fit.config.channels):
                fit.interrupt(now, "sensor changed")
                fit.rejoin(gap_is_known=False)

    def _announce(self, now: Millis, name: str, fields: Mapping[str, object]) -> None:
        self._events.append(Event(now - self._shift, name, fields))
