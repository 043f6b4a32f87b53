"""The HC-SR04 ultrasonic ranger.

gpiozero's own DistanceSensor blocks when there is no echo and repeats its last value when
unplugged, so this times the echo pin's edges itself.
"""

from collections.abc import Mapping

from pi_regress.errors import DeviceError
from pi_regress.hardware.board import Board
from pi_regress.sensors.base import Sensor, Values
from pi_regress.settings.setting import Setting
from pi_regress.steps import Steps

METRES_PER_ECHO_SECOND = 343.26 / 2
NEAREST, FARTHEST = 0.02, 4.5
PINGS, PING_SECONDS = 3, 0.06


class HCSR04(Sensor):
    """A sensor for the distance that an HC-SR04's pings agree on."""

    options = ("trigger", "echo")
    channels: Mapping[str, str] = {"distance": "m"}
    fastest = 200

    def __init__(self, settings: Setting) -> None:
        super().__init__(settings)
        self._pins = settings["trigger"].pin(), settings["echo"].pin()
        self.use_pins(*self._pins)
        self._previous: float | None = None

    def set_up(self, board: Board) -> None:
        self._trigger = self.hold(board.pins().output(self._pins[0]))
        self._echo = self.hold(board.pins().edges(self._pins[1], "down", "both"))

    def measure(self) -> Steps[Values]:
        echoes, answered = [], False
        for _ in range(PINGS):
            self._echo.read()  # whatever came before is no answer to this ping
            self._trigger.on()
            yield 1e-5
            self._trigger.off()
            yield PING_SECONDS
            edges = self._echo.read()
            answered |= bool(edges)
            # A short echo may be over before the kernel reads its level, so the first can say low.
            if len(edges) == 2 and not edges[1].is_high:
                echoes.append((edges[1].seconds - edges[0].seconds) * METRES_PER_ECHO_SECOND)
        if not answered:
            raise DeviceError(f"nothing on the echo pin, {self.place}; check the wires", "no echo")
        metres = self._agreed(sorted(echo for echo in echoes if NEAREST <= echo <= FARTHEST))
        self._previous = metres or self._previous
        return [metres]

    def _agreed(self, distances: list[float]) -> float | None:
        """Two pings must agree, and all of them if the distance has jumped."""
        if not distances:
            return None
        middle = distances[len(distances) // 2]
        tolerance = 0.01 + 0.01 * middle
        near = [metres for metres in distances if abs(metres - middle) <= tolerance]
        needed = 2 if abs(middle - (self._previous or middle)) <= 3 * tolerance else PINGS
        return round(sum(near) / len(near), 5) if len(near) >= needed else None
