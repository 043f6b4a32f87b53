"""A simulated bus in place of the kernel, so that smbus2 and all above it run as on a Pi."""

from __future__ import annotations

import ctypes
import os
import sys
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import smbus2

if TYPE_CHECKING:
    from pi_regress.hardware.i2c import Bus

I2C_SLAVE, I2C_FUNCS, I2C_RDWR, I2C_SMBUS = 0x0703, 0x0705, 0x0707, 0x0720
BYTE, BYTE_DATA, WORD_DATA = 1, 2, 3


def install(bus: Bus) -> None:
    """Every /dev/i2c-N that smbus2 opens from now on is `bus`."""
    addresses: dict[int, int] = {}

    def ioctl(descriptor: int, request: int, argument: Any) -> None:
        if request == I2C_RDWR:
            first, last = argument.msgs[0], argument.msgs[argument.nmsgs - 1]
            count = last.len if last.flags & 1 else 0
            reply = bus.transfer(first.addr, b"" if first.flags & 1 else bytes(first), count)
            ctypes.memmove(last.buf, reply, count)
        elif request == I2C_SMBUS:
            _smbus_call(bus, addresses[descriptor], argument)
        elif request == I2C_SLAVE:
            addresses[descriptor] = argument
        elif request == I2C_FUNCS:
            argument.value = 0x0EFF0009

    module: Any = sys.modules[smbus2.SMBus.__module__]
    module.ioctl = ioctl
    module.os = SimpleNamespace(
        open=lambda path, flags: os.open(os.devnull, flags), close=os.close, O_RDWR=os.O_RDWR
    )


def _smbus_call(bus: Bus, address: int, call: Any) -> None:
    """Other libraries use these rather than plain transfers."""
    block, command = call.data.contents.block, bytes((call.command,))
    start, count = {BYTE: (0, 1), BYTE_DATA: (0, 1), WORD_DATA: (0, 2)}.get(
        call.size, (1, block[0])
    )
    if call.read_write:
        block[start : start + count] = bus.transfer(address, command * (call.size != BYTE), count)
    else:
        bus.transfer(
            address, command + bytes(block[start : start + count]) * (call.size != BYTE), 0
        )
