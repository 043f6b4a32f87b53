"""Microchip MCP9808."""

from collections.abc import Mapping

from pi_regress.hardware.i2c import Chip
from pi_regress.sensors.base import I2CSensor, Values
from pi_regress.steps import Steps

CONFIGURATION, TEMPERATURE, MAKER, MODEL = 1, 5, 6, 7
CONVERSION_SECONDS = 0.25


def identify(chip: Chip) -> str | None:
    return "mcp9808" if chip.word(MAKER) == 0x54 and chip.word(MODEL) >> 8 == 4 else None


class MCP9808(I2CSensor):
    """A temperature sensor."""

    addresses = tuple(range(0x18, 0x20))
    channels: Mapping[str, str] = {"temperature": "°C"}
    fastest = 250

    def prepare(self) -> Steps[None]:
        self.expect_identity(identify(self.chip))
        self.chip.write_word(CONFIGURATION, 0)  # awake
        yield CONVERSION_SECONDS

    def measure(self) -> Steps[Values]:
        raw = self.chip.word(TEMPERATURE) & 0x1FFF
        if raw == 0:  # also what it reads between power-up and its first conversion
            yield CONVERSION_SECONDS
            raw = self.chip.word(TEMPERATURE) & 0x1FFF
        self.expect_identity(self.chip.word(MAKER) == 0x54)
        celsius = ((raw ^ 0x1000) - 0x1000) / 16
        return [celsius if -40 <= celsius <= 125 else None]
