"""Simulated chips with a map of byte registers."""

import struct
from collections.abc import Callable
from math import inf

from pi_regress.sensors.bme280 import Trimming
from pi_regress.simulation.bus import SimulatedChip

BOSCH_TRIMMING = bytes.fromhex(
    "706B436718FC7D8E43D6D00B270B8C00F9FF8C3CF8C67017004B 6A01001329031E"
)


class ByteRegisters(SimulatedChip):
    """A simulated chip with 256 byte registers, and a pointer that advances as they are read."""

    frame: bytes | None = None
    """Raw data to give instead of the truth."""

    def power_on(self) -> None:
        self.registers, self._pointer, self._ready_at = bytearray(256), 0, inf

    def read(self, count: int) -> bytes:
        self._refresh()
        self._pointer += count
        return bytes(self.registers[self._pointer - count : self._pointer])

    def _refresh(self) -> None:
        """Bring the registers up to the present."""


class BME280(ByteRegisters):
    """A simulated BME280, with the trimming of Bosch's worked example."""

    chip_id = 0x60
    trimming = BOSCH_TRIMMING

    def power_on(self) -> None:
        super().power_on()
        self.registers[0x88:0xA2], self.registers[0xE1:0xE8] = (
            self.trimming[:26],
            self.trimming[26:],
        )
        self.registers[0xD0] = self.chip_id
        self.registers[0xF7:0xFF] = bytes.fromhex("800000 800000 8000")
        self._formulas = Trimming(self.trimming)
        self._measures_humidity = False

    def write(self, data: bytes) -> None:
        self._refresh()
        self._pointer = data[0]
        for register, value in zip(data[::2], data[1::2], strict=False):
            if (register, value) == (0xE0, 0xB6):
                self.power_on()
            elif register in (0xF2, 0xF4, 0xF5):
                self.registers[register] = value
            if register == 0xF4 and value & 3:
                self._measures_humidity = bool(self.registers[0xF2] & 7)
                self._ready_at, self.registers[0xF3] = self.clock.uptime() + 0.008, 0x08

    def _refresh(self) -> None:
        if self.clock.uptime() >= self._ready_at:
            data = self.frame or self._convert()
            self.registers[0xF7:0xFF] = data if self._measures_humidity else data[:6] + b"\x80\0"
            self.registers[0xF3] = 0
            if self.registers[0xF4] & 3 != 3:  # forced mode goes back to sleep
                self.registers[0xF4] &= ~3
                self._ready_at = inf

    def _convert(self) -> bytes:
        formulas, control = self._formulas, self.registers[0xF4]
        t = _invert(formulas.fine_temperature, 5120 * self.sense("temperature", 21), 2**20)
        t = self._coarsen(t, oversampling=control >> 5)
        fine = int(formulas.fine_temperature(t))
        p = _invert(
            lambda raw: formulas.pascals(raw, fine), 100 * self.sense("pressure", 1013), 2**20
        )
        p = self._coarsen(p, oversampling=control >> 2 & 7)
        h = _invert(lambda raw: formulas.humidity(raw, fine), self.sense("humidity", 45), 2**16)
        return (p << 44 | t << 20 | h).to_bytes(8, "big")

    def _coarsen(self, raw: int, oversampling: int) -> int:
        """There are 16 bits at ×1, one more for each doubling, and all 20 with the filter on."""
        step = 1 if self.registers[0xF5] & 0x1C else 32 >> min(5, oversampling)
        return min(2**20 - step, round(raw / step) * step)


class BMP280(BME280):
    """A simulated BMP280."""

    chip_id = 0x58


def _invert(formula: Callable[[int], float], wanted: float, counts: int) -> int:
    """The raw count at which a nearly straight formula gives `wanted`."""
    raw = counts // 2
    found = formula(raw)
    gradient = (formula(raw - 1000) - found) / -1000
    for _ in range(3):
        raw = min(counts - 1, max(0, round(raw + (wanted - found) / gradient)))
        found = formula(raw)
    return raw


class MPU6050(ByteRegisters):
    """A simulated MPU-6050 or, with another ID and thermometer, one of its relatives."""

    chip_id, counts_per_degree, celsius_at_zero = 0x68, 340.0, 36.53

    def power_on(self) -> None:
        super().power_on()
        self.registers[0x6B], self.registers[0x75] = 0x40, self.chip_id

    def write(self, data: bytes) -> None:
        self._pointer = data[0]
        self.registers[data[0] : data[0] + len(data) - 1] = data[1:]
        if self.registers[0x6B] & 0x80:
            self.power_on()
        elif data[0] == 0x6B and len(data) > 1:
            self._ready_at = inf if data[1] & 0x40 else self.clock.uptime() + 0.03

    def _refresh(self) -> None:
        if self.clock.uptime() >= self._ready_at:
            per_accel = (16384 >> (self.registers[0x1C] >> 3 & 3)) / 9.80665
            per_gyro = (131, 65.5, 32.8, 16.4)[self.registers[0x1B] >> 3 & 3]
            counts = (
                *(self.sense(f"accel_{axis}") * per_accel for axis in "xyz"),
                (self.sense("temperature", 21) - self.celsius_at_zero) * self.counts_per_degree,
                *(self.sense(f"gyro_{axis}") * per_gyro for axis in "xyz"),
            )
            clipped = (min(0x7FFF, max(-0x8000, round(count))) for count in counts)
            self.registers[0x3B:0x49] = self.frame or struct.pack(">7h", *clipped)


class NAU7802(ByteRegisters):
    """A simulated NAU7802 whose `load` is in counts at a gain of 128. Calibration zeroes it."""

    def power_on(self) -> None:
        super().power_on()
        self.registers[0x1F] = 0x0F
        self._offset, self._calibrated_at = 5000, inf

    def write(self, data: bytes) -> None:
        self._refresh()
        self._pointer, now = data[0], self.clock.uptime()
        self.registers[data[0] : data[0] + len(data) - 1] = data[1:]
        power = self.registers[0]
        if power & 0x01:
            self.power_on()
        elif data[0] == 0 and len(data) > 1:
            self.registers[0] = power & ~0x28 | (power & 0x02) << 2  # digital on, so ready
            self._ready_at = now + self._period() if power & 0x06 == 0x06 else inf
        elif data[0] == 2 and len(data) > 1 and data[1] & 0x04:
            self._calibrated_at = now + 0.344

    def read(self, count: int) -> bytes:
        is_result, data = self._pointer == 0x12, super().read(count)
        if is_result:
            self.registers[0] &= ~0x20
        return data

    def _period(self) -> float:
        return 1 / (10, 20, 40, 80, 10, 10, 10, 320)[self.registers[2] >> 4 & 7]

    def _refresh(self) -> None:
        now, period = self.clock.uptime(), self._period()
        if now >= self._calibrated_at:
            self._offset, self._calibrated_at = 0, inf
            self.registers[2] &= ~0x04
        if now >= self._ready_at:
            self._ready_at += ((now - self._ready_at) // period + 1) * period
            gain = 1 << (self.registers[1] & 7)
            count = round(self.sense("load") * gain / 128) + self._offset
            result = min(2**23 - 1, max(-(2**23), count)).to_bytes(3, "big", signed=True)
            self.registers[0x12:0x15] = self.frame or result
            self.registers[0] |= 0x20
