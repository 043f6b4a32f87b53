"""Noticing a refill: a rise or fall that is large and lasts."""

from collections import deque
from collections.abc import Sequence
from math import inf
from typing import Any

from pi_regress.config.model import Limit

CONFIRMED_BY = 3
CALM_SAMPLES = 10


class Jump:
    """Works on y times the limit's side, so that a fall is a rise too."""

    def __init__(self, limit: Limit) -> None:
        self.limit = limit
        self._recent: deque[float] = deque(maxlen=CONFIRMED_BY)
        self._floor = inf
        self._calm = CALM_SAMPLES

    def find(self, values: Sequence[float]) -> tuple[int | None, list[int]]:
        """The last index at which the fit should restart, and those where a new jump begins."""
        restart, beginnings = None, []
        for index, value in enumerate(values):
            self._recent.append(self.limit.side * value)
            if len(self._recent) < CONFIRMED_BY:
                continue
            # A refill takes a while. Until it has calmed, a small further rise counts too.
            is_calm = self._calm >= CALM_SAMPLES
            if min(self._recent) - self._floor >= self.limit.level / (1 if is_calm else 10):
                restart, self._floor, self._calm = index, min(self._recent), 0
                beginnings += [index] * is_calm
            else:
                self._floor = min(self._floor, max(self._recent))
                self._calm += not is_calm
        return restart, beginnings

    def save(self) -> list[Any]:
        return [list(self._recent), self._floor, self._calm]

    def load(self, saved: list[Any]) -> None:
        recent, self._floor, self._calm = saved
        self._recent.extend(recent)
