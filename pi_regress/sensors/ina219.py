"""Texas Instruments INA219. Current comes from the shunt voltage, which survives a reset."""

from collections.abc import Mapping

from pi_regress.sensors.base import I2CSensor, Values
from pi_regress.settings.setting import Setting
from pi_regress.steps import Steps

CONFIGURATION, SHUNT, BUS = 0, 1, 2
CONTINUOUS_32V_320MV = 0x399F
READY, OVERFLOW, FULL_SCALE = 0b10, 0b01, 32000


class INA219(I2CSensor):
    """A voltage, current and power monitor."""

    options = (*I2CSensor.options, "shunt")
    addresses = tuple(range(0x40, 0x50))
    channels: Mapping[str, str] = {"voltage": "V", "current": "A", "power": "W"}
    fastest = 10

    def __init__(self, settings: Setting) -> None:
        super().__init__(settings)
        self._ohms = settings["shunt"].number(0.1, least=1e-6)
        self.scale = repr(self._ohms)

    def prepare(self) -> Steps[None]:
        self.chip.write_word(CONFIGURATION, CONTINUOUS_32V_320MV)
        yield 0.002

    def measure(self) -> Values:
        bus, shunt = self.chip.word(BUS), self.chip.word(SHUNT, signed=True)
        self.expect_identity(self.chip.word(CONFIGURATION) == CONTINUOUS_32V_320MV)
        self.expect(bus & READY, "was reset, or lost power")
        volts = (bus >> 3) * 4 / 1000
        if abs(shunt) >= FULL_SCALE or bus & OVERFLOW:
            return volts, None, None
        amperes = shunt * 1e-5 / self._ohms
        return volts, round(amperes, 9), round(volts * amperes, 9)
