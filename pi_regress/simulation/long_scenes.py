"""The scenes that last hours to months, with the faults seen in real records of their kind."""

import random
from collections.abc import Callable
from functools import lru_cache
from math import exp, pi, sin

from pi_regress.simulation import word_chips
from pi_regress.simulation.wander import wander
from pi_regress.simulation.world import World

MINUTE, HOUR, DAY = 60, 3600, 86400
FIRST_DELIVERY, DAYS_BETWEEN_DELIVERIES = 12, 20
THERMOCOUPLE = "bus/iio/devices/iio:device0"


@lru_cache(maxsize=64)
def _litres_on(day: int) -> float:
    return 40 * random.Random(day).uniform(0.7, 1.3)


def _litres_used(since: int, days: float) -> float:
    """From the midnight that begins day `since`. Nights take a quarter more than the mean."""
    day, share = int(days), days % 1
    today = _litres_on(day) * (share + 0.25 * sin(2 * pi * share) / (2 * pi))
    return sum(map(_litres_on, range(since, day))) + today


def tank_litres(seconds: float) -> float:
    """28 to 52 L are used each day. A delivery takes an hour, and fills it to 1,000 L."""
    days = seconds / DAY
    if days < FIRST_DELIVERY:
        return 700 - _litres_used(0, days)
    delivery = int(days) - (int(days) - FIRST_DELIVERY) % DAYS_BETWEEN_DELIVERIES
    level = 1000 - _litres_used(delivery, days)
    if (share := (days - delivery) * 24) < 1:
        return share * level + (1 - share) * tank_litres(delivery * DAY - 1)
    return level


def tank(world: World, noise: random.Random) -> None:
    drift, seed = wander(world.clock, noise, 0.003, 3 * HOUR), noise.getrandbits(32)

    @lru_cache(maxsize=2)
    def burst(day: int) -> tuple[float, float, float]:
        """When a drop hangs on the sensor that day, until when, and the distance that it gives."""
        chance = random.Random(seed + day)
        begins = (day + chance.random()) * DAY
        return begins, begins + chance.uniform(5, 25) * MINUTE, chance.uniform(0.03, 0.1)

    def metres() -> float:
        now = world.clock.elapsed
        begins, ends, false_echo = burst(int(now / DAY))
        if begins <= now < ends:
            return false_echo + noise.gauss(0, 0.002)
        if noise.random() < 0.02:
            return noise.uniform(0.1, 1.2)  # a stray echo off the wall
        return (1200 - tank_litres(now)) / 1000 + drift() + noise.gauss(0, 0.002)

    world.header.attach_hcsr04(23, 24, metres)


def battery_volts(seconds: float) -> float:
    """Every 12 hours: a slow fall, a knee, 11.8 V after about 8 hours, and then a charge."""
    cycle, hours = divmod(seconds / HOUR, 12)
    if hours >= 8.5:
        return 14.2 - 1.6 * exp(8.5 - hours)
    drawn = hours * (1.0, 1.04, 0.98)[int(cycle) % 3]  # no two loads are quite the same
    surface_charge = 0.35 * exp(-hours * HOUR / MINUTE)
    return 12.65 + surface_charge - 0.06 * drawn - 0.37 * exp((drawn - 8) / 0.6)


def battery(world: World, noise: random.Random) -> None:
    drift = wander(world.clock, noise, 0.003, 10 * MINUTE)

    def volts() -> float:
        return battery_volts(world.clock.elapsed) + drift() + noise.gauss(0, 0.003)

    world.attach(0x40, word_chips.INA219(world.clock, voltage=volts, current=0.5))


def meat_celsius(seconds: float) -> float:
    """It stalls near 70 °C from the fourth hour to the seventh, and is at 90 °C after nine."""
    hours = seconds / HOUR
    after_stall = 30 * (1 - exp(-((max(hours - 6, 0) / 3.5) ** 2)))
    return 70 - 62 * exp(-hours / 1.3) + 0.5 * min(hours, 12) + after_stall


def cooking(world: World, noise: random.Random) -> None:
    drift = wander(world.clock, noise, 0.15, 10 * MINUTE)

    def update() -> None:
        now = world.clock.elapsed
        is_pulled_out = 0 <= now - 4.5 * HOUR < 40  # and in the pit's air
        celsius = (115 if is_pulled_out else meat_celsius(now)) + drift() + noise.gauss(0, 0.15)
        world.write_sysfs(f"{THERMOCOUPLE}/in_temp_raw", f"{round(celsius * 4)}\n")

    world.write_sysfs(f"{THERMOCOUPLE}/name", "maxim_thermocouple\n")
    world.write_sysfs(f"{THERMOCOUPLE}/in_temp_scale", "250\n")
    world.repeat(10, update)


def beer_gravity(seconds: float) -> float:
    """Nothing happens for a day and a half. Then it falls from 1.050 to 1.010."""
    progress = max(seconds / DAY - 1.5, 0) / 0.7
    return 1.010 + 0.040 * (1 + progress) * exp(-progress)


def hydrometer(world: World, noise: random.Random) -> Callable[[], float]:
    drift = wander(world.clock, noise, 0.0003, 4 * HOUR)

    def gravity() -> float:
        knocked = 0.01 * (noise.random() < 0.005)
        error = drift() + knocked + noise.gauss(0, 0.0001)
        return round(beer_gravity(world.clock.elapsed) + error, 3)

    return gravity
