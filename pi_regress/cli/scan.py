"""Find what is attached, and print a configuration for it."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from pi_regress.displays import hd44780
from pi_regress.errors import DeviceError
from pi_regress.hardware.board import Board
from pi_regress.runtime.scheduler import Scheduler
from pi_regress.sensors import detect, ds18b20
from pi_regress.sensors.base import I2CSensor
from pi_regress.sensors.cpu import THERMAL_ZONE
from pi_regress.sensors.kernel import IIO, Hwmon
from pi_regress.sensors.registry import BUILT_IN, IDENTIFIABLE, built_in

DISPLAY_ADDRESSES = {"hd44780": hd44780.ADDRESSES, "ssd1306": (0x3C, 0x3D), "sh1106": (0x3C, 0x3D)}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--bus", type=int, default=1, help="the I2C bus; default 1, the header's")


def run(arguments: Namespace) -> int:
    board = Board()
    lines, problem = survey(board, Scheduler(board.clock), arguments.bus)
    print("\n".join(lines))
    if problem:
        print(f"pi-regress: {problem}", file=sys.stderr)
    return int(problem is not None)


def survey(board: Board, scheduler: Scheduler, bus: int) -> tuple[list[str], str | None]:
    """Lines of YAML, and what is wrong with the bus, if anything."""
    on_bus = "" if bus == 1 else f", bus: {bus}"
    chips: list[detect.Identified] = []
    strangers, problem = [], None
    try:
        chips = scheduler.call(detect.identify_chips(board, bus))
        unnamed = sorted(set(range(0x08, 0x78)) - {chip.address for chip in chips})
        owned = {a: driver for a in unnamed if (driver := detect.kernel_driver(board, bus, a))}
        strangers = [a for a in unnamed if a not in owned and detect.answers(board.chip(bus, a))]
        if not (chips or strangers or owned):
            problem = (
                f"nothing answers on I2C bus {bus}; check 3V3, GND, SDA (pin 3) and SCL (pin 5)"
            )
    except DeviceError as error:
        problem = str(error)

    lines = ["sensors:"]
    lines += [
        f"  {c.name}: {{driver: {c.driver}, address: {c.address:#04x}{on_bus}}}" for c in chips
    ]
    lines += _kernel_sensors(board)
    lcd = next((address for address in hd44780.USUAL_ADDRESSES if address in strangers), None)
    for address in (address for address in strangers if address != lcd):
        lines += ["", *_candidates(address, f"address: {address:#04x}{on_bus}")]
    if lcd:
        lines += [
            "",
            f"display: {{driver: hd44780, address: {lcd:#04x}{on_bus}, size: 16x2}}  # or 20x4",
        ]
    return lines, problem


def _kernel_sensors(board: Board) -> Iterator[str]:
    for probe in ds18b20.probes(board.sysfs):
        yield f"  ds18b20_{probe.removeprefix('28-')}: {{driver: ds18b20, id: {probe}}}"
    for driver, kind in (("iio", IIO), ("hwmon", Hwmon)):
        for index, (name, parent, folder) in enumerate(kind.devices(board.sysfs)):
            if (channels := kind.channels_in(folder)) and name != "cpu_thermal":
                listed = ", ".join(f"{channel}: {{}}" for channel in channels[:32])
                where = f'device: "{name}", parent: "{parent}"'
                yield f"  {driver}{index}: {{driver: {driver}, {where}, channels: {{{listed}}}}}"
    if (board.sysfs / THERMAL_ZONE).exists():
        yield "  cpu: {driver: cpu}"


def _candidates(address: int, where: str) -> list[str]:
    drivers = {name: built_in(name) for name in BUILT_IN}
    lines = [
        f"  # {name}_{address:02x}: {{driver: {name}, {where}}}"
        for name, kind in drivers.items()
        # A chip that has an ID and did not give it is not that chip. These two may withhold theirs.
        if issubclass(kind, I2CSensor)
        and address in kind.addresses
        and (name in ("aht20", "tmp102") or name not in IDENTIFIABLE)
    ]
    lines += [
        f"# display: {{driver: {name}, {where}}}"
        for name, addresses in DISPLAY_ADDRESSES.items()
        if address in addresses
    ]
    if not lines:
        return [f"# Something answers at {address:#04x} that no driver here is for."]
    return [
        f"# The chip at {address:#04x} cannot say what it is. Uncomment the line that fits:",
        *lines,
    ]
