"""Nuvoton NAU7802, at a gain of 128 and ten conversions a second."""

from collections.abc import Mapping

from pi_regress.sensors.base import I2CSensor, Values
from pi_regress.steps import Steps

POWER, GAIN, CALIBRATION, RESULT, CONVERTER, FILTER, REVISION = 0, 1, 2, 0x12, 0x15, 0x1C, 0x1F
RESET, DIGITAL_ON, ALL_ON, IS_POWERED, HAS_RESULT = 0x01, 0x02, 0x96, 0x08, 0x20
BRIDGE_AT_3_V_GAIN_128 = 0x2F  # the regulator needs 0.3 V of the 3.3 for itself
CALIBRATING, CALIBRATION_FAILED = 0x04, 0x08
CHOPPER_CLOCK_OFF, CAPACITOR_ON = 0x30, 0x80
FULL_SCALE = 2**23


class NAU7802(I2CSensor):
    """A 24-bit converter for a load cell, or any other bridge."""

    addresses = (0x2A,)
    channels: Mapping[str, str] = {"load": "counts"}
    fastest = 200

    def prepare(self) -> Steps[None]:
        self.expect_identity(self._register(REVISION) & 0x0F == 0x0F)
        self.chip.write(POWER, RESET)
        self.chip.write(POWER, DIGITAL_ON)
        yield 0.001
        self.chip.write(GAIN, BRIDGE_AT_3_V_GAIN_128)
        self.chip.write(POWER, ALL_ON)
        self.chip.write(CONVERTER, CHOPPER_CLOCK_OFF)
        self.chip.write(FILTER, CAPACITOR_ON)
        yield 0.6  # the regulator settles
        # This takes out the amplifier's own offset. It is no tare: the load may stay on.
        self.chip.write(CALIBRATION, CALIBRATING)
        yield 1.5  # with time for the six conversions that fill its filter
        state = self._register(CALIBRATION)
        self.expect(not state & (CALIBRATING | CALIBRATION_FAILED), "could not calibrate itself")

    def measure(self) -> Steps[Values]:
        self.chip.registers(RESULT, 3)  # clears HAS_RESULT, so that the next one is fresh
        for seconds in (0.105, 0.02, 0.05):
            yield seconds
            if has_result := self._register(POWER) & HAS_RESULT:
                break
        raw = int.from_bytes(self.chip.registers(RESULT, 3), "big", signed=True)
        settings = self._register(POWER) & ~HAS_RESULT, self._register(GAIN)
        is_set_up = settings == (ALL_ON | IS_POWERED, BRIDGE_AT_3_V_GAIN_128)
        self.expect(has_result and is_set_up, "was reset, or lost power")
        return [raw if -FULL_SCALE < raw < FULL_SCALE - 1 else None]

    def _register(self, number: int) -> int:
        return self.chip.registers(number, 1)[0]
