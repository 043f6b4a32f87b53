"""Finding out what is attached, without disturbing it.

A register read begins with a write, which an LCD backpack puts on its pins and a BH1750
obeys. So only addresses where a chip can prove what it is are ever written to.
"""

from collections.abc import Callable, Collection
from typing import NamedTuple

from pi_regress.errors import DeviceError
from pi_regress.hardware.board import Board
from pi_regress.hardware.i2c import BusFault, Chip
from pi_regress.sensors import aht20, bme280, cpu, ds18b20, mcp9808, mpu6050, scd4x, sht, tmp102
from pi_regress.sensors.base import I2CSensor
from pi_regress.sensors.kernel import IIO
from pi_regress.steps import Steps, as_steps

Identify = Callable[[Chip], str | Steps[str | None] | None]
PROOFS: dict[type[I2CSensor], Identify] = {
    bme280.BME280: bme280.identify,
    sht.SHT4x: sht.identify,
    aht20.AHT20: aht20.identify,
    scd4x.SCD4x: scd4x.identify,
    tmp102.TMP102: tmp102.identify,
    mcp9808.MCP9808: mcp9808.identify,
    mpu6050.MPU6050: mpu6050.identify,
}


class Identified(NamedTuple):
    """A chip that has proved what it is."""

    name: str
    """The driver's name, with the address added where that is not its default."""
    driver: str
    address: int


def identify_chips(
    board: Board, bus: int, leave_alone: Collection[int] = (), strangers: set[int] | None = None
) -> Steps[list[Identified]]:
    """The chips on a bus, but for those at the addresses in `leave_alone`.

    A probe moves the register pointer of a chip that is not ours, or switches a multiplexer,
    under the program that uses it. So a caller that looks again and again keeps one set of
    `strangers`: an address that answers but proves nothing is added, and never probed again.
    """
    strangers = set() if strangers is None else strangers
    found = []
    for kind, identify in PROOFS.items():
        for address in kind.addresses:
            if address in leave_alone or address in strangers or kernel_driver(board, bus, address):
                continue
            chip = board.chip(bus, address)
            try:
                driver = yield from as_steps(identify(chip))
            except BusFault:
                raise
            except DeviceError:
                driver = None
            if isinstance(driver, str):
                name = driver if address == kind.addresses[0] else f"{driver}_{address:02x}"
                found.append(Identified(name, driver, address))
            elif chip.has_answered:
                strangers.add(address)
    return found


def answers(chip: Chip) -> bool:
    try:
        chip.read(1)
    except BusFault:
        raise
    except DeviceError:
        return False
    return True


def kernel_driver(board: Board, bus: int, address: int) -> str | None:
    link = board.sysfs / f"bus/i2c/devices/{bus}-{address:04x}/driver"
    return link.resolve().name if link.exists() else None


def sensors_off_the_bus(board: Board) -> list[str]:
    """The names of the probes that the kernel has found, and last the CPU."""
    names = [f"ds18b20_{probe.removeprefix('28-')}" for probe in ds18b20.probes(board.sysfs)]
    if [name for name, _, _ in IIO.devices(board.sysfs)].count("dht11") == 1:
        names.append("dht11")
    return [*names, "cpu"] if (board.sysfs / cpu.THERMAL_ZONE).exists() else names
