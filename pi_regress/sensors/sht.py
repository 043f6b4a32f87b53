"""Sensirion SHT3x and SHT4x. They share addresses, and one's "measure" is the other's "heat"."""

from collections.abc import Mapping
from contextlib import suppress

from pi_regress.errors import DeviceError
from pi_regress.hardware.i2c import Chip
from pi_regress.sensors.base import I2CSensor, Values
from pi_regress.sensors.sensirion import ask, celsius, percent
from pi_regress.steps import Steps

SHT3X_STATUS, SHT3X_RESET, SHT3X_MEASURE = b"\xf3\x2d", b"\x30\xa2", b"\x24\x00"
SHT4X_SERIAL, SHT4X_MEASURE = b"\x89", b"\xfd"


def identify(chip: Chip) -> Steps[str | None]:
    with suppress(DeviceError):
        yield from ask(chip, SHT4X_SERIAL, 0.01, 2)
        return "sht4x"
    yield from ask(chip, SHT3X_STATUS, 0.001, 1)
    return "sht3x"


class SHT3x(I2CSensor):
    """An SHT30, SHT31 or SHT35 temperature and humidity sensor."""

    addresses = (0x44, 0x45)
    channels: Mapping[str, str] = {"temperature": "°C", "humidity": "%"}
    fastest = 100

    def prepare(self) -> Steps[None]:
        self.expect_identity((yield from identify(self.chip)) == "sht3x")
        self.chip.transfer(SHT3X_RESET, 0)  # also switches a forgotten heater off
        yield 0.002

    def measure(self) -> Steps[Values]:
        temperature, humidity = yield from ask(self.chip, SHT3X_MEASURE, 0.016, 2)
        return celsius(temperature), percent(humidity)


class SHT4x(I2CSensor):
    """An SHT40, SHT41 or SHT45 temperature and humidity sensor."""

    addresses = (0x44, 0x45, 0x46)
    channels = SHT3x.channels
    fastest = 100

    def prepare(self) -> Steps[None]:
        self.expect_identity((yield from identify(self.chip)) == "sht4x")

    def measure(self) -> Steps[Values]:
        temperature, humidity = yield from ask(self.chip, SHT4X_MEASURE, 0.01, 2)
        return celsius(temperature), round(min(100, max(0, 125 * humidity / 65535 - 6)), 4)
