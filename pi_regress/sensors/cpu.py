"""The Pi's own temperature."""

from collections.abc import Mapping

from pi_regress.hardware.board import Board
from pi_regress.sensors.base import Sensor, Values

THERMAL_ZONE = "class/thermal/thermal_zone0/temp"


class CPU(Sensor):
    """The thermometer in the Pi's processor."""

    channels: Mapping[str, str] = {"temperature": "°C"}
    fastest = 100

    def set_up(self, board: Board) -> None:
        self._file = board.sysfs / THERMAL_ZONE

    def measure(self) -> Values:
        return [int(self._file.read_bytes()) / 1000]
