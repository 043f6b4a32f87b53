"""Noise that wanders, as a real sensor's does."""

import random
from collections.abc import Callable
from functools import lru_cache

from pi_regress.simulation.clock import SimulatedClock


def wander(
    clock: SimulatedClock, noise: random.Random, size: float, seconds: float
) -> Callable[[], float]:
    """An error that drifts to a new value, of about `size`, every so many `seconds`.

    It depends on the time alone, so it is the same however often the sensor is read.
    """
    seed = noise.getrandbits(32) << 32

    @lru_cache(maxsize=4)
    def value(step: int) -> float:
        return random.Random(seed + step).gauss(0, size)

    def error() -> float:
        step, share = divmod(clock.elapsed / seconds, 1)
        return (1 - share) * value(int(step)) + share * value(int(step) + 1)

    return error
