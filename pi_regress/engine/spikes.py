"""Finding spikes: one or two readings that leave the signal and come back."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

Row = tuple[Any, ...]  # the time in ms, y, then other channels

FAR = 8  # a spike is this many mean steps from the readings on both sides
STEPS = 16  # the mean step follows about this many changes
LONGEST = 2  # readings in a spike
OFTEN, RECENT = 10, 60  # so many spikes within so many readings are no spikes
SMALL = 10
COUNTS = frozenset(range(SMALL + 1))  # a move between these is never a spike
FIRST_REVIEW, LAST_REVIEW = 5, 10  # at these counts and between, all readings are judged again
WILD = 0.25  # the least share of the level for a spike that there are no steps to judge by
STEEPEST = 30  # the most by which a step of a decay is taken to exceed the next
LARGEST_STEP = 1e300  # keeps the mean step finite


class Filtered(NamedTuple):
    """What one update decided. With `starts_over`, it replaces all that earlier updates gave."""

    kept: list[Row]
    spikes: list[int]
    starts_over: bool


class SpikeFilter:
    """Passes ordinary rows on at once, and holds a far one until it comes back or lasts."""

    def __init__(self) -> None:
        self.held: list[Row] = []
        self._first: list[Row] | None = []  # every row, until the last review
        self._given: list[list[int]] = [[], []]  # the times of those kept, and of the spikes
        self._prior: Row = ()  # the last two kept rows
        self._last: Row = ()
        # Repeated values are not counted, so this is never under the sensor's resolution.
        self._step = 0.0
        self._states: list[float] = []  # the levels on both sides of the last lasting change
        self._recent: list[int] = []  # the times of the last spikes
        self._returned: int | None = None  # when the last spike came back

    def update(self, rows: Iterable[Row]) -> Filtered:
        out, rows = Filtered([], [], False), iter(rows)
        while self._first is not None:
            if (row := next(rows, None)) is None:
                return out
            out = self._review(self._first, row, out)
        self._filter(rows, out)
        return out

    def _filter(self, rows: Iterable[Row], out: Filtered) -> None:
        prior, last, step = self._prior, self._last, self._step  # locals are quicker
        held, keep = self.held, out.kept.append
        for row in rows:
            move = abs(row[1] - last[1])
            if move <= FAR * step and not held:
                if move:
                    step += (move - step) / STEPS
                prior, last = last, row
                keep(row)
            else:
                self._prior, self._last, self._step = prior, last, step
                self._judge(row, out)
                prior, last, step = self._prior, self._last, self._step
        self._prior, self._last, self._step = prior, last, step

    def _judge(self, row: Row, out: Filtered) -> None:
        """Decides on a row that is far from the last kept one, or that follows held rows."""
        before, y, held = self._last[1], row[1], self.held
        is_far = self._is_far(before, y) and not (not held and self._is_on_line(row))
        if is_far and len(held) < LONGEST:
            return held.append(row)
        away = [r for r in held if min(abs(r[1] - before), abs(r[1] - y)) > 2 * abs(y - before)]
        spikes = [r[0] for r in away if self._is_far(y, r[1])]
        if spikes and self._recurs(spikes):
            self._step = min(max(abs(r[1] - y) for r in away) / 2, LARGEST_STEP)
            spikes = []
        elif spikes:
            out.spikes.extend(spikes)
            if self._returned == self._last[0]:
                self._step *= 2  # spike after spike is noise
            self._returned = row[0]
            if is_far:  # it has not quite come back, so it must prove itself too
                self._keep([r for r in held if r[0] not in spikes], out)
                return held.append(row)
        elif is_far:
            first, second = held[0][1], held[1][1]
            if odd := self._odd_beside_step(before, y):
                out.spikes.append(odd[0])
                self._states = sorted((before, y))
                return self._keep([*(r for r in held if r is not odd), row], out)
            self._states = sorted((before, second))
            if not (self._is_far(first, second) and (second - first) * (y - second) > 0):
                self._keep(held, out)  # a step, which a spike may follow
                return self._judge(row, out)
            self._step = max(self._step, min(abs(y - second), LARGEST_STEP))  # a ramp
        self._keep([r for r in held if r[0] not in spikes] + [row], out)

    def _recurs(self, spikes: list[int]) -> bool:
        """Whether such readings come so often that they are the signal, as of a pump's current."""
        self._recent = [*self._recent, *spikes][-OFTEN:]
        interval = min(self.held[0][0] - self._last[0], self._last[0] - self._prior[0])
        return len(self._recent) == OFTEN and spikes[-1] - self._recent[0] < RECENT * interval

    def _odd_beside_step(self, before: float, y: float) -> Row | None:
        """Of two held rows, the one that is at neither the old level nor the new one, `y`."""
        first, second = self.held
        is_first_off, is_second_off = (self._is_far(y, row[1]) for row in self.held)
        if is_second_off and not is_first_off:
            return second
        is_on_the_way = (first[1] - before) * (y - first[1]) >= 0
        return first if is_first_off and not (is_second_off or is_on_the_way) else None

    def _keep(self, rows: list[Row], out: Filtered) -> None:
        for row in rows:
            move = min(abs(row[1] - self._last[1]), LARGEST_STEP)
            if move and self._step:
                self._step += (min(move, FAR * self._step) - self._step) / STEPS
            elif move and not _is_wild(self._last[1], row[1]):
                self._step = move
            self._step = min(self._step, LARGEST_STEP)
            self._prior, self._last = self._last, row
            out.kept.append(row)
        self.held.clear()

    def _is_far(self, level: float, y: float) -> bool:
        if sorted((level, y)) == self._states or (level in COUNTS and y in COUNTS):
            return False
        return abs(y - level) > FAR * self._step if self._step else _is_wild(level, y)

    def _is_on_line(self, row: Row) -> bool:
        """Whether the row carries on the slope of the last two, as it does after a gap."""
        (start, low, *_), (end, high, *_) = self._prior, self._last
        expected = (high - low) * (row[0] - end) / max(end - start, 1)
        return bool(abs(row[1] - high - expected) < abs(expected) / 2)

    def _review(self, first: list[Row], row: Row, out: Filtered) -> Filtered:
        """Adds one of the first rows to `out`, and judges the earlier ones again with hindsight."""
        first.append(row)
        again = Filtered(first[:], [], True) if len(first) < FIRST_REVIEW else self._rerun(first)
        kept, spikes = self._given
        self._given = [[r[0] for r in again.kept], again.spikes[:]]
        if len(first) == LAST_REVIEW:
            self._first, self._given = None, []
        if [r[0] for r in again.kept[: len(kept)]] != kept or again.spikes[: len(spikes)] != spikes:
            return again
        out.kept.extend(again.kept[len(kept) :])
        out.spikes.extend(again.spikes[len(spikes) :])
        return out

    def _rerun(self, rows: list[Row]) -> Filtered:
        self._recent = []
        steps = [abs(b[1] - a[1]) for a, b in pairwise(rows)]
        # The median of a few steps can be far too small by chance.
        step = sorted(steps)[(len(steps) - 1) // 2] * (1.5 * LAST_REVIEW / len(rows)) ** 3
        if all(a < b for a, b in pairwise(steps)):
            step = max(step, steps[-1])  # steep growth
        self._step, self._states, self._returned = min(step, LARGEST_STEP), [], None
        self.held.clear()
        start = max(count for count in range(LONGEST + 1) if self._are_spikes(rows, count))
        self._prior = self._last = rows[start]
        out = Filtered([rows[start]], [r[0] for r in rows[:start]], True)
        self._filter(rows[start + 1 :], out)
        return out

    def _are_spikes(self, rows: list[Row], count: int) -> bool:
        """Whether the first `count` rows are spikes, and not a steep start or a gap's work."""
        (time, level, *_), (after, following, *_) = rows[count : count + 2]
        gap = max(1, (time - rows[0][0]) / max(count * (after - time), 1))
        least = gap * max(STEEPEST * abs(following - level), FAR * self._step)
        least = max(least, WILD * abs(level))
        return all(abs(r[1] - level) > least and self._is_far(level, r[1]) for r in rows[:count])

    def save(self) -> dict[str, Any]:
        return {
            "held": self.held[:],
            "first": self._first and self._first[:],
            "given": self._given,
            "prior": self._prior,
            "last": self._last,
            "step": self._step,
            "states": self._states,
            "returned": self._returned,
            "recent": self._recent,
        }

    def load(self, saved: dict[str, Any]) -> None:
        self.held = [tuple(row) for row in saved["held"]]
        self._first = None if saved["first"] is None else [tuple(row) for row in saved["first"]]
        self._prior, self._last = tuple(saved["prior"]), tuple(saved["last"])
        self._given, self._step = saved["given"], saved["step"]
        self._recent = saved["recent"]
        self._states, self._returned = saved["states"], saved["returned"]


def _is_wild(level: float, y: float) -> bool:
    """Whether a change is too large to be one step of a channel that has never moved."""
    small, large = sorted((abs(level), abs(y)))
    # Near zero, one step can double a reading.
    return abs(y - level) > WILD * abs(level) and (large > SMALL or large > FAR * small > 0)
