"""Rohm BH1750 light sensor."""

from collections.abc import Mapping

from pi_regress.sensors.base import I2CSensor, Values
from pi_regress.steps import Steps

POWER_ON, MEASURE_ONCE = 0x01, 0x20
USUAL_SENSITIVITY = (0x42, 0x65)  # 69, in a high and a low part


class BH1750(I2CSensor):
    """An ambient light sensor."""

    addresses = (0x23, 0x5C)
    channels: Mapping[str, str] = {"light": "lx"}
    fastest = 400

    def prepare(self) -> None:
        for command in (POWER_ON, *USUAL_SENSITIVITY):
            self.chip.write(command)

    def measure(self) -> Steps[Values]:
        # Zero is darkness, but also a power cut in mid-measurement: look twice.
        raw = (yield from self._count()) or (yield from self._count())
        return [None if raw == 0xFFFF else round(raw / 1.2, 2)]

    def _count(self) -> Steps[int]:
        self.chip.write(POWER_ON)
        self.chip.write(MEASURE_ONCE)
        yield 0.18
        return int.from_bytes(self.chip.read(2), "big")
