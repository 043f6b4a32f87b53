"""A push button to ground: a press turns the page, a hold starts a run."""

from collections import deque
from collections.abc import Callable
from math import inf

from pi_regress.hardware.board import Board
from pi_regress.hardware.gpiochip import Edge

HOLD_SECONDS = 1.0
BOUNCE_SECONDS = 0.03


class Button:
    """The presses and holds of a button. It calls `wake` when it is let go."""

    def __init__(self, board: Board, pin: int, wake: Callable[[], None]) -> None:
        self._clock, self._wake = board.clock, wake
        self._down_since = inf
        self._unseen: deque[Edge] = deque()
        self._edges = board.pins().edges(pin, "up", "both", BOUNCE_SECONDS)
        self._edges.watch(self._on_edge)

    def poll(self) -> tuple[int, bool]:
        """The presses since the last poll, and whether a hold has begun. It need not end first."""
        presses, is_held = 0, False
        while self._unseen:
            edge = self._unseen.popleft()
            if edge.is_high:
                seconds_down = edge.seconds - self._down_since
                presses += 0 <= seconds_down < HOLD_SECONDS
                is_held |= seconds_down >= HOLD_SECONDS
            self._down_since = inf if edge.is_high else edge.seconds
        if self._clock.uptime() - self._down_since >= HOLD_SECONDS:
            is_held, self._down_since = True, inf  # so that letting go is nothing more
        return presses, is_held

    def close(self) -> None:
        self._edges.close()

    def _on_edge(self, edge: Edge) -> None:
        self._unseen.append(edge)
        if edge.is_high:
            self._wake()
