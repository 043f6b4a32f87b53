"""Getting screens onto the display, whatever noise and loose wires do to it."""

from __future__ import annotations

from collections import deque

from pi_regress.displays.base import Display, Screen
from pi_regress.errors import DeviceError
from pi_regress.hardware.board import Board
from pi_regress.report.report import Event
from pi_regress.runtime.scheduler import Scheduler, Task, perform
from pi_regress.steps import Steps, as_steps
from pi_regress.times import SECOND

HEAL_SECONDS = 8.0
RETRY_SECONDS = 3.0
STOPPED = ("pi-regress", "stopped")


def paint(display: Display, board: Board, screen: Screen) -> Steps[None]:
    yield from as_steps(display.set_up(board))
    yield from display.draw(screen)


class DisplayTask:
    """Keeps the display showing the latest screen, from the display's own lane."""

    def __init__(
        self,
        display: Display,
        board: Board,
        scheduler: Scheduler,
        events: deque[Event],
        pace: float,
    ) -> None:
        self._display, self._board, self._events, self._pace = display, board, events, pace
        self._screen = Screen(("pi-regress", "starting"))
        self._is_closing = False
        self._is_down = False
        self.job = scheduler.spawn(display.lane or "display", self._task())

    def show(self, screen: Screen) -> None:
        if screen != self._screen:
            self._screen = screen
            self.job.wake()

    def close(self) -> None:
        self._screen, self._is_closing = Screen(STOPPED), True
        self.job.wake()

    def _task(self) -> Task[None]:
        clock, display, heal_at, is_working = self._board.clock, self._display, 0.0, False
        while True:
            is_last, screen, now = self._is_closing, self._screen, clock.uptime()
            try:
                # Noise scrambles a display without any bus error, so it is set up again and again.
                if now >= heal_at or is_last:
                    heal_at = now + HEAL_SECONDS * self._pace
                    yield from perform(paint(display, self._board, screen), clock)
                    is_working = True
                    self._note(None)
                elif is_working:
                    yield from perform(display.draw(screen), clock)
            except DeviceError as error:
                heal_at, is_working = now + RETRY_SECONDS * self._pace, False
                self._note(error)
            if is_last:
                return
            yield heal_at if screen is self._screen else 0.0

    def _note(self, error: DeviceError | None) -> None:
        if self._is_down != (error is not None) and not self._display.is_optional:
            now = round(self._board.clock.uptime() * SECOND)
            name = "display_down" if error else "display_up"
            self._events.append(Event(now, name, {"cause": error and str(error)}))
        self._is_down = error is not None
