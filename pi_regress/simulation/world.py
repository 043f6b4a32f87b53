"""A whole simulated Pi: clock, buses, pins and sysfs, with the real daemon running on it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pi_regress.config.values import Config
from pi_regress.hardware.board import Board
from pi_regress.runtime.daemon import Daemon
from pi_regress.runtime.scheduler import Task
from pi_regress.sensors.ds18b20 import DEVICES
from pi_regress.simulation.bus import SimulatedBus, SimulatedChip
from pi_regress.simulation.clock import SimulatedClock, Simulator

if TYPE_CHECKING:
    from pi_regress.hardware.pins import Pins
    from pi_regress.simulation.pins import Header

C = TypeVar("C", bound=SimulatedChip)


class World(Board):
    """A board with simulated chips, on which a daemon can be started, stopped and killed."""

    clock: SimulatedClock

    def __init__(self, sysfs: Path, wall: float) -> None:
        super().__init__(SimulatedClock(wall), sysfs)
        self.simulator = Simulator(self.clock)
        self.journal: list[str] = []
        self._simulated_buses: dict[int, SimulatedBus] = {}

    def bus(self, number: int = 1) -> SimulatedBus:
        if number not in self._simulated_buses:
            self._simulated_buses[number] = SimulatedBus(self.clock)
        return self._simulated_buses[number]

    def pins(self) -> Pins:
        from pi_regress.hardware.pins import Pins

        return Pins(self.header.factory, self.header)

    @cached_property
    def header(self) -> Header:
        from pi_regress.simulation.pins import Header

        return Header(self.clock, self.script)

    def attach(self, address: int, chip: C, bus: int = 1) -> C:
        self.bus(bus).chips[address] = chip
        return chip

    def write_sysfs(self, path: str, text: str) -> None:
        (self.sysfs / path).parent.mkdir(parents=True, exist_ok=True)
        (self.sysfs / path).write_text(text)

    def set_ds18b20(self, probe: str, reading: float | str) -> None:
        """`reading` is °C, or a scratchpad in hex."""
        if not isinstance(reading, str):
            count = round(reading * 16)
            rest = bytes((0x4B, 0x46, 0x7F, 0xFF, 0x10 - count % 16, 0x10, 0))
            reading = (count.to_bytes(2, "little", signed=True) + rest).hex(" ")
        self.write_sysfs(f"{DEVICES}/{probe}/w1_slave", f"{reading} : crc={reading[-2:]} YES\n")

    def script(self, task: Task[None]) -> None:
        """Have something happen in the surroundings."""
        self.simulator.spawn("surroundings", task)

    def repeat(self, seconds: float, action: Callable[[], None]) -> None:
        def task() -> Task[None]:
            while True:
                yield self.clock.now + seconds
                action()

        action()
        self.script(task())

    def press(self, pin: int, seconds: float) -> Task[None]:
        self.header.drive(pin, False)
        yield self.clock.now + seconds
        self.header.drive(pin, True)

    def start(self, config: Config, pace: float = 1) -> Daemon:
        self.daemon = Daemon(config, self, self.simulator, self.journal.append, pace)
        return self.daemon

    def run_for(self, seconds: float) -> None:
        self.simulator.run_for(seconds)

    def stop(self) -> None:
        self.daemon.stop()
        self.simulator.finish(self.daemon.job)
        self.run_for(0.1)

    def kill(self) -> None:
        """End the daemon with no chance to tidy up. Scripts end with it."""
        self.daemon.close()
        for sensor in self.daemon.config.sensors.values():
            sensor.driver.close()
        self.simulator = Simulator(self.clock)
        self.run_for(0.1)

    def reboot(self, off_for: float) -> None:
        self.kill()
        self.clock.reboot(off_for)
        for bus in self._simulated_buses.values():
            for chip in bus.chips.values():
                chip.power_on()
