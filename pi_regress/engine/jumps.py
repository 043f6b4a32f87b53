"""Noticing a refill: a rise or fall that is large and lasts."""

from collections import deque
from collections.abc import Sequence
from typing import Any

from pi_regress.config.values import FitConfig, Limit
from pi_regress.times import Millis

CONFIRMED_BY = 3
CALM_SAMPLES = 10
LONGEST_MEMORY = 10_000


def memory_of(fit: FitConfig, every: Millis) -> int:
    """Within how many samples a change is a jump and not a trend: a quarter of the window."""
    window = fit.samples or (fit.span or 0) // every
    return min(max(window // 4, 100), LONGEST_MEMORY) if window else LONGEST_MEMORY


class Jump:
    """Works on y times the limit's side, so that a fall is a rise too."""

    def __init__(self, limit: Limit, memory: int) -> None:
        self.limit, self._memory = limit, memory
        self._recent: deque[float] = deque(maxlen=CONFIRMED_BY)
        self._lows: deque[tuple[int, float]] = deque()  # rising, so the first is the lowest
        self._count, self._calm = 0, CALM_SAMPLES

    def find(self, values: Sequence[float]) -> tuple[int | None, list[int]]:
        """The last index at which the fit should restart, and those where a new jump begins."""
        restart, beginnings, recent, lows = None, [], self._recent, self._lows
        for index, value in enumerate(values):
            recent.append(self.limit.side * value)
            self._count += 1
            if len(recent) < CONFIRMED_BY:
                continue
            # A refill takes a while. Until it has calmed, a small further rise counts too.
            is_calm = self._calm >= CALM_SAMPLES
            if lows and min(recent) - lows[0][1] >= self.limit.level / (1 if is_calm else 10):
                restart, self._calm = index, 0
                beginnings += [index] * is_calm
                lows.clear()
                lows.append((self._count, min(recent)))
                continue
            self._calm += not is_calm
            while lows and lows[-1][1] >= max(recent):
                lows.pop()
            lows.append((self._count, max(recent)))
            if lows[0][0] <= self._count - self._memory:
                lows.popleft()
        return restart, beginnings

    def save(self) -> list[Any]:
        return [list(self._recent), list(self._lows), self._count, self._calm]

    def load(self, saved: list[Any]) -> None:
        recent, lows, self._count, self._calm = saved
        self._recent.extend(recent)
        self._lows.extend(lows)
