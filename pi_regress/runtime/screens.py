"""Which screen the display should show."""

from __future__ import annotations

from collections.abc import Mapping

from pi_regress.config.values import Config, WebConfig
from pi_regress.displays.base import Screen
from pi_regress.engine.stepper import Stepper
from pi_regress.hardware.network import reachable_host
from pi_regress.outputs.layout import Layout
from pi_regress.outputs.pager import PAGE_SECONDS, Pager
from pi_regress.report.report import FitReport, is_certain
from pi_regress.runtime.sampler import Sampler
from pi_regress.times import SECOND, Millis


class ScreenChooser:
    """Turns the pages, and composes the screen for the one that is showing."""

    def __init__(self, config: Config, samplers: Mapping[str, Sampler], pace: float) -> None:
        self._config, self._samplers, self._pace = config, samplers, pace
        display = config.display
        size = (display.columns, display.rows) if display else (16, 2)
        self.columns = size[0]
        self._layout = Layout(*size, has_button=config.button is not None)
        self._plot_width = display.plot_width if display else 0
        self._pager = Pager(list(config.fits))
        self._alarms_on: list[str] = []
        self._directions: dict[str, int] = {}
        self.screen = Screen(())

    @property
    def fit_showing(self) -> str | None:
        return self._pager.fit

    def turn_page(self, now: Millis) -> None:
        self._pager.next(self._seconds(now))

    def show_fit(self, now: Millis, name: str) -> None:
        self._pager.show_fit(self._seconds(now), name)

    def direction(self, report: FitReport) -> int:
        """The arrow: 1 or -1 once the interval excludes zero, and until it clearly does not."""
        slope, ci95 = report.get("slope") or 0, report.get("ci95")
        if is_certain(report.values):
            return 1 if slope > 0 else -1
        shown = self._directions.get(report.fit.name, 0)
        return shown if ci95 is not None and slope * shown > ci95 / 2 else 0

    def update(self, stepper: Stepper, disk: str | None) -> Screen:
        """`disk` is what is wrong with the disk, if anything."""
        config, layout, now = self._config, self._layout, stepper.now
        alarms = [name for name, is_on in stepper.engine.alarm_states.items() if is_on]
        for new in set(alarms).difference(self._alarms_on):
            self._pager.show_notice(self._seconds(now), alarms.index(new))
        self._alarms_on = alarms
        notice, overleaf = self._pager.update(self._seconds(now), len(alarms) + bool(disk))
        name = self._pager.fit
        if notice is not None and notice < len(alarms):
            alarm = config.alarms[alarms[notice]]
            report = stepper.report(alarm.fit)
            screen = Screen(layout.alarm_page(alarm, report, self.direction(report)))
        elif notice is not None and disk:
            screen = Screen(layout.message("DISK: not saving", disk))
        elif config.web and self._is_time_for_address(now):
            screen = Screen(self._address_page(config.web))
        elif name is None:
            screen = Screen(layout.message("pi-regress", "no fits"))
        elif quiet := (report := stepper.report(name, self._plot_width)).get("waiting_for"):
            screen = Screen(self._fault_page(name, quiet))
        else:
            self._directions[name] = self.direction(report)
            lines = layout.fit_page(report, self._directions[name], overleaf=overleaf)
            screen = Screen(lines, report.plot.points, report.plot.curve)
        self.screen = screen
        return screen

    def _is_time_for_address(self, now: Millis) -> bool:
        """Once a minute, unless someone has just asked for a fit's page."""
        return self._seconds(now) % 60 < PAGE_SECONDS and not self._pager.is_lingering

    def _address_page(self, web: WebConfig) -> list[str]:
        host = reachable_host(web.listen)
        if len(address := f"{host}:{web.port}") <= self.columns:
            return self._layout.message("Web page", address)
        return self._layout.message(f"Web port {web.port}", host)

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
