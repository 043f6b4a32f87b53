"""A `command` sensor for the simulated clock, which a real program cannot follow."""

from collections.abc import Callable

from pi_regress.hardware.board import Board
from pi_regress.sensors.base import Sensor, Values


class ScriptedCommand(Sensor):
    """Stands in for a configured one-channel `command` driver, and starts no program."""

    def __init__(self, configured: Sensor, reading: Callable[[], float]) -> None:
        vars(self).update(vars(configured))
        self._reading = reading

    def set_up(self, board: Board) -> None:
        """There is nothing to start."""

    def measure(self) -> Values:
        return [self._reading()]
