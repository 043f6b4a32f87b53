"""A pin's level, and the pulses on it."""

from collections.abc import Mapping
from math import inf
from typing import ClassVar

from pi_regress.errors import DeviceError
from pi_regress.hardware.board import Board
from pi_regress.hardware.gpiochip import Edge
from pi_regress.sensors.base import Sensor, Values
from pi_regress.settings.setting import Setting
from pi_regress.times import SECOND


class Level(Sensor):
    """A sensor that reads whether a pin is high."""

    options: ClassVar[tuple[str, ...]] = ("pin", "pull")
    channels: Mapping[str, str] = {"level": ""}
    is_discrete = True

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
    """A sensor that counts the times that a pin leaves its resting level.

    Without `debounce` the kernel counts one kind of edge, and no pulse wakes the daemon.
    With it, an edge counts if the pin had been at rest for that long.
    """

    options = (*Level.options, "debounce")
    channels: Mapping[str, str] = {"count": "", "rate": "Hz"}
    fastest = 100

    def __init__(self, settings: Setting) -> None:
        super().__init__(settings)
        self._debounce = settings["debounce"].duration(0) / SECOND
        self._rests_high = self._pull != "down"
        self._count = 0

    def resume(self, last: Mapping[str, float]) -> None:
        # A total that fell to zero at each restart would bend its own trend.
        self._count = int(last.get("count", 0))

    def set_up(self, board: Board) -> None:
        self._clock = board.clock
        self._previous: tuple[float, int] | None = None
        self._has_lost_edges = False
        which = "both" if self._debounce else "falling" if self._rests_high else "rising"
        self._edges = self.hold(board.pins().edges(self._number, self._pull, which))
        if self._debounce:
            is_resting = self._edges.is_high == self._rests_high
            self._resting_since = board.clock.uptime() if is_resting else inf
            self._edges.watch(self._on_edge)

    def measure(self) -> Values:
        if self._has_lost_edges:
            problem = f"edges on {self.place} came too fast to debounce, and some were lost"
            raise DeviceError(f"{problem}; check the wires, or leave `debounce` out")
        if not self._debounce:
            self._count += sum(1 + edge.lost for edge in self._edges.read())
        now, count, previous = self._clock.uptime(), self._count, self._previous
        self._previous = now, count
        return count, previous and round((count - previous[1]) / (now - previous[0]), 6)

    def _on_edge(self, edge: Edge) -> None:
        # An edge's own level may be misread in a bounce, but not that of one which then lasted.
        if edge.lost:
            self._has_lost_edges = True
        elif edge.seconds - self._resting_since >= self._debounce:
            self._count += 1
        self._resting_since = edge.seconds if edge.is_high == self._rests_high else inf
