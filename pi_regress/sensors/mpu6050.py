"""InvenSense MPU-6050, and the relatives that are sold under its name."""

import struct
from collections.abc import Mapping

from pi_regress.hardware.i2c import Chip
from pi_regress.sensors.base import I2CSensor, Values
from pi_regress.settings.setting import Setting
from pi_regress.steps import Steps

FILTER, GYRO_RANGE, ACCEL_RANGE, DATA, POWER, WHO_AM_I = 0x1A, 0x1B, 0x1C, 0x3B, 0x6B, 0x75
ACCEL_FILTER = 0x1D  # only the relatives have one apart from the gyroscope's
RESET, AWAKE, FILTER_AT_44_HZ = 0x80, 0x01, 3
GRAVITY = 9.80665
ACCEL_COUNTS = {"2": 16384, "4": 8192, "8": 4096, "16": 2048}
GYRO_COUNTS = {"250": 131, "500": 65.5, "1000": 32.8, "2000": 16.4}
GENUINE = 0x68
THERMOMETERS = {
    GENUINE: (340, 36.53),
    # The MPU-6500, MPU-9250, a clone with no data sheet, the MPU-9255 and the MPU-6515.
    **dict.fromkeys((0x70, 0x71, 0x72, 0x73, 0x74), (333.87, 21)),
    0x98: (326.8, 25),  # the ICM-20689
}
"""Counts per degree, and °C at a count of zero, by the answer to WHO_AM_I."""


def identify(chip: Chip) -> str | None:
    return "mpu6050" if chip.registers(WHO_AM_I, 1)[0] in THERMOMETERS else None


class MPU6050(I2CSensor):
    """An accelerometer and gyroscope, each with three axes."""

    options = (*I2CSensor.options, "accel_range", "gyro_range")
    addresses = (0x68, 0x69)
    channels: Mapping[str, str] = {
        **{f"accel_{axis}": "m/s²" for axis in "xyz"},
        "temperature": "°C",
        **{f"gyro_{axis}": "°/s" for axis in "xyz"},
    }
    fastest = 10

    def __init__(self, settings: Setting) -> None:
        super().__init__(settings)
        self._accel = settings["accel_range"].choice("range", ACCEL_COUNTS, "2")
        self._gyro = settings["gyro_range"].choice("range", GYRO_COUNTS, "250")

    def prepare(self) -> Steps[None]:
        model = self.chip.registers(WHO_AM_I, 1)[0]
        self.expect_identity(model in THERMOMETERS)  # before any write: clock chips live here too
        self._counts_per_degree, self._celsius_at_zero = THERMOMETERS[model]
        self.chip.write(POWER, RESET)
        yield 0.1
        self.chip.write(POWER, AWAKE)
        self.chip.write(FILTER, FILTER_AT_44_HZ)
        if model != GENUINE:
            self.chip.write(ACCEL_FILTER, FILTER_AT_44_HZ)
        self.chip.write(ACCEL_RANGE, list(ACCEL_COUNTS).index(self._accel) << 3)
        self.chip.write(GYRO_RANGE, list(GYRO_COUNTS).index(self._gyro) << 3)
        yield 0.1

    def measure(self) -> Values:
        raw = struct.unpack(">7h", self.chip.registers(DATA, 14))
        self.expect(self.chip.registers(POWER, 1)[0] == AWAKE, "was reset, or lost power")
        accel = [count * GRAVITY / ACCEL_COUNTS[self._accel] for count in raw[:3]]
        gyro = [count / GYRO_COUNTS[self._gyro] for count in raw[4:]]
        celsius = raw[3] / self._counts_per_degree + self._celsius_at_zero
        values = zip((*accel, celsius, *gyro), raw, strict=True)
        return [round(value, 6) if -0x8000 < count < 0x7FFF else None for value, count in values]
