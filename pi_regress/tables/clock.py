"""Noticing that a table's clock goes over the same times twice."""

from collections import deque
from math import inf
from typing import NamedTuple

import numpy as np

from pi_regress.tables.cells import Floats
from pi_regress.tables.local_time import wall_time
from pi_regress.tables.rows import Lines
from pi_regress.times import HOUR

REPEATED_TIMES = 3  # fewer are rows that came late
MOST_STRETCHES = 100
_SUNDAY, _AUTUMN_MONTHS = 6, (3, 4, 9, 10, 11)  # in either hemisphere


class StepBack(NamedTuple):
    """The row at which a clock went back."""

    file: str
    line: int
    repeated_hour: str = ""
    """If the end of daylight saving would explain it."""


class Clock:
    """Follows a column of times. Rows may be in any order, or newest first, as may whole files."""

    def __init__(self) -> None:
        self._direction = 0
        self._stretches: deque[tuple[float, ...]] = deque(maxlen=MOST_STRETCHES)
        """Of each earlier stretch in which the clock ran on: its start, its pause and its end."""
        self._first, self._last, self._repeated = inf, -inf, 0
        self._pause = (0.0, 0.0)
        """The ends of this stretch's longest step, which rows that come later may fill."""
        self.step_back: StepBack | None = None
        """The latest."""
        self._file = ""

    def has_repeated(
        self, file: str, lines: Lines, times: Floats, *, is_date: bool, is_local: bool
    ) -> bool:
        """Take in the next rows, and say whether the times since `step_back` came before."""
        is_new_file, self._file = file != self._file, file
        if not self._direction:
            self._direction = -1 if np.sign(np.diff(times)).sum() < 0 else 1
        times = times if self._direction > 0 else -times
        steps = np.diff(times, prepend=self._last)
        stalls = np.flatnonzero(steps <= 0)
        backs = stalls[steps[stalls] < 0].tolist()
        if 4 * len(backs) > len(times) + 1:  # in no order, so it says nothing of a clock
            return False
        for row in stalls.tolist() if is_local and len(stalls) < MOST_STRETCHES else ():
            if hour := self._repeated_hour(times, steps, row):
                self.step_back = StepBack(file, int(lines[row]), hour)
                return True
        for index, (start, stop) in enumerate(zip([0, *backs], [*backs, len(times)], strict=True)):
            if index:
                # A counter that drops has started again, wherever it lands.
                is_counter = not (is_date or (is_new_file and start == 0))
                self._end_stretch(is_counter)
                self.step_back = StepBack(file, int(lines[start]))
            if start < stop and self._extend(times[start:stop], steps[start:stop]):
                return True
        return False

    def _end_stretch(self, is_counter: bool) -> None:
        start, end = self._pause
        if is_counter:
            self._stretches.append((-inf, 0, 0, self._last))
        elif start < end:
            self._stretches.append((self._first, start, end, self._last))
        self._first, self._pause, self._repeated = inf, (0.0, 0.0), 0

    def _extend(self, times: Floats, steps: Floats) -> bool:
        if self._first == inf:
            steps[0] = 0
        longest = int(steps.argmax())
        if steps[longest] > self._pause[1] - self._pause[0]:
            self._pause = times[longest] - steps[longest], times[longest]
        self._first, self._last = min(self._first, times[0]), times[-1]
        if self._stretches:
            different, edges = np.unique(times), np.array(self._stretches).T
            before, up_to = different.searchsorted(edges), different.searchsorted(edges, "right")
            in_pause = np.maximum(0, before[2] - up_to[1])
            self._repeated += int((up_to[3] - before[0] - in_pause).max())
        return self._repeated >= REPEATED_TIMES

    def _repeated_hour(self, times: Floats, steps: Floats, row: int) -> str:
        moment = wall_time(self._direction * times[row])
        if moment.weekday() != _SUNDAY or moment.month not in _AUTUMN_MONTHS or moment.hour > 3:
            return ""
        pace = float(np.median(np.abs(steps[1:]))) if len(steps) > 1 else 0
        is_explained = 0 < steps[row] + HOUR <= min(max(1.5 * pace, HOUR / 4), HOUR)
        return f"{moment:%Y-%m-%d %H}:00" if is_explained else ""
