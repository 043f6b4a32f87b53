"""The physics behind each recipe. Every scene states the truth that its fit should find."""

import random
from collections.abc import Callable
from math import exp, sin
from typing import NamedTuple

from pi_regress.config.values import Config
from pi_regress.runtime.scheduler import Task
from pi_regress.simulation import byte_chips, command_chips, long_scenes, word_chips
from pi_regress.simulation.long_scenes import DAY, HOUR, MINUTE
from pi_regress.simulation.scripted_command import ScriptedCommand
from pi_regress.simulation.wander import wander
from pi_regress.simulation.world import World

BUTTON = 27


class Scene(NamedTuple):
    """The simulated surroundings for one recipe."""

    story: str
    build: Callable[[World, random.Random], Callable[[], float] | None]
    """Attaches the chips or, for a `command` sensor, returns what gives its readings."""
    pace: float
    """Simulated seconds in a real one."""
    head_start: float

    def set_up(self, world: World, config: Config, seed: int = 1) -> Config:
        """Build it in `world`, and return the recipe's configuration as it is to be started."""
        if not (reading := self.build(world, random.Random(seed))):
            return config
        [(name, sensor)] = config.sensors.items()
        scripted = sensor._replace(driver=ScriptedCommand(sensor.driver, reading))
        return config._replace(sensors={name: scripted})


def _room(world: World, noise: random.Random) -> None:
    def hours() -> float:
        return world.clock.elapsed / HOUR

    draught = wander(world.clock, noise, 0.006, 20)
    gusts = wander(world.clock, noise, 0.01, 30)
    damp = wander(world.clock, noise, 0.04, 20)
    chip = byte_chips.BME280(
        world.clock,
        temperature=lambda: 21 + 3 * sin(0.4 * hours()) + draught() + noise.gauss(0, 0.008),
        pressure=lambda: 1013.4 - 9 * sin(0.1 * hours()) + gusts() + noise.gauss(0, 0.012),
        humidity=lambda: 48 - 6 * sin(0.5 * hours()) + damp() + noise.gauss(0, 0.03),
    )
    world.attach(0x76, chip)


def _barometer(world: World, noise: random.Random) -> None:
    gusts = wander(world.clock, noise, 0.05, 10 * MINUTE)

    def pressure() -> float:
        hours = world.clock.elapsed / HOUR % 48
        change = (
            -0.2 * min(hours, 4) - 1.5 * min(max(hours - 4, 0), 8) + 12.8 / 36 * max(hours - 12, 0)
        )
        return 1016 + change + gusts() + noise.gauss(0, 0.02)

    world.attach(0x76, byte_chips.BME280(world.clock, pressure=pressure))


def _leak_test(world: World, noise: random.Random) -> None:
    cycle, filled_at, vented_at = 330, 10, 300
    drift = wander(world.clock, noise, 0.05, 10)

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
        return (gauge + drift() + noise.gauss(0, 0.15) + 1250) / 2500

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
    eddies = wander(world.clock, noise, 6, 3 * MINUTE)

    def co2() -> float:
        return 420 + 1100 * exp(-world.clock.elapsed / HOUR) + eddies() + noise.gauss(0, 4)

    def last_one_out() -> Task[None]:
        yield world.clock.now + MINUTE
        yield from world.press(BUTTON, 1.5)

    world.attach(0x62, command_chips.SCD4x(world.clock, co2=co2))
    world.script(last_one_out())


def _calibration(world: World, noise: random.Random) -> None:
    eddies = wander(world.clock, noise, 0.03, MINUTE)

    def volts() -> float:
        return 1.0 + 1.2 * exp(-world.clock.elapsed / HOUR)

    def bath() -> float:
        return 6 - 8 * volts() + 19 * volts() ** 2 + eddies() + noise.gauss(0, 0.03)

    world.attach(0x48, word_chips.ADS1115(world.clock, a0=lambda: volts() + noise.gauss(0, 1e-4)))
    world.repeat(1, lambda: world.set_ds18b20("28-00000a1b2c3d", bath()))


def _hookes_law(world: World, noise: random.Random) -> None:
    newtons, swing = [0.0], wander(world.clock, noise, 0.002, 2)

    def student() -> Task[None]:
        weights = [("cell", weight, weight) for weight in (0, 0.98, 1.96, 4.9)]
        pulls = [("spring", cm / 100, 25 * (cm + noise.gauss(0, 0.04)) / 100) for cm in range(1, 9)]
        for fit, typed, newtons[0] in (*weights, *pulls):
            yield world.clock.now + 10
            daemon = world.daemon
            daemon.actions.enter(
                {"fit": fit, "value": typed}, daemon.engine.stepper, daemon.engine.now
            )
            yield world.clock.now + 1

    def counts() -> float:
        return 50_000 + 40_000 * (newtons[0] + swing()) + noise.gauss(0, 40)

    world.attach(0x2A, byte_chips.NAU7802(world.clock, load=counts))
    world.script(student())


def _cooling(world: World, noise: random.Random) -> None:
    eddies = wander(world.clock, noise, 0.05, MINUTE)

    def water() -> float:
        return 21 + 64 * exp(-world.clock.elapsed / (20 * MINUTE)) + eddies() + noise.gauss(0, 0.02)

    world.repeat(1, lambda: world.set_ds18b20("28-00000a1b2c3d", water()))


SCENES = {
    "room": Scene("A room warms by 1.2 °C an hour, and the pressure falls.", _room, 1, 601.2),
    "barometer": Scene(
        "A front arrives: the pressure falls 1.5 hPa an hour.", _barometer, 600, 2 * HOUR
    ),
    "leak-test": Scene("Parts leak 2 and 6 mbar/min in turn, as they cool.", _leak_test, 20, 1),
    "air-changes": Scene("An empty room is aired at 1.0 changes an hour.", _air_changes, 300, 300),
    "tank": Scene(
        "A tank loses about 40 L a day, amid false echoes. Oil comes on day 12.",
        long_scenes.tank,
        DAY / 3,
        3 * DAY,
    ),
    "battery": Scene(
        "A worn battery drops to 11.8 V after 8 hours, and starts again every 12.",
        long_scenes.battery,
        1800,
        HOUR,
    ),
    "cooking": Scene(
        "Meat stalls near 70 °C, and reaches 90 °C after 9 hours.", long_scenes.cooking, 600, 900
    ),
    "fermentation": Scene(
        "Yeast waits a day and a half, then takes a beer from 1.050 to 1.010.",
        long_scenes.hydrometer,
        DAY / 4,
        2.5 * DAY,
    ),
    "calibration": Scene(
        "A bath cools past a sensor: °C = 6 − 8 V + 19 V².", _calibration, 200, 600
    ),
    "hookes-law": Scene(
        "Four weights go on a load cell, then a spring of 25 N/m is stretched.", _hookes_law, 5, 1
    ),
    "cooling": Scene("A cup cools from 85 to 21 °C, with τ = 20 minutes.", _cooling, 60, 120),
}
