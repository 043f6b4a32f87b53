"""A time to target with its range."""

from __future__ import annotations

from math import inf, sqrt
from typing import NamedTuple

LEAST_FACTOR = 1.25
PER_REACH = 0.25  # times the root of the wait over the time that the readings cover
PER_ERROR = 2
ONE_MODEL = 0.1  # stands in for the spread and error that a single model cannot show
UNSURE = 0.5  # from this relative error on, the slope may be zero


class Wait(NamedTuple):
    """Milliseconds to the target, and the range meant to hold the truth four times in five.

    `high` is infinite where it may be never, and `likely` where the level is not heading there.
    """

    likely: float
    low: float
    high: float

    def after(self, elapsed: float) -> Wait:
        """What is left of the wait. Once overdue, it grows by as much as it is late."""
        likely, low, high = self
        if elapsed <= likely:
            return Wait(likely - elapsed, max(0.0, low - elapsed), high - elapsed)
        late = elapsed - likely
        return Wait(late, 0.0, inf if elapsed > high else high - likely + 2 * late)


NEVER = Wait(inf, inf, inf)


def range_around(wait: float, covered: float, relative_error: float) -> Wait:
    """The range of one model's forecast from `covered` ms. `relative_error` is ci95 / |slope|."""
    error = ONE_MODEL + min(relative_error, 1)
    likely, low, high = widened(wait, covered, error, error)
    return Wait(likely, low, high if relative_error < UNSURE else inf)


def widened(wait: float, covered: float, spread: float, error: float) -> Wait:
    """A range from how far models disagree (in the logarithm) and their rate's relative error."""
    if wait == inf:
        return NEVER
    if covered <= 0:
        return Wait(wait, 0.0, inf)
    reach = wait / covered
    factor = LEAST_FACTOR + PER_REACH * sqrt(reach)
    return Wait(wait, wait / (factor + spread * reach), wait * (factor + PER_ERROR * error))
