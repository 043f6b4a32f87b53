"""Sensirion SCD40 and SCD41 CO₂ sensors."""

from collections.abc import Mapping

from pi_regress.errors import DeviceError
from pi_regress.hardware.i2c import Chip
from pi_regress.sensors.base import I2CSensor, Values
from pi_regress.sensors.sensirion import ask, celsius, percent
from pi_regress.steps import Steps

STOP, START, IS_READY, READ = b"\x3f\x86", b"\x21\xb1", b"\xe4\xb8", b"\xec\x05"
POLL_SECONDS, POLLS = 0.25, 28


def identify(chip: Chip) -> Steps[str | None]:
    yield from ask(chip, IS_READY, 0.001, 1)  # unlike the serial number, also while it measures
    return "scd4x"


class SCD4x(I2CSensor):
    """A CO₂, temperature and humidity sensor."""

    addresses = (0x62,)
    channels: Mapping[str, str] = {"co2": "ppm", "temperature": "°C", "humidity": "%"}
    fastest = 5000

    def prepare(self) -> Steps[None]:
        self.chip.transfer(STOP, 0)  # it may still be measuring for an earlier daemon
        yield 0.5
        self.chip.transfer(START, 0)
        yield 5.0

    def measure(self) -> Steps[Values]:
        for _ in range(POLLS):
            (status,) = yield from ask(self.chip, IS_READY, 0.001, 1)
            if status & 0x7FF:
                co2, temperature, humidity = yield from ask(self.chip, READ, 0.001, 3)
                return co2 or None, celsius(temperature), percent(humidity)
            yield POLL_SECONDS
        raise DeviceError(f"the scd4x at {self.place} stopped measuring; it may have lost power")
