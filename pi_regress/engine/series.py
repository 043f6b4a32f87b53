"""The rows of one fit since it last started afresh."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from itertools import compress, pairwise
from math import inf
from operator import itemgetter
from typing import Any

from pi_regress.config.values import FitConfig
from pi_regress.engine.filters import Filters
from pi_regress.engine.jumps import Jump
from pi_regress.engine.spikes import LAST_REVIEW, Row
from pi_regress.engine.target import Target
from pi_regress.inputs import Gap
from pi_regress.models.base import TO_KELVIN, Column, Estimate
from pi_regress.report.report import Plot
from pi_regress.times import Millis

Announce = Callable[[Millis, str, Mapping[str, Any]], None]
ROOM_KELVIN = 293.15
LONG_SILENCE = 10  # intervals
SCATTERS = 4  # by which one reading may lie off the fitted curve


class Series:
    """A model, and all that decides which rows reach it and in which segment.

    After `load`, the rows up to the moment of saving must come again, through `refill`.
    """

    def __init__(self, config: FitConfig, target: Target, announce: Announce) -> None:
        self._config, self._target, self._announce = config, target, announce
        self.model, self.filters = config.model_class(config.spec), Filters(config)
        self._kelvin = ROOM_KELVIN if config.is_sliding else None
        self._gaps: list[tuple[Millis, Gap]] = []
        self._refill_from = self._replay_from = inf
        self.latest: Row = ()
        """The last row that reached the model."""
        self._after_jump: Row = ()
        self.began = -inf
        """The time at which the latest segment began."""

    def update(self, times: Sequence[Millis], ys: Column, others: Sequence[Column]) -> None:
        """`others` are the model's other columns, and then a gas's temperature."""
        rows, jumps, starts_over = self.filters.update(list(zip(times, ys, *others, strict=True)))
        if starts_over and len(self.model) <= LAST_REVIEW:
            self._start_afresh()
        elif starts_over:  # the filters are new, but the run is not
            rows = [row for row in rows if row[0] > self.model.newest_time()]
        if self._config.restart_on and self._config.is_sliding:
            self._note_silences(rows)
        if jumps or self._gaps:
            rows = self._begin_segments(rows, jumps)
        self._add(rows)
        if self.filters.has_left_out:
            self.filters.forget_before(self.model.reach() if self._config.is_sliding else inf)

    def cross_gap(self, now: Millis, gap: Gap) -> None:
        """The rows after `now` begin a segment, since the time before them is not known."""
        self._gaps.append((now, gap))

    def estimate(self, now: Millis, *, with_intervals: bool = True) -> Estimate:
        estimate = self.model.estimate(now, with_intervals=with_intervals)
        if self.filters.has_left_out:
            estimate.values["spikes"] = self.filters.spikes_since(self.model.reach()) or None
        return estimate

    def first_y(self) -> float:
        """The reading from which the level set out: the window's first, or that of a refill."""
        if self._after_jump and self._after_jump[0] >= self.model.reach():
            return float(self._after_jump[1])
        return self.model.oldest_y()

    def fit_held_rows(self) -> None:
        """No more rows will come that could show them to be spikes."""
        self._add(self.filters.held())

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
            "gaps": [(time, gap.value) for time, gap in self._gaps],
            "latest": self.latest,
            "began": self.began,
            "after_jump": self._after_jump,
            "refill_from": self.model.oldest_time(),
        }

    def load(self, saved: dict[str, Any], *, target_is_new: bool) -> None:
        self.model.load(saved["model"])
        if saved["filters"]:
            self.filters.load(saved["filters"])
        self._kelvin, self._refill_from = saved["kelvin"], saved["refill_from"]
        self._gaps = [(time, Gap(word)) for time, word in saved["gaps"]]
        self.latest, self.began = tuple(saved["latest"]), saved["began"]
        self._after_jump = tuple(saved["after_jump"])
        if target_is_new and self.latest:
            self._replay_from = self.began

    def _begin_segments(self, rows: Sequence[Row], jumps: Sequence[Jump]) -> Sequence[Row]:
        """Add the rows up to each jump and gap among them. Return the rest."""
        latest = self.latest[0] if self.latest else -inf
        gaps = {time: gap for time, gap in self._gaps if time > latest}
        if len(self.model) > LAST_REVIEW:  # until then, the first rows may come again
            self._gaps = list(gaps.items())
        by_time = {jump.resumes: jump for jump in jumps}
        for time in sorted({*gaps, *by_time}):
            if (index := bisect_left(rows, time, key=itemgetter(0))) == len(rows):
                break
            self._add(rows[:index])
            rows = rows[index:]
            is_jumping = any(jump.began <= rows[0][0] <= jump.resumes for jump in jumps)
            if time in by_time:
                self._jump(by_time[time], rows[0])
            elif gaps[time] is Gap.KNOWN:
                if self._hides_a_jump(rows[0]):
                    self._begin_segment(time)
            elif gaps[time] is Gap.BOUNDED or is_jumping or self._follows_on(rows[0]):
                self._begin_segment(time)
            else:
                self._start_afresh()
        return rows

    def _jump(self, jump: Jump, row: Row) -> None:
        self._after_jump = row if jump.side else self._after_jump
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

    def _note_silences(self, rows: Sequence[Row]) -> None:
        times = [row[0] for row in (self.latest, *rows) if row]
        longest = LONG_SILENCE * self._config.every
        self._gaps += [(b, Gap.KNOWN) for a, b in pairwise(times) if b - a > longest]

    def _begin_segment(self, time: Millis) -> None:
        self.model.begin_segment(time)
        self._target.skip_gap()
        self.began = time

    def _hides_a_jump(self, row: Row) -> bool:
        """Whether what was used during a silence makes a refill look too small to count."""
        surprise, _ = self._surprise(row)
        return any(jump.side * surprise >= jump.level for jump in self._config.restart_on)

    def _follows_on(self, row: Row) -> bool:
        """False if the level has moved further than the trend takes it in half a window."""
        surprise, (values, _, scatter) = self._surprise(row)
        if scatter is None or values.get("ci95") is None:
            return True
        drift = (abs(values["slope"]) + values["ci95"]) / self.model.spec.terms.per
        return bool(abs(surprise) <= drift * (self.model.spec.length or 0) / 2 + SCATTERS * scatter)

    def _surprise(self, row: Row) -> tuple[float, Estimate]:
        """How far a row lies above the curve so far, which comes with it."""
        estimate = self.model.estimate(row[0])
        [y], _ = self._compensated([row[1]], [[value] for value in row[2:]])
        return y - estimate.path(0) if estimate.path else 0, estimate

    def _start_afresh(self) -> None:
        self.model = self._config.model_class(self._config.spec)
        self.latest = self._after_jump = ()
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
