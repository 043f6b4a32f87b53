"""I2C transfers through smbus2, with the kernel's error numbers turned into sentences."""

import errno
from functools import lru_cache
from typing import Protocol

from smbus2 import SMBus, i2c_msg

from pi_regress.errors import DeviceError

# No chip should be at either. A few break that rule, but not at both.
RESERVED_ADDRESSES = (0x03, 0x7F)
SDA_IS_LOW = "SDA is held low; look for a short from pin 3 to ground, or a module with no power"


class BusUnavailable(DeviceError):
    """A bus that is switched off, or not ours to use."""


class BusFault(DeviceError):
    """A fault of the wires that all chips share, so that no address is worth trying."""


class Bus(Protocol):
    """An I2C bus, real or simulated."""

    def transfer(self, address: int, data: bytes, count: int) -> bytes:
        """Write `data`, then read `count` bytes, in one transaction. Raises OSError."""


class LinuxBus:
    """An I2C bus behind /dev/i2c-N."""

    def __init__(self, number: int) -> None:
        device = f"/dev/i2c-{number}"
        self._recurring = lru_cache(256)(_messages)  # building them costs more than the rest
        try:
            self._smbus = SMBus(number)
        except PermissionError:
            cure = "run `sudo adduser $USER i2c`, then log in again"
            raise BusUnavailable(f"no permission for {device}: {cure}", "I2C denied") from None
        except OSError as error:
            cure = "enable it with `sudo raspi-config nonint do_i2c 0`, then reboot"
            problem = f"I2C bus {number} is not available ({device}: {error.strerror})"
            raise BusUnavailable(f"{problem}: {cure}", "I2C is off") from None

    def transfer(self, address: int, data: bytes, count: int) -> bytes:
        messages = (self._recurring if len(data) < 4 else _messages)(address, data, count)
        self._smbus.i2c_rdwr(*messages)
        return bytes(messages[-1]) if count else b""


def _messages(address: int, data: bytes, count: int) -> list[i2c_msg]:
    write = [i2c_msg.write(address, data)] if data or not count else []
    return [*write, i2c_msg.read(address, count)] if count else write


class Chip:
    """One address on a bus."""

    def __init__(self, bus: Bus, address: int) -> None:
        self._bus, self.address = bus, address
        self.has_answered = False

    def write(self, *data: int) -> None:
        self.transfer(bytes(data), 0)

    def read(self, count: int) -> bytes:
        return self.transfer(b"", count)

    def registers(self, first: int, count: int) -> bytes:
        return self.transfer(bytes((first,)), count)

    def word(self, register: int, *, signed: bool = False) -> int:
        return int.from_bytes(self.registers(register, 2), "big", signed=signed)

    def write_word(self, register: int, word: int) -> None:
        self.write(register, word >> 8, word & 0xFF)

    def transfer(self, data: bytes, count: int) -> bytes:
        try:
            reply = self._bus.transfer(self.address, data, count)
        except OSError as error:
            place = f"{self.address:#04x}"
            if error.errno == errno.ETIMEDOUT:
                problem = f"the bus hung at {place}; look for a short on SDA or SCL"
                raise BusFault(problem, "bus hung") from None
            if error.errno == errno.EAGAIN:  # a Pi 5 takes the short for a rival controller
                raise BusFault(SDA_IS_LOW, "SDA low") from None
            problem = f"no answer at {place} ({error.strerror}); check the wires and the address"
            raise DeviceError(problem, "no answer") from None
        if count and not any(reply):
            self.check_bus()
        self.has_answered = True
        return reply

    def check_bus(self) -> None:
        """Raise if SDA is held low. Before the Pi 5, every address then answers, with zeros."""
        try:
            is_low = all(self._bus.transfer(each, b"", 1) == b"\0" for each in RESERVED_ADDRESSES)
        except OSError:
            return
        if is_low:
            raise BusFault(SDA_IS_LOW, "SDA low")
