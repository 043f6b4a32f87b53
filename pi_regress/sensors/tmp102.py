"""Texas Instruments TMP102."""

from collections.abc import Mapping

from pi_regress.hardware.i2c import Chip
from pi_regress.sensors.base import I2CSensor, Values
from pi_regress.steps import Steps

TEMPERATURE, CONFIGURATION, LOW_LIMIT = 0, 1, 2
SHUT_DOWN, POWER_ON_CONFIGURATION = 0x0100, 0x60A0
CONVERSION_SECONDS = 0.035


def identify(chip: Chip) -> str | None:
    # Stricter than the driver: an LM75, ADS1115 or INA219 can be at the same address.
    is_fresh = chip.word(CONFIGURATION) & 0x61CF == 0x6080
    return "tmp102" if is_fresh and not chip.word(LOW_LIMIT) & 7 else None


class TMP102(I2CSensor):
    """A temperature sensor."""

    addresses = (0x48, 0x49, 0x4A, 0x4B)
    channels: Mapping[str, str] = {"temperature": "°C"}
    fastest = 250

    def prepare(self) -> Steps[None]:
        if self._configuration() & (SHUT_DOWN | 0xC0) != 0x80:  # asleep, or not at 4 Hz
            self.chip.write_word(CONFIGURATION, POWER_ON_CONFIGURATION)
        yield CONVERSION_SECONDS

    def measure(self) -> Steps[Values]:
        raw = self.chip.word(TEMPERATURE, signed=True)
        if raw == 0:  # also what it reads between power-up and its first conversion
            yield CONVERSION_SECONDS
            raw = self.chip.word(TEMPERATURE, signed=True)
        self._configuration()
        self.expect(not raw & 0b110, "sent garbage")
        celsius = (raw - 1) / 128 if raw & 1 else raw / 256
        return [celsius if -55 <= celsius <= 150 and raw != 0x7FF0 else None]

    def _configuration(self) -> int:
        word = self.chip.word(CONFIGURATION)
        self.expect_identity(word & 0x600F == 0x6000)
        return word
