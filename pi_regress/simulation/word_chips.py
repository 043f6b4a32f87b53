"""Simulated chips with a pointer to 16-bit registers."""

from collections.abc import Mapping
from math import inf
from typing import ClassVar

from pi_regress.sensors.ads1x15 import INPUTS, RANGES
from pi_regress.simulation.bus import SimulatedChip


class WordRegisters(SimulatedChip):
    """A simulated chip with 16-bit registers, and a pointer that stays where it is put."""

    at_power_on: ClassVar[Mapping[int, int]]
    conversion_seconds: ClassVar[float]
    words: Mapping[int, int] = {}
    """Raw results to give instead of the truth."""

    def power_on(self) -> None:
        self.registers, self._pointer = dict(self.at_power_on), 0
        self._ready_at = self.clock.uptime() + self.conversion_seconds

    def write(self, data: bytes) -> None:
        self._refresh()
        self._pointer = data[0]
        if len(data) > 1:
            self._store(int.from_bytes(data[1:3].ljust(2, b"\0"), "big"))

    def read(self, count: int) -> bytes:
        self._refresh()
        return (self.registers.get(self._pointer, 0) & 0xFFFF).to_bytes(2, "big")

    def _store(self, word: int) -> None:
        self.registers[self._pointer] = word

    def _refresh(self) -> None:
        if self.clock.uptime() >= self._ready_at:
            self.registers |= {**self._convert(), **self.words}

    def _convert(self) -> dict[int, int]:
        return {}


class TMP102(WordRegisters):
    """A simulated TMP102."""

    at_power_on: ClassVar = {1: 0x60A0, 2: 0x4B00, 3: 0x5000}
    conversion_seconds = 0.026

    def _store(self, word: int) -> None:
        super()._store(word & 0x9FD0 | 0x6020 if self._pointer == 1 else word)

    def _convert(self) -> dict[int, int]:
        sixteenths = round(self.sense("temperature", 21) * 16)
        return {0: sixteenths << 3 | 1 if self.registers[1] & 0x10 else min(sixteenths, 0x7FF) << 4}


class LM75(WordRegisters):
    """A simulated LM75, with 9 bits."""

    at_power_on: ClassVar = {1: 0, 2: 0x4B00, 3: 0x5000}
    conversion_seconds = 0.1

    def _convert(self) -> dict[int, int]:
        return {0: round(self.sense("temperature", 21) * 2) << 7}


class TMP105(LM75):
    """A simulated TMP105, with 9 to 12 bits."""

    def _convert(self) -> dict[int, int]:
        extra_bits = self.registers[1] >> 13 & 3
        return {0: round(self.sense("temperature", 21) * (2 << extra_bits)) << 7 - extra_bits}


class MCP9808(WordRegisters):
    """A simulated MCP9808."""

    at_power_on: ClassVar = {6: 0x0054, 7: 0x0400, 8: 0x0300}
    conversion_seconds = 0.24

    def _convert(self) -> dict[int, int]:
        return {5: 0xC000 | round(self.sense("temperature", 21) * 16) & 0x1FFF}


class INA219(WordRegisters):
    """A simulated INA219 with a 0.1 Ω shunt."""

    at_power_on: ClassVar = {0: 0x399F}
    conversion_seconds = 0.0011

    def _convert(self) -> dict[int, int]:
        shunt = min(32000, max(-32000, round(self.sense("current") * 0.1 / 1e-5)))
        return {1: shunt, 2: round(self.sense("voltage", 5) / 0.004) << 3 | 0b10}


class ADS1115(WordRegisters):
    """A simulated ADS1115."""

    at_power_on: ClassVar = {1: 0x8583, 2: 0x8000, 3: 0x7FFF}
    conversion_seconds = inf
    rates: ClassVar = (8, 16, 32, 64, 128, 250, 475, 860)
    unused_bits = 0

    def _store(self, word: int) -> None:
        if self._pointer == 1 and word & 0x8000:
            self._ready_at = self.clock.uptime() + 1 / self.rates[word >> 5 & 7]
            word &= 0x7FFF
        super()._store(word)

    def _convert(self) -> dict[int, int]:
        self._ready_at, settings = inf, self.registers[1]
        plus, _, minus = INPUTS[settings >> 12 & 7].partition("_")
        share = (self.sense(plus) - self.sense(minus)) / RANGES[min(5, settings >> 9 & 7)]
        count = min(0x7FFF, max(-0x8000, round(share * 0x8000)))
        return {0: count >> self.unused_bits << self.unused_bits, 1: settings | 0x8000}


class ADS1015(ADS1115):
    """A simulated ADS1015."""

    rates: ClassVar = (128, 250, 490, 920, 1600, 2400, 3300, 3300)
    unused_bits = 4
