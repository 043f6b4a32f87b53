"""A pin's level, and the pulses on it."""

from collections.abc import Mapping
from math import inf
from typing import ClassVar

from pi_regress.hardware.board import Board
from pi_regress.sensors.base import Sensor, Values
from pi_regress.settings.setting import Setting
from pi_regress.times import SECOND


class Level(Sensor):
    options: ClassVar[tuple[str, ...]] = ("pin", "pull")
    channels: Mapping[str, str] = {"level": ""}

    def __init__(self, settings: Setting) -> None:
        super().__init__(settings)
        self._number = settings["pin"].pin()
        self._pull = settings["pull"].choice("pull", ("up", "down", "none"), "up")
        self.use_pins(self._number)

    def set_up(self, board: Board) -> None:
        self._pin = self.hold(board.pins().input(self._number, self._pull))

    def measure(self) -> Values:
        return [int(self._pin.is_high)]


class Pulses(Level):
    options = (*Level.options, "debounce")
    channels: Mapping[str, str] = {"count": "", "rate": "Hz"}
    fastest = 100

    def __init__(self, settings: Setting) -> None:
        super().__init__(settings)
        self._debounce = settings["debounce"].duration(0) / SECOND
        self._count = 0

    def resume(self, last: Mapping[str, float]) -> None:
        # A total that fell to zero at each restart would bend its own trend.
        self._count = int(last.get("count", 0))

    def set_up(self, board: Board) -> None:
        super().set_up(board)
        self._clock = board.clock
        self._previous: tuple[float, int] | None = None
        self._last_edge = -inf
        self._pin.watch(self._on_edge)

    def measure(self) -> Values:
        now, count, previous = self._clock.uptime(), self._count, self._previous
        self._previous = now, count
        return count, previous and round((count - previous[1]) / (now - previous[0]), 6)

    def _on_edge(self, seconds: float, is_high: bool) -> None:
        if is_high == (self._pull == "down") and seconds - self._last_edge >= self._debounce:
            self._count += 1
        self._last_edge = seconds
