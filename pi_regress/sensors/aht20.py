"""Aosong AHT20."""

from collections.abc import Mapping

from pi_regress.hardware.i2c import Chip
from pi_regress.sensors.base import I2CSensor, Values
from pi_regress.sensors.sensirion import checked, crc8
from pi_regress.steps import Steps

BUSY, CALIBRATED = 0x80, 0x08


def identify(chip: Chip) -> str | None:
    # Only a plain read: the LCD backpack that shares this address would obey any write.
    frame = chip.read(7)
    is_valid = frame[0] & CALIBRATED and crc8(frame[:6]) == frame[6]
    return "aht20" if is_valid and len(set(frame)) > 1 else None


class AHT20(I2CSensor):
    """A temperature and humidity sensor."""

    addresses = (0x38,)
    channels: Mapping[str, str] = {"temperature": "°C", "humidity": "%"}
    fastest = 2000  # any faster and it warms itself

    def prepare(self) -> Steps[None]:
        if not self.chip.read(1)[0] & CALIBRATED:
            self.chip.write(0xBE, 0x08, 0x00)
            yield 0.01

    def measure(self) -> Steps[Values]:
        self.chip.write(0xAC, 0x33, 0x00)
        for seconds in (0.08, 0.02, 0.05):
            yield seconds
            if not (frame := self.chip.read(7))[0] & BUSY:
                break
        bits = checked(self.chip, frame)
        self.expect(frame[0] & (BUSY | CALIBRATED) == CALIBRATED, "is not ready")
        humidity, temperature = bits >> 20 & 0xFFFFF, bits & 0xFFFFF
        self.expect(temperature, "was reset, or lost power")
        return round(200 * temperature / 2**20 - 50, 4), round(100 * humidity / 2**20, 4)
