"""The time to a target, for a fit against time that declares no model."""

from bisect import bisect_left
from collections.abc import Sequence
from math import inf
from typing import Any, NamedTuple

from pi_regress.models.forecast.approach import FEWEST_BLOCKS, last_turn, without_lone_step
from pi_regress.models.forecast.blend import blend
from pi_regress.models.forecast.block_means import MOST_BLOCKS, BlockMeans
from pi_regress.models.forecast.earlier_runs import EarlierRuns, Match
from pi_regress.models.forecast.wait import NEVER, UNSURE, Wait, range_around

WINDOWS_KEPT = 4
FEWEST_TO_BLEND = 4
SHORTEST_BLOCK = 2000  # ms, in a full sliding window; it bounds the processor time
SHORTEST_MEMORY = 32 * SHORTEST_BLOCK  # with less, blocks would lag behind the line
STEADY = 3  # high over likely, for curves that have foreseen the readings well
STEP_SHARE = 0.2  # of the window, for which a sudden step shortens the wait, so that it can alarm
OFTEN = 2  # refills in one window, from which on the next may well come before the target
OWN_SHARE = 0.75  # of the line's length, that a run must cover before its own readings take over


class Line(NamedTuple):
    """The window's least-squares line: per ms, its fitted value now, and the ms that it covers."""

    slope: float
    ci95: float | None
    level: float
    length: float


class Outlook(NamedTuple):
    """What the finished blocks say, counted from the last of them."""

    side: int
    match: Match | None = None
    own: Wait = NEVER
    line_until: float = inf  # the run's age up to which the window's line answers, not `own`


class Forecaster:
    """Forecasts when readings will reach `level`, from this run and the last few that got there.

    `side` is 1 for above, -1 for below and 0 for either. `window` is the sliding window's length,
    or None. Times are milliseconds that never fall. The answers depend on the readings alone: not
    on their batches, on earlier calls of `wait`, or on the origin of time.
    """

    def __init__(self, level: float, side: int, window: int | None) -> None:
        self._level, self._side, self._window = level, side, window or 0
        self._memory = WINDOWS_KEPT * window if window else inf
        self._blocks: BlockMeans | None = None
        self._earlier = EarlierRuns(level)
        self._outlook: Outlook | None = None
        self._refills: list[int] = []  # when the last few runs ended

    def update(self, times: Sequence[int], ys: Sequence[float]) -> None:
        """Add readings, with lone spikes already removed."""
        blocks, start = self._blocks, 0
        while start < len(times):
            if not blocks:
                blocks = self._blocks = self._new_blocks(times[0])
                self._earlier.begin(self._side_from(ys[0]))
            stop = blocks.stop(times, start)
            block_times, block_ys = times[start:stop], ys[start:stop]
            self._earlier.add_readings(block_times, block_ys, blocks.origin)
            if blocks.add(block_times, block_ys):
                self._earlier.add_block(blocks.times[-1], blocks.ys[-1])
                self._outlook = None
            start = stop

    def begin_run(self) -> None:
        """The next reading starts a new run."""
        if blocks := self._blocks:
            end = blocks.origin + round(blocks.times[-1])
            # One slow refill begins several runs.
            if not self._refills or end - self._refills[-1] > self._window / 16:
                self._refills = [*self._refills, end][-OFTEN:]
        self._end_run()

    def skip_unknown_gap(self) -> None:
        """No curve can cross a gap of unknown length. The window's line carries the slope over."""
        self._end_run()

    def forget_this_run(self) -> None:
        """Keep only the earlier runs, since this one's readings will come again."""
        self._blocks, self._outlook, self._refills = None, None, []
        self._earlier.abandon()

    def wait(self, now: int, line: Line) -> Wait | None:
        """The wait from `now`, or None if no forecast is fit to be shown."""
        blocks = self._blocks
        if not blocks:
            return self._along(line, now)
        side, match, own, line_until = self._outlook = self._outlook or self._look(blocks)
        age = now - blocks.origin
        elapsed = max(0.0, age - blocks.times[-1])
        if age < line_until or (self._window and blocks.times[-1] < OWN_SHARE * line.length):
            if not (along := self._along(line, now)):
                return None
            own = Wait(along.likely + elapsed, along.low + elapsed, along.high + elapsed)
        elif own.high < inf:
            # The window's interval allows for noise that wanders, which curves take for a trend.
            allowed = 1 if own.high < STEADY * own.likely else UNSURE
            if line.ci95 is None or line.ci95 >= allowed * side * line.slope:
                own = Wait(own.likely, own.low, inf)
        if len(blocks.times) < FEWEST_BLOCKS and line.length <= age:
            own = Wait(own.likely, own.low, inf)  # a few readings can line up by chance
        return (match.mixed(own) if match else own).after(elapsed)

    def save(self) -> dict[str, Any]:
        blocks = self._blocks and self._blocks.save()
        return {"blocks": blocks, "earlier": self._earlier.save(), "refills": self._refills[:]}

    def load(self, saved: dict[str, Any]) -> None:
        """Take up a saved state. The target's level may have changed since."""
        self._blocks = self._outlook = None
        if saved["blocks"]:
            self._blocks = self._new_blocks(0)
            self._blocks.load(saved["blocks"])
        self._refills = list(saved["refills"])
        self._earlier.load(saved["earlier"])

    def _end_run(self) -> None:
        self._earlier.finish()
        self._blocks = self._outlook = None

    def _new_blocks(self, origin: int) -> BlockMeans:
        widest = max(self._memory / MOST_BLOCKS, SHORTEST_BLOCK)
        return BlockMeans(origin, widest if widest == inf else int(widest))

    def _side_from(self, y: float) -> int:
        return self._side or (1 if y < self._level else -1)

    def _along(self, line: Line, now: int) -> Wait | None:
        """The wait by the window's line, which outlasts a refill or a gap."""
        side = self._side_from(line.level)
        distance, rate = side * (self._level - line.level), side * line.slope
        if line.ci95 is None or line.ci95 >= abs(rate) or distance <= 0:
            return None
        if rate <= 0:
            return NEVER
        is_refilled_often = len(self._refills) == OFTEN and now - self._refills[0] < line.length
        return range_around(
            distance / rate, line.length, 1 if is_refilled_often else line.ci95 / rate
        )

    def _look(self, blocks: BlockMeans) -> Outlook:
        side = self._side_from(blocks.ys[-1])
        first = bisect_left(blocks.times, blocks.times[-1] - self._memory)
        times = blocks.times[first:]
        distances = [side * (self._level - y) for y in blocks.ys[first:]]
        # The last test fails past the target, and for sizes that floats cannot work with.
        size = sum(map(abs, distances))
        if len(times) < FEWEST_TO_BLEND or not 1e-100 < size < min(1e100, distances[-1] * 1e15):
            return Outlook(side)
        match = self._earlier.match(side, times, distances)
        if self._memory < SHORTEST_MEMORY:
            return Outlook(side, match)
        joined, step_time = without_lone_step(times, distances)
        turn = last_turn(joined)
        return Outlook(
            side, match, blend(times[turn:], joined[turn:]), step_time + STEP_SHARE * self._window
        )
