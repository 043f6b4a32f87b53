"""One configured fit: which rows reach its model, and what state it is in."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from math import isnan
from typing import Any

from pi_regress.config.values import Channel, FitConfig
from pi_regress.engine.jumps import Jump, memory_of
from pi_regress.engine.messages import Estimate, FitReport, Verdict
from pi_regress.engine.model import Model, Others
from pi_regress.engine.reading import Reading
from pi_regress.engine.run import Run
from pi_regress.engine.trend import Exponential, Trend
from pi_regress.times import Millis

Announce = Callable[[Millis, str, Mapping[str, object]], None]
WARM_RUN_SAMPLES = 10


def _model_class(config: FitConfig) -> type[Model]:
    if config.classifier:
        from pi_regress.engine.perceptron import Perceptron

        return Perceptron
    if config.xs != (None,) or config.degree > 1:
        from pi_regress.engine.multiple import Multiple

        return Multiple
    return Trend if config.baseline is None else Exponential


class Fit:
    def __init__(
        self, config: FitConfig, readings: Mapping[Channel, Reading], announce: Announce
    ) -> None:
        self.config, self._announce = config, announce
        self.readings = [readings[channel] for channel in config.channels]
        self._y, *self._others = self.readings
        self._model_class = _model_class(config)
        self._run: Run | None = None
        self._set_aside: tuple[Model, list[Jump]] | None = None
        self._clear()

    def feed(self) -> None:
        """Take the batch that the readings hold."""
        times, ys = self._y.times, self._y.values
        others = {reading.channel: reading.at(times) for reading in self._others}
        if any(isnan(sum(column)) for column in others.values()):
            whole = [not any(map(isnan, row)) for row in zip(*others.values(), strict=True)]
            times, ys = list(compress(times, whole)), list(compress(ys, whole))
            others = {channel: list(compress(column, whole)) for channel, column in others.items()}
        if not times:
            return
        if self.config.run:
            self._feed_run(times, ys, others)
        elif self._jumps:
            self._add(times, ys, others, slice(self._restart_index(times, ys), None))
        else:
            self.model.add(times, ys, others)

    def advance(self, now: Millis) -> None:
        run = self._run
        if run and not run.result and run.ends is not None and now >= run.ends:
            latest = self._y.value_at(run.ends) or 0.0
            report = self._measured(run.ends, latest)._replace(state="done", value=None)
            self._finish(run.ends, report, *run.judge(report, self._y.every))

    def reset(self, now: Millis) -> None:
        self.advance(now)
        self._clear()
        self._set_aside = None
        if self.config.run:
            self._run = Run(self.config.run, self._run.number + 1 if self._run else 1, now)

    def interrupt(self, now: Millis, reason: str, *, may_rejoin: bool = False) -> None:
        """What comes next cannot be joined to what came before."""
        if self._run and not self._run.result:
            self._finish(now, FitReport(self.config.name, "done"), "INVALID", reason)
        if not self.config.run:
            self._set_aside = (self.model, self._jumps) if may_rejoin else self._set_aside
            self._clear()

    def rejoin(self, *, gap_is_known: bool) -> None:
        """Take up the rows that `interrupt` set aside, or give up on them."""
        if self._set_aside and gap_is_known:
            self.model, self._jumps = self._set_aside
        self._set_aside = None

    def report(self, now: Millis, awake_since: Millis) -> FitReport:
        name, run, value = self.config.name, self._run, self._y.value_at(now)
        if run and run.result:
            return run.result
        number = run.number if run else None
        if quiet := self.quiet(now, awake_since):
            return FitReport(name, "stale", quiet=quiet, run=number)
        if self.config.run and not run:
            return FitReport(name, "idle", value)
        if run and now < run.measures_from:
            return FitReport(name, "settling", value, run=number, remaining=run.measures_from - now)
        if value is None:
            return FitReport(name, "warming", run=number)
        return self._measured(now, value)

    def quiet(self, now: Millis, awake_since: Millis) -> str | None:
        """The first of the fit's sensors whose reading is overdue."""
        for reading in self.readings:
            if now - (reading.latest[0] if reading.latest else awake_since) > reading.patience:
                return reading.channel.sensor
        return None

    @property
    def keys(self) -> tuple[str, str]:
        """What a run's sums are saved under, and what a frozen result is.

        The first names all that shaped the sums, so changed settings never match. A result
        stands for as long as its numbers keep their meaning.
        """
        config = self.config
        meaning = (
            config.name,
            str(config.y),
            config.slope_unit,
            config.baseline is None,
            not config.run,
        )
        return repr((config._replace(label="", target=None), self._y.every)), repr(meaning)

    def save(self) -> dict[str, Any]:
        """The state of a fit that has no sliding window, under its `keys`."""
        run, (sums_key, result_key) = self._run and self._run.save(), self.keys
        memories = filter(None, [(self.model, self._jumps), self._set_aside])
        states = [[model.save(), [jump.save() for jump in jumps]] for model, jumps in memories]
        result = {result_key: [run, []]} if self._run and self._run.result else {}
        return {sums_key: [run, states], **result}

    def load(self, saved: dict[str, Any]) -> None:
        if not (found := [saved[key] for key in self.keys if key in saved]):
            return
        run, states = found[0]
        self._run = run and self.config.run and Run.load(self.config.run, run)
        self._clear()
        self._set_aside = None
        for index, (model, jumps) in enumerate(reversed(states)):
            if index:
                self._set_aside = self.model, self._jumps
                self._clear()
            self.model.load(model)
            for jump, state in zip(self._jumps, jumps, strict=True):
                jump.load(state)

    def _clear(self) -> None:
        self.model = self._model_class(self.config, self._y.every)
        memory = memory_of(self.config, self._y.every)
        self._jumps = [Jump(limit, memory) for limit in self.config.restart_on]
        self._direction = 0

    def _add(
        self, times: Sequence[Millis], ys: Sequence[float], others: Others, part: slice
    ) -> None:
        if times[part]:
            self.model.add(times[part], ys[part], {x: column[part] for x, column in others.items()})

    def _feed_run(self, times: Sequence[Millis], ys: Sequence[float], others: Others) -> None:
        if self._run and not self._run.result:
            self._add(times, ys, others, self._run.admit(times, ys))

    def _restart_index(self, times: Sequence[Millis], ys: Sequence[float]) -> int:
        start = 0
        for jump in self._jumps:
            restart, beginnings = jump.find(ys)
            for index in beginnings:
                fields = {"fit": self.config.name, "reason": jump.limit.quantity}
                self._announce(times[index], "restart", fields)
            if restart is not None:
                start = max(start, restart)
                self.model = self._model_class(self.config, self._y.every)
        return start

    def _is_warm(self, n: int) -> bool:
        config = self.config
        if config.classifier:
            return True
        if config.min_span is not None:
            return self.model.covered(n) >= config.min_span
        if config.span and config.min_samples is None:
            return self.model.covered(n) >= config.span / 2
        usual = config.samples / 2 if config.samples else WARM_RUN_SAMPLES
        return n >= (config.min_samples or usual)

    def _measured(self, now: Millis, value: float) -> FitReport:
        estimate, run = self.model.estimate(now, value), self._run
        n = len(self.model.window)
        return FitReport(
            self.config.name,
            "ok" if self._is_warm(n) else "warming",
            value,
            None if self.config.classifier else n,
            estimate,
            self.model.skipped,
            self._point_arrow(estimate),
            any(reading.extrapolated for reading in self.readings),
            run=run.number if run else None,
            remaining=run.ends - now if run and run.ends is not None and run.ends > now else None,
        )

    def _point_arrow(self, estimate: Estimate) -> int:
        slope, ci95 = estimate.slope, estimate.ci95
        if slope is None or ci95 is None:
            self._direction = 0
        elif estimate.is_certain:
            self._direction = 1 if slope > 0 else -1
        elif slope * self._direction <= ci95 / 2:
            self._direction = 0
        return self._direction

    def _finish(
        self, now: Millis, report: FitReport, verdict: Verdict | None, reason: str | None
    ) -> None:
        assert self._run is not None
        estimate = Estimate() if verdict == "INVALID" else report.estimate._replace(eta=None)
        self._run.result = report._replace(
            estimate=estimate, run=self._run.number, verdict=verdict, reason=reason
        )
        self._announce(now, "result", {"report": self._run.result})
