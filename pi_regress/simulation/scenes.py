"""The physics behind each recipe. Every scene states the truth that its fit should find."""

import random
from collections.abc import Callable
from math import exp, pi, sin
from typing import NamedTuple

from pi_regress.runtime.scheduler import Task
from pi_regress.simulation import byte_chips, command_chips, word_chips
from pi_regress.simulation.world import World

MINUTE, HOUR, DAY = 60, 3600, 86400
BUTTON = 27


class Scene(NamedTuple):
    """The simulated surroundings for one recipe."""

    story: str
    build: Callable[[World, random.Random], None]
    pace: float
    """Simulated seconds in a real one."""
    head_start: float


def _room(world: World, noise: random.Random) -> None:
    def hours() -> float:
        return world.clock.elapsed / HOUR

    chip = byte_chips.BME280(
        world.clock,
        temperature=lambda: 21 + 3 * sin(0.4 * hours()) + noise.gauss(0, 0.008),
        pressure=lambda: 1013.4 - 9 * sin(0.1 * hours()) + noise.gauss(0, 0.012),
        humidity=lambda: 48 - 6 * sin(0.5 * hours()) + noise.gauss(0, 0.03),
    )
    world.attach(0x76, chip)


def _barometer(world: World, noise: random.Random) -> None:
    def pressure() -> float:
        hours = world.clock.elapsed / HOUR % 48
        change = (
            -0.2 * min(hours, 4) - 1.5 * min(max(hours - 4, 0), 8) + 12.8 / 36 * max(hours - 12, 0)
        )
        return 1016 + change + noise.gauss(0, 0.02)

    world.attach(0x76, byte_chips.BME280(world.clock, pressure=pressure))


def _leak_test(world: World, noise: random.Random) -> None:
    cycle, filled_at, vented_at = 330, 10, 300

    def part() -> tuple[int, float]:
        number, seconds = divmod(world.clock.elapsed, cycle)
        return int(number), seconds

    def celsius() -> float:
        return 26 - 0.3 * (part()[1] - filled_at) / MINUTE

    def volts() -> float:
        number, seconds = part()
        leaked = (6.0 if number % 2 else 2.0) * (seconds - filled_at) / MINUTE
        absolute = (7013 - leaked) * (celsius() + 273.15) / (26 + 273.15)
        gauge = absolute - 1013 if filled_at <= seconds < vented_at else 0
        return (gauge + noise.gauss(0, 0.15) + 1250) / 2500

    def operator() -> Task[None]:
        while True:
            yield world.clock.now + (filled_at + 2 - part()[1]) % cycle
            yield from world.press(BUTTON, 1.5)

    world.attach(0x48, word_chips.ADS1115(world.clock, a0=volts))
    world.attach(
        0x44,
        command_chips.SHT4x(world.clock, temperature=lambda: celsius() + noise.gauss(0, 0.005)),
    )
    world.script(operator())


def _air_changes(world: World, noise: random.Random) -> None:
    def co2() -> float:
        return 420 + 1100 * exp(-world.clock.elapsed / HOUR) + noise.gauss(0, 4)

    def last_one_out() -> Task[None]:
        yield world.clock.now + MINUTE
        yield from world.press(BUTTON, 1.5)

    world.attach(0x62, command_chips.SCD4x(world.clock, co2=co2))
    world.script(last_one_out())


def tank_litres(seconds: float) -> float:
    """40 L a day, more by night than by day, and a delivery that takes an hour after 12 days."""
    days = seconds / DAY % 30
    delivered = 720 * min(max(days - 12, 0) * 24, 1) + 480 * max(days - 29.96, 0) * 25
    return 700 - 40 * days + 1.5 * sin(2 * pi * days) + delivered


def _tank(world: World, noise: random.Random) -> None:
    def metres() -> float:
        if noise.random() < 0.02:
            return noise.uniform(0.1, 1.2)  # a stray echo off the wall
        return (1200 - tank_litres(world.clock.elapsed)) / 1000 + noise.gauss(0, 0.002)

    world.header.attach_hcsr04(23, 24, metres)


def _battery(world: World, noise: random.Random) -> None:
    def volts() -> float:
        return max(10.5, 12.7 - 0.06 * world.clock.elapsed / HOUR) + noise.gauss(0, 0.004)

    world.attach(0x40, word_chips.INA219(world.clock, voltage=volts, current=0.5))


def _cooking(world: World, noise: random.Random) -> None:
    def update() -> None:
        meat = 110 - 100 * exp(-world.clock.elapsed / (2 * HOUR))
        world.set_ds18b20("28-00000a1b2c3d", meat + noise.gauss(0, 0.03))
        world.set_ds18b20("28-00000e4f5a6b", 110 + noise.gauss(0, 0.05))

    world.repeat(1, update)


def _calibration(world: World, noise: random.Random) -> None:
    def volts() -> float:
        return 1.0 + 1.2 * exp(-world.clock.elapsed / HOUR)

    def bath() -> float:
        return 6 - 8 * volts() + 19 * volts() ** 2 + noise.gauss(0, 0.03)

    world.attach(0x48, word_chips.ADS1115(world.clock, a0=lambda: volts() + noise.gauss(0, 1e-4)))
    world.repeat(1, lambda: world.set_ds18b20("28-00000a1b2c3d", bath()))


SCENES = {
    "room": Scene("A room warms by 1.2 °C an hour, and the pressure falls.", _room, 1, 601.2),
    "barometer": Scene(
        "A front arrives: the pressure falls 1.5 hPa an hour.", _barometer, 600, 2 * HOUR
    ),
    "leak-test": Scene("Parts leak 2 and 6 mbar/min in turn, as they cool.", _leak_test, 20, 1),
    "air-changes": Scene("An empty room is aired at 1.0 changes an hour.", _air_changes, 300, 300),
    "tank": Scene("A tank loses 40 L a day, and is refilled on day 12.", _tank, DAY / 3, 3 * DAY),
    "battery": Scene("A battery loses 60 mV an hour, from 12.7 V.", _battery, 900, HOUR),
    "cooking": Scene("Meat in a 110 °C pit reaches 90 °C after 3.2 hours.", _cooking, 300, 900),
    "calibration": Scene(
        "A bath cools past a sensor: °C = 6 − 8 V + 19 V².", _calibration, 200, 600
    ),
}
