"""One configured fit: its rows, its timed run, and the state that it reports."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import compress
from math import inf, isnan
from typing import Any

from pi_regress.config.values import Channel, FitConfig
from pi_regress.engine.entered import EnteredPoints
from pi_regress.engine.fingerprint import of_readings, of_result, of_sums
from pi_regress.engine.readings import Readings
from pi_regress.engine.series import Announce, Series
from pi_regress.engine.target import Target
from pi_regress.engine.timed_run import TimedRun
from pi_regress.inputs import Command, Gap, Kind
from pi_regress.models.base import Estimate
from pi_regress.report.report import NO_PLOT, Detail, FitReport
from pi_regress.times import DAY, Millis

WARM_RUN_SAMPLES = 10


class Fit:
    """Pairs its channels' readings into rows, fits them, and reports on them."""

    def __init__(
        self, config: FitConfig, readings: Mapping[Channel, Readings], announce: Announce
    ) -> None:
        self.config, self.info, self._announce = config, config.info, announce
        self.readings = [readings[channel] for channel in config.channels]
        self._y, self._others = self.readings[0], [readings[each] for each in config.others]
        self._target = Target(config)
        self._series = Series(config, self._target, announce)
        self._entered = EnteredPoints(config) if config.entered else None
        self._label: str | None = None
        self._run: TimedRun | None = None
        self._runs_begun = 0
        self._is_partial, self._rows_begin = False, -inf
        self.is_loading = False
        """From `load` to `finish_loading`, it ignores all that it had taken in before the save."""

    def update(self) -> None:
        """Take in the batch that the readings hold."""
        times, ys = self._y.times, self._y.values
        others = [readings.at(times) for readings in self._others] if self._others else []
        if others and any(isnan(sum(column)) for column in others):
            whole = [not any(map(isnan, row)) for row in zip(*others, strict=True)]
            times, ys = list(compress(times, whole)), list(compress(ys, whole))
            others = [list(compress(column, whole)) for column in others]
        if not times or self._entered is not None:
            return
        if self.is_loading:
            self._series.refill(times, ys, others)
        elif not self.config.run:
            self._series.update(times, ys, others)
        elif self._run and not self._run.result:
            part = self._run.update(times, ys)
            self._series.update(times[part], ys[part], [column[part] for column in others])
            if self._run.ends in times[part.stop : part.stop + 1]:  # so that it counts as reached
                self._target.update([times[part.stop]], [ys[part.stop]])

    def advance(self, now: Millis) -> None:
        """End a timed run that is due."""
        run = self._run
        if run and not (run.result or self.is_loading) and run.ends is not None and now >= run.ends:
            self._series.fit_held_rows()
            values = self._final_values(run.ends)
            self._finish(run.ends, values | run.judge(values))

    def obey(self, command: Command, now: Millis) -> None:
        """`now` is the command's moment on the engine's time line."""
        if command.kind is Kind.RESET:
            if not self.is_loading:
                self._reset(now)
            self._runs_begun, self._label = self._runs_begun + 1, None
        elif command.kind is Kind.LABEL:
            self._label = command.details.get("label")
        elif self._entered is not None and (point := self._entered.obey(command)):
            self._announce(now, "point" if command.kind is Kind.ENTER else "undo", point)

    def recall(self, command: Command) -> None:
        """Take up a command from before the first samples, as far as it needs none."""
        if self._entered is not None or command.kind is not Kind.RESET:
            self.obey(command, 0)
        else:
            self._runs_begun, self._label = self._runs_begun + 1, None

    @property
    def points_entered(self) -> int:
        return len(self._entered or ())

    def lacks_rows_before(self, time: Millis) -> None:
        """Earlier rows have been deleted, so a run that began before `time` is not whole."""
        if not self.is_loading:
            self._is_partial, self._rows_begin = True, time

    def interrupt(self, now: Millis, gap: Gap | None, reason: str) -> None:
        """A gap of unknown length comes next or, with no `gap`, another device's readings."""
        # The time between boots does not matter to a fit that has no use for time.
        is_timed = None in self.config.xs or self._run or 0 < (self.config.span or 0) < DAY
        if self.is_loading or self._entered is not None or (gap and not is_timed):
            return
        if self._run and not self._run.result:
            self._finish(now, {"verdict": "INVALID", "reason": reason})
        elif gap is Gap.BOUNDED or (gap and (self.config.spec.length or 0) >= DAY):
            self._series.cross_gap(now, gap)
        elif not self.config.run:
            self._target.skip_gap()
            self._start_afresh()

    def report(self, now: Millis, awake_since: Millis, points: int, detail: Detail) -> FitReport:
        """With about so many `points` to plot."""
        info, run, value = self.info, self._run, self._y.value_at(now)
        if run and run.result:
            return FitReport(info, "done", run.result)
        known = {"value": value, "run": run.number if run else None, "label": self._label}
        for readings in self.readings:
            if readings.is_overdue(now, awake_since):
                quiet = {"value": None, "waiting_for": readings.channel.sensor}
                return FitReport(info, "stale", known | quiet)
        if self.config.run and not run:
            return FitReport(info, "idle", known)
        if run and now < run.measures_from:
            return FitReport(info, "settling", known, run.measures_from - now)
        if value is None or detail is Detail.READING:
            return FitReport(info, "warming", known)
        rows, latest, is_full = self._rows, self._series.latest, detail is Detail.FULL
        estimate, level = rows.estimate(now, with_intervals=is_full), latest[1] if latest else value
        values, wait = self._values(estimate) | known, None
        if is_full and self.config.target and estimate.path:
            first = self._series.first_y()
            wait, forecast = self._target.forecast(now, first, level, rows.model, estimate)
            values |= forecast
        return FitReport(
            info,
            "ok" if self._is_warm() else "warming",
            values,
            run.ends - now if run and run.ends is not None and run.ends > now else None,
            wait and wait[:2],
            estimate.scatter,
            rows.plot(points, now, estimate) if points else NO_PLOT,
            level,
            self._series.filters.is_confirming,
        )

    def oldest_needed(self) -> float:
        """The time of the first row that must come again after a `load`."""
        return self._series.oldest_needed()

    def save(self) -> dict[str, Any]:
        return {
            "sums_for": of_sums(self.config),
            "result_for": of_result(self.config),
            "target_for": of_readings(self.config),
            "target": self._target.save(),
            "series": self._series.save(),
            "run": self._run and self._run.save(),
            "runs_begun": self._runs_begun,
            "is_partial": self._is_partial,
        }

    def load(self, saved: dict[str, Any]) -> None:
        """Take over what still holds under the present settings, if anything does."""
        if self._entered is not None:  # the stored commands have all of it
            return
        config, run = self.config, saved["run"]
        has_sums = saved["sums_for"] == of_sums(config)
        has_result = run and run["result"] and saved["result_for"] == of_result(config)
        self.is_loading = bool(has_sums or has_result)
        target = saved["target"] if saved["target_for"] == of_readings(config) else None
        target_is_new = self._target.load(target, with_this_run=self.is_loading)
        if has_sums:
            self._series.load(saved["series"], target_is_new=target_is_new)
            self._is_partial = saved["is_partial"]
        if self.is_loading and config.run and run:
            self._run = TimedRun.load(config, run)
            if self._run.result and not has_result and self._run.result["verdict"] != "INVALID":
                self._run.result = self._run.result | self._final_values(run["ends"])  # new units

    def finish_loading(self, saved: dict[str, Any]) -> None:
        if self.is_loading:  # the stored resets may have been damaged
            self._runs_begun = max(self._runs_begun, saved["runs_begun"])
        self.is_loading = False

    @property
    def _rows(self) -> Series | EnteredPoints:
        return self._series if self._entered is None else self._entered

    def _reset(self, now: Millis) -> None:
        self.advance(now)
        is_plain_run = not (self.config.run or self.config.is_sliding)
        if self._run and not self._run.result:
            self._finish(now, {"verdict": "INVALID", "reason": "aborted"})
        elif is_plain_run and self._runs_begun and len(self._rows.model):
            self._announce_result(now, self._final_values(now) | {"run": self._runs_begun})
        self._target.begin_run()
        self._start_afresh()
        self._is_partial = now < self._rows_begin
        self._run = self.config.run and TimedRun(self.config, self._runs_begun + 1, now)

    def _start_afresh(self) -> None:
        self._entered = EnteredPoints(self.config) if self.config.entered else None
        self._series, self._is_partial = Series(self.config, self._target, self._announce), False

    def _is_warm(self) -> bool:
        config, model = self.config, self._rows.model
        if config.min_span is not None:
            return model.covered() >= config.min_span
        if config.span and config.min_samples is None:
            return model.covered() >= config.span / 2
        usual = config.samples / 2 if config.samples else WARM_RUN_SAMPLES
        if config.entered:
            usual = config.degree + 2
        return len(model) >= (config.min_samples or usual)

    def _values(self, estimate: Estimate) -> dict[str, Any]:
        values = estimate.values
        if values.get("slope") is not None:
            values["unit"] = self.info.slope_unit or None
        for readings in self.readings:
            if readings.extrapolated:
                values["extrapolated"] = "yes"
        if self._is_partial:
            values["partial"] = "yes"
        return values

    def _final_values(self, ends: Millis) -> dict[str, Any]:
        return self._values(self._rows.estimate(ends))

    def _finish(self, now: Millis, values: dict[str, Any]) -> None:
        assert self._run is not None
        if values["verdict"] == "INVALID":
            values = {key: values.get(key) for key in ("n", "skipped", "verdict", "reason")}
        self._run.result = self._announce_result(now, values | {"run": self._run.number})

    def _announce_result(self, now: Millis, values: dict[str, Any]) -> dict[str, Any]:
        values = values | {"label": self._label}
        self._announce(now, "result", FitReport(self.info, "done", values).fields())
        return values
