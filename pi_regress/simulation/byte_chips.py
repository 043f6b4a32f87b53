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
        formulas = self._formulas
        t = _invert(formulas.fine_temperature, 5120 * self.sense("temperature", 21), 2**20)
        fine = int(formulas.fine_temperature(t))
        p = _invert(
            lambda raw: formulas.pascals(raw, fine), 100 * self.sense("pressure", 1013), 2**20
        )
        h = _invert(lambda raw: formulas.humidity(raw, fine), self.sense("humidity", 45), 2**16)
        return (p << 44 | t << 20 | h).to_bytes(8, "big")


class BMP280(BME280):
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
    def power_on(self) -> None:
        super().power_on()
        self.registers[0x6B], self.registers[0x75] = 0x40, 0x68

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
                (self.sense("temperature", 21) - 36.53) * 340,
                *(self.sense(f"gyro_{axis}") * per_gyro for axis in "xyz"),
            )
            clipped = (min(0x7FFF, max(-0x8000, round(count))) for count in counts)
            self.registers[0x3B:0x49] = self.frame or struct.pack(">7h", *clipped)
