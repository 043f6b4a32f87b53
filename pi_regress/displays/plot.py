"""A window's points and its fitted curve, as pixels."""

from collections.abc import Iterable
from itertools import pairwise
from math import isfinite

from pi_regress.displays.base import Points

Pixels = set[tuple[int, int]]


def rasterise(points: Points, curve: Points, width: int, height: int) -> tuple[Pixels, Pixels]:
    """The (column, row from the top) of the points, and of the curve."""
    if not points:
        return set(), set()
    xs, ys = zip(*points, *curve, strict=True)
    left, top = min(xs), max(ys)
    x_range, y_range = max(xs) - left, top - min(ys)
    if not isfinite(x_range + y_range):
        return set(), set()

    def place(x: float, y: float) -> tuple[float, float]:
        across = (x - left) / x_range if x_range else 0.5
        down = (top - y) / y_range if y_range else 0.5
        return across * (width - 1), down * (height - 1)

    line = joined(place(*point) for point in curve)
    return {(round(x), round(y)) for x, y in (place(*point) for point in points)}, line


def joined(places: Iterable[tuple[float, float]]) -> Pixels:
    """The pixels of straight lines from each place to the next."""
    line = set()
    for (x0, y0), (x1, y1) in pairwise(places):
        steps = int(max(abs(x1 - x0), abs(y1 - y0))) + 1
        shares = (step / steps for step in range(steps + 1))
        line |= {(round(x0 + (x1 - x0) * s), round(y0 + (y1 - y0) * s)) for s in shares}
    return line
