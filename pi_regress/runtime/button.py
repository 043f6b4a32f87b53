"""A push button to ground: a press turns the page, a hold starts a run."""

from collections.abc import Callable
from math import inf

from pi_regress.hardware.board import Board

HOLD_SECONDS = 1.0
BOUNCE_SECONDS = 0.03


class Button:
    def __init__(self, board: Board, pin: int, wake: Callable[[], None]) -> None:
        self._clock, self._wake = board.clock, wake
        self._down_since = inf
        self._presses = self._holds = 0
        self._seen = (0, 0)
        self._counted_hold = -inf
        self._pin = board.pins().input(pin, "up")
        self._pin.watch(self._on_edge)

    def poll(self) -> tuple[int, bool]:
        """The presses since the last poll, and whether a hold has begun. It need not end first."""
        self._count_hold(self._down_since)
        (presses, holds), self._seen = self._seen, (self._presses, self._holds)
        return self._seen[0] - presses, self._seen[1] > holds

    def close(self) -> None:
        self._pin.close()

    def _count_hold(self, since: float) -> bool:
        is_hold = self._clock.uptime() - since >= HOLD_SECONDS
        if is_hold and since != self._counted_hold:
            self._counted_hold = since
            self._holds += 1
        return is_hold

    def _on_edge(self, seconds: float, is_high: bool) -> None:
        now, since = self._clock.uptime(), self._down_since
        self._down_since = inf if is_high else now
        if is_high and now - since >= BOUNCE_SECONDS:
            self._presses += not self._count_hold(since)
            self._wake()
