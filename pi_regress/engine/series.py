"""The rows of one fit since it last started afresh."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from math import inf
from operator import itemgetter
from typing import Any

from pi_regress.config.values import FitConfig
from pi_regress.engine.filters import Filters
from pi_regress.engine.jumps import Jump
from pi_regress.engine.spikes import LAST_REVIEW, Row
from pi_regress.engine.target import Target
from pi_regress.models.base import TO_KELVIN, Column, Estimate
from pi_regress.report.report import Plot
from pi_regress.times import Millis

Announce = Callable[[Millis, str, Mapping[str, Any]], None]
ROOM_KELVIN = 293.15
SCATTERS = 4  # by which one reading may lie off the fitted curve


class Series:
    """A model, and all that decides which rows reach it and in which segment.

    After `load`, the rows up to the moment of saving must come again, through `refill`.
    """

    def __init__(self, config: FitConfig, target: Target, announce: Announce) -> None:
        self._config, self._target, self._announce = config, target, announce
        self.model, self.filters = config.model_class(config.spec), Filters(config)
        self._kelvin = ROOM_KELVIN if config.is_sliding else None
        self._gaps: list[tuple[Millis, bool]] = []
        self._refill_from = self._replay_from = inf
        self.latest: Row = ()
        """The last row that reached the model."""
        self.began = -inf
        """The time at which the latest segment began."""

    def update(self, times: Sequence[Millis], ys: Column, others: Sequence[Column]) -> None:
        """`others` are the model's other columns, and then a gas's temperature."""
        rows, jumps, starts_over = self.filters.update(list(zip(times, ys, *others, strict=True)))
        if starts_over and len(self.model) <= LAST_REVIEW:
            self._start_afresh()
        elif starts_over:  # the filters are new, but the run is not
            rows = [row for row in rows if row[0] > self.model.newest_time()]
        if jumps or self._gaps:
            rows = self._begin_segments(rows, jumps)
        self._add(rows)
        self.filters.forget_before(self.model.reach() if self._config.is_sliding else inf)

    def cross_gap(self, now: Millis, *, is_bounded: bool) -> None:
        """The rows after `now` begin a segment, since the time before them is not known."""
        self._gaps.append((now, is_bounded))

    def estimate(self, now: Millis) -> Estimate:
        estimate = self.model.estimate(now)
        estimate.values["spikes"] = self.filters.spikes_since(self.model.reach()) or None
        return estimate

    def plot(self, most: int, now: Millis, estimate: Estimate) -> Plot:
        return self.model.plot(most, now, estimate)

    def refill(self, times: Sequence[Millis], ys: Column, others: Sequence[Column]) -> None:
        """Take up rows about which every decision has been made."""
        start = bisect_left(times, self.oldest_needed())
        columns: Sequence[Sequence[Any]] = [column[start:] for column in (times, ys, *others)]
        if not (left_out := self.filters.left_out()).isdisjoint(columns[0]):
            kept = [time not in left_out for time in columns[0]]
            columns = [list(compress(column, kept)) for column in columns]
        if columns[0]:
            times, ys, others = columns[0], *self._compensated(columns[1], columns[2:])
            if self._config.is_sliding:
                self.model.update(times, ys, others)
            start = bisect_left(times, self._replay_from)
            self._target.update(times[start:], ys[start:])

    def oldest_needed(self) -> float:
        """The time of the first row that `refill` must get."""
        return self._refill_from if self._config.is_sliding else self._replay_from

    def save(self) -> dict[str, Any]:
        return {
            "model": self.model.save(),
            "filters": self.filters.save(),
            "kelvin": self._kelvin,
            "gaps": self._gaps[:],
            "latest": self.latest,
            "began": self.began,
            "refill_from": self.model.oldest_time(),
        }

    def load(self, saved: dict[str, Any], *, target_is_new: bool) -> None:
        self.model.load(saved["model"])
        if saved["filters"]:
            self.filters.load(saved["filters"])
        self._kelvin, self._refill_from = saved["kelvin"], saved["refill_from"]
        self._gaps = [(time, is_bounded) for time, is_bounded in saved["gaps"]]
        self.latest, self.began = tuple(saved["latest"]), saved["began"]
        if target_is_new and self.latest:
            self._replay_from = self.began

    def _begin_segments(self, rows: Sequence[Row], jumps: Sequence[Jump]) -> Sequence[Row]:
        """Add the rows up to each jump and gap among them. Return the rest."""
        latest = self.latest[0] if self.latest else -inf
        gaps = {time: is_bounded for time, is_bounded in self._gaps if time > latest}
        if len(self.model) > LAST_REVIEW:  # until then, the first rows may come again
            self._gaps = list(gaps.items())
        by_time = {jump.resumes: jump for jump in jumps}
        for time in sorted({*gaps, *by_time}):
            if (index := bisect_left(rows, time, key=itemgetter(0))) == len(rows):
                break
            self._add(rows[:index])
            rows = rows[index:]
            if time in by_time:
                self._jump(by_time[time])
            elif (
                gaps[time]
                or any(j.began <= rows[0][0] <= j.resumes for j in jumps)
                or self._follows_on(rows[0])
            ):
                self.model.begin_segment(time)
                self._target.skip_gap()
                self.began = time
            else:
                self._start_afresh()
        return rows

    def _jump(self, jump: Jump) -> None:
        if jump.is_new:
            fields = {"fit": self._config.name, "reason": "rise" if jump.side > 0 else "fall"}
            self._announce(jump.confirmed, "restart", fields)
        self._target.begin_run() if jump.side else self._target.skip_gap()
        if self._config.is_sliding:
            self.model.begin_segment(jump.resumes, jump.began)
            self.began = jump.resumes
        elif jump.side:
            self._start_afresh()
            self.filters.count_from(jump.resumes)

    def _follows_on(self, row: Row) -> bool:
        """False if the level has moved further than the trend takes it in half a window."""
        values, path, scatter = self.model.estimate(row[0])
        if path is None or scatter is None or values["ci95"] is None:
            return True
        drift = (abs(values["slope"]) + values["ci95"]) / self.model.spec.terms.per
        [y], _ = self._compensated([row[1]], [[value] for value in row[2:]])
        return bool(
            abs(y - path(0)) <= drift * (self.model.spec.length or 0) / 2 + SCATTERS * scatter
        )

    def _start_afresh(self) -> None:
        self.model, self.latest = self._config.model_class(self._config.spec), ()
        self._kelvin = ROOM_KELVIN if self._config.is_sliding else None
        self._target.skip_gap()

    def _add(self, rows: Sequence[Row]) -> None:
        if rows:
            times, raw, *columns = zip(*rows, strict=True)
            ys, others = self._compensated(raw, columns)
            self.model.update(times, ys, others)
            self._target.update(times, ys)
            self.began, self.latest = self.began if self.latest else times[0], rows[-1]

    def _compensated(self, ys: Column, others: Sequence[Column]) -> tuple[Column, Sequence[Column]]:
        """y at one temperature, by the gas law; and the columns besides that temperature."""
        if not (gas := self._config.gas):
            return ys, others
        zero, degree = TO_KELVIN[gas.temperature.unit]
        kelvins = [max(1.0, (reading + zero) * degree) for reading in others[-1]]
        self._kelvin = reference = self._kelvin or kelvins[0]
        pairs = zip(ys, kelvins, strict=True)
        return [(y + gas.ambient) * reference / k - gas.ambient for y, k in pairs], others[:-1]
