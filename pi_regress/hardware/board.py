"""Everything that drivers may touch, opened when first asked for."""

from __future__ import annotations

from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from pi_regress.hardware.clock import Clock
from pi_regress.hardware.i2c import Bus, Chip, LinuxBus

if TYPE_CHECKING:
    from pi_regress.hardware.pins import Pins


class Board:
    """A Pi's hardware: its clock, sysfs, I2C buses and pins."""

    def __init__(self, clock: Clock | None = None, sysfs: Path = Path("/sys")) -> None:
        self.clock, self.sysfs = clock or Clock(), sysfs
        self._buses: dict[int, Bus] = {}
        self._pins: Pins | None = None
        self._opening_pins = Lock()

    def bus(self, number: int) -> Bus:
        if number not in self._buses:
            self._buses[number] = LinuxBus(number)
        return self._buses[number]

    def chip(self, bus: int, address: int) -> Chip:
        return Chip(self.bus(bus), address)

    def pins(self) -> Pins:
        with self._opening_pins:
            if self._pins is None:
                from pi_regress.hardware.gpiochip import HeaderChip
                from pi_regress.hardware.pins import Pins, header_factory

                chip = HeaderChip()
                self._pins = Pins(header_factory(chip), chip)
            return self._pins
