"""The LM75 and its many relatives, and the TMP105 at its full 12 bits."""

from collections.abc import Mapping

from pi_regress.sensors.base import I2CSensor, Values
from pi_regress.settings.setting import Setting
from pi_regress.steps import Steps

TEMPERATURE, CONFIGURATION, OVERHEAT_LIMIT = 0, 1, 3
CONVERSION_SECONDS = 0.3


class LM75(I2CSensor):
    """A temperature sensor with 9 to 12 bits."""

    options = (*I2CSensor.options, "bits")
    addresses = tuple(range(0x48, 0x50))
    channels: Mapping[str, str] = {"temperature": "°C"}
    fastest = 300  # polled faster, an LM75 never finishes a conversion
    usual_bits = 9

    def __init__(self, settings: Setting) -> None:
        super().__init__(settings)
        bits = settings["bits"].integer(self.usual_bits, 9, 12)
        self._mask = -1 << 16 - bits
        self._configuration = 0x60 if bits == 12 else 0x00

    def prepare(self) -> Steps[None]:
        self.chip.write(CONFIGURATION, self._configuration)
        yield CONVERSION_SECONDS

    def measure(self) -> Steps[Values]:
        raw = self.chip.word(TEMPERATURE, signed=True)
        if raw == 0:  # also what it reads just after power-up, or on a bus that is held low
            yield CONVERSION_SECONDS
            raw = self.chip.word(TEMPERATURE, signed=True)
            self.expect(raw or self.chip.word(OVERHEAT_LIMIT), "sends only zeros")
        configuration = self.chip.registers(CONFIGURATION, 1)[0]
        self.expect(configuration & 0x7F == self._configuration, "lost its settings")
        celsius = (raw & self._mask) / 256
        return [celsius if -55 <= celsius <= 125 else None]


class TMP105(LM75):
    """An LM75 relative that is set to 12 bits."""

    usual_bits = 12
