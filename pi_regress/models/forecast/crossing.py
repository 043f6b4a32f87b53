"""When a model's own curve meets a level."""

from collections.abc import Callable
from math import inf

from pi_regress.times import DAY

FURTHEST = 1000 * 365 * DAY
STEP = 1.25  # fine enough to notice a curve that crosses the level and turns back


def time_to(level: float, value: float, path: Callable[[float], float]) -> float:
    """Milliseconds until `path` meets `level` from the side of the latest `value`, or infinity.

    >>> round(time_to(100, 499, lambda later: 500 - later / 1000))
    400000
    """
    side = 1 if level > value else -1
    if side * (path(0) - level) >= 0:  # the curve is there a little before the readings
        return 0.0 if side * (path(100) - path(0)) > 0 else inf
    early, late = 0.0, 100.0
    while not side * (path(late) - level) > 0:
        early, late = late, late * STEP
        if late > FURTHEST:
            return inf
    while late - early > 1e-9 * late + 1e-6:
        middle = (early + late) / 2
        early, late = (early, middle) if side * (path(middle) - level) > 0 else (middle, late)
    return late
