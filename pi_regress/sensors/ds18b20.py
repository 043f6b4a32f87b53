"""Maxim DS18B20 probes, through the kernel's 1-Wire driver."""

import re
from collections.abc import Mapping
from pathlib import Path

from pi_regress.errors import DeviceError
from pi_regress.hardware.board import Board
from pi_regress.sensors.base import Sensor, Values
from pi_regress.settings.setting import Setting

DEVICES = "bus/w1/devices"
POWER_ON_CELSIUS, CLONE_POWER_ON_CELSIUS, UNCONVERTED = 85, 25, 0x0C


def probes(sysfs: Path) -> list[str]:
    return sorted(folder.name for folder in sysfs.glob(f"{DEVICES}/28-*"))


class DS18B20(Sensor):
    """A temperature probe on 1-Wire."""

    options = ("id",)
    channels: Mapping[str, str] = {"temperature": "°C"}
    lane = None  # a read blocks for 750 ms
    place = "1-Wire"
    fastest, usual_every = 1000, 2000

    def __init__(self, settings: Setting) -> None:
        super().__init__(settings)
        match = re.fullmatch(r"(?:(?:28-)?([0-9a-f]{12}))?", settings["id"].text("").lower())
        if not match:
            settings["id"].fail("should look like 28-0316a2794dff; `pi-regress scan` lists them")
        self._id = match[1] and f"28-{match[1]}"
        self.claims = (f"the DS18B20 {self._id or 'without an `id`'}",)
        self._previous: float | None = None

    def set_up(self, board: Board) -> None:
        present = probes(board.sysfs)
        if not self._id and len(present) > 1:
            raise DeviceError(f"give the DS18B20 an `id`: one of {', '.join(present)}", "which id?")
        if not present or (self._id and self._id not in present):
            cure = "check the wires, the 4.7 kΩ pull-up and `dtoverlay=w1-gpio`"
            raise DeviceError(f"no DS18B20 {self._id or 'probe'} on 1-Wire; {cure}", "no answer")
        self._file = board.sysfs / DEVICES / (self._id or present[0]) / "w1_slave"

    def measure(self) -> Values:
        celsius, doubtful = self._read()
        if doubtful and celsius == CLONE_POWER_ON_CELSIUS:
            celsius, doubtful = self._read()
        if (doubtful and celsius == POWER_ON_CELSIUS) or not -55 <= celsius <= 125:
            return [None]
        self._previous = celsius
        return [celsius]

    def _read(self) -> tuple[float, bool]:
        """The reading, and whether it might be left over from power-up."""
        match = re.match(r"((?:[0-9a-f]{2} ){9}): crc=.. YES", self._file.read_text())
        if not match or not any(scratchpad := bytes.fromhex(match[1])):
            raise DeviceError("a CRC error on 1-Wire; check the wires and the pull-up", "bad CRC")
        celsius = int.from_bytes(scratchpad[:2], "little", signed=True) / 16
        # Clones never change byte 6, so for them only the reading before can vouch.
        is_jump = self._previous is None or abs(celsius - self._previous) > 3
        return celsius, scratchpad[6] == UNCONVERTED and is_jump
