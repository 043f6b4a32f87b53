"""An I2C bus whose transfers take time and can go wrong."""

import errno
import os
import random
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal

from pi_regress.hardware.clock import Clock
from pi_regress.simulation.clock import SimulatedClock

Quantity = float | Callable[[], float]
Fault = Literal["absent", "hang", "garbage", "zeros", "ones", "sda low", "sda low on a pi 5"]
"""A hang and a low SDA affect the whole bus, whichever address they are given for."""
BYTE_SECONDS = 9 / 100_000
HANG_SECONDS = 1.0


def nack() -> OSError:
    return OSError(errno.EREMOTEIO, os.strerror(errno.EREMOTEIO))


class SimulatedChip(ABC):
    """A chip that answers transfers, and measures the quantities in its `truth`."""

    byte_seconds = BYTE_SECONDS
    """How long each byte to or from it takes."""

    def __init__(self, clock: Clock, **truth: Quantity) -> None:
        self.clock, self.truth = clock, truth
        self.power_on()

    @abstractmethod
    def power_on(self) -> None:
        """Forget everything, as after a dip in the supply."""

    @abstractmethod
    def write(self, data: bytes) -> None: ...

    @abstractmethod
    def read(self, count: int) -> bytes: ...

    def sense(self, name: str, usual: float = 0.0) -> float:
        quantity = self.truth.get(name, usual)
        return quantity() if callable(quantity) else quantity


class SimulatedBus:
    """An I2C bus of simulated chips, with the faults given for its addresses."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._noise = random.Random(0)
        self.chips: dict[int, SimulatedChip] = {}
        self.faults: dict[int, Fault] = {}
        self.seconds_used = 0.0

    def transfer(self, address: int, data: bytes, count: int) -> bytes:
        chip, fault = self.chips.get(address), self.faults.get(address)
        if "hang" in self.faults.values():
            self._spend(HANG_SECONDS)
            raise OSError(errno.ETIMEDOUT, os.strerror(errno.ETIMEDOUT))
        if "sda low on a pi 5" in self.faults.values():
            raise OSError(errno.EAGAIN, os.strerror(errno.EAGAIN))
        if "sda low" in self.faults.values():
            return bytes(count)
        if chip is None or fault == "absent":
            self._spend(BYTE_SECONDS)
            raise nack()
        self._spend(chip.byte_seconds * (bool(data) + len(data) + bool(count) + count))
        if data:
            chip.write(data)
        reply = chip.read(count).ljust(count, b"\xff")[:count] if count else b""
        if fault == "garbage":
            return self._noise.randbytes(count)
        return reply if fault is None else (b"\0" if fault == "zeros" else b"\xff") * count

    def _spend(self, seconds: float) -> None:
        self.seconds_used += seconds
        if isinstance(self._clock, SimulatedClock):
            self._clock.now += seconds
