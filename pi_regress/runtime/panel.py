"""Which screen the display should show."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from pi_regress.config.values import Config
from pi_regress.displays.base import Screen
from pi_regress.engine.engine import Engine
from pi_regress.engine.messages import FitReport
from pi_regress.outputs.layout import Layout
from pi_regress.outputs.pager import Pager
from pi_regress.runtime.sampler import Sampler
from pi_regress.times import SECOND, Millis


class Panel:
    """Composes the screens, in the main thread."""

    def __init__(self, config: Config, samplers: Mapping[str, Sampler], pace: float) -> None:
        self._config, self._samplers, self._pace = config, samplers, pace
        display = config.display
        size = (display.columns, display.rows) if display else (16, 2)
        self.columns = size[0]
        self._layout = Layout(*size, has_button=config.button is not None)
        self._plot_width = display.plot_width if display else 0
        self._pager = Pager(list(config.fits))
        self._alarms_on: list[str] = []
        self.screen = Screen(())

    @property
    def fit_showing(self) -> str | None:
        return self._pager.fit

    def turn_page(self, now: Millis) -> None:
        self._pager.next(self._seconds(now))

    def show_fit(self, now: Millis, name: str) -> None:
        self._pager.show_fit(self._seconds(now), name)

    def compose(
        self, now: Millis, engine: Engine, report_on: Callable[[str], FitReport], disk: str | None
    ) -> Screen:
        config, layout = self._config, self._layout
        alarms = [name for name, alarm in engine.alarms.items() if alarm.is_on]
        for new in set(alarms).difference(self._alarms_on):
            self._pager.show_notice(self._seconds(now), alarms.index(new))
        self._alarms_on = alarms
        notice, overleaf = self._pager.update(self._seconds(now), len(alarms) + bool(disk))
        name = self._pager.fit
        if notice is not None and notice < len(alarms):
            alarm = config.alarms[alarms[notice]]
            screen = Screen(layout.alarm_page(alarm, config.fits[alarm.fit], report_on(alarm.fit)))
        elif notice is not None and disk:
            screen = Screen(layout.message("DISK: not saving", disk))
        elif name is None:
            screen = Screen(layout.message("pi-regress", "no fits"))
        elif (report := report_on(name)).quiet:
            screen = Screen(self._fault_page(name, report.quiet))
        else:
            lines = layout.fit_page(config.fits[name], report, overleaf=overleaf)
            has_plot = self._plot_width and report.estimate.intercept is not None
            plot = engine.fits[name].model.plot(self._plot_width) if has_plot else ((), ())
            screen = Screen(lines, *plot)
        self.screen = screen
        return screen

    def _fault_page(self, fit: str, sensor: str) -> list[str]:
        sampler = self._samplers[sensor]
        driver = sampler.sensor.driver
        if fault := sampler.fault:
            advice = f"check {driver.place} wires" if driver.place else "see the log"
            return self._layout.fault_page(sensor, fault.brief, advice)
        for channel in self._config.fits[fit].channels:
            if channel.sensor == sensor and channel.name in driver.lacks:
                return self._layout.fault_page(sensor, "wrong chip", f"has no {channel.name}")
        return self._layout.fault_page(sensor, "no reading", "out of range?")

    def _seconds(self, now: Millis) -> float:
        return now / SECOND / self._pace
