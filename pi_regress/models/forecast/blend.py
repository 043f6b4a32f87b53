"""A forecast from simple curves, each weighted by how well it foresaw the latest readings."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from math import exp, expm1, inf, log, log1p, sqrt
from operator import mul, sub
from typing import NamedTuple

from pi_regress.models.forecast.wait import NEVER, Wait, widened

LINE_SHARES = (1 / 2, 1 / 16)
CURVE_SHARES = (1, 1 / 2, 1 / 4)  # a logarithm through each, and an exponential through the first
HELD_BACK = (0.05, 0.2, 0.4)
CLEAR = 3  # standard errors
CERTAIN = 5  # standard errors by the noise of all the points, as a few can line up by chance
MOST_BEND = 1.25  # times the wait at the curve's present rate
MOST_OVER_LINE = 1.5  # times the wait of the shortest line with a clear slope
PROVEN = 5  # a curve this many times closer than both lines has neither limit
STRAIGHT = 1.5  # a whole line's scatter over that of its better half
STOPPED = 0.1  # of the rate before
FURTHEST_REACH = 100_000  # times the readings' span; a slope that small is rounding


class Curve(NamedTuple):
    """A line, logarithm or exponential from now on. `slowing` is how fast its rate shrinks."""

    rate: float
    slowing: float = 0.0
    levels_off: bool = False

    def fall(self, time: float) -> float:
        rate, slowing, levels_off = self
        if not slowing:
            return rate * time
        return rate / slowing * (-expm1(-slowing * time) if levels_off else log1p(slowing * time))

    def wait(self, distance: float) -> float:
        rate, slowing, levels_off = self
        if rate <= 0:
            return inf
        if not slowing:
            return distance / rate
        bend = slowing * distance / rate
        if levels_off:
            return -log1p(-bend) / slowing if bend < 1 else inf
        return expm1(min(bend, 100)) / slowing


class Rate(NamedTuple):
    """A line's rate of fall, and its points' scatter. Scatter over width is a standard error."""

    value: float
    scatter: float
    width: float

    @property
    def margin(self) -> float:
        """How much of the rate the scatter could explain."""
        return CLEAR * self.scatter / self.width if self.width else inf


class Points:
    """Points with running sums, so that a line through any stretch of them takes a few steps."""

    def __init__(self, xs: Sequence[float], ys: Sequence[float]) -> None:
        self.xs = xs
        terms = xs, ys, map(mul, xs, xs), map(mul, xs, ys), map(mul, ys, ys)
        self._totals = list(zip(*(accumulate(term, initial=0.0) for term in terms), strict=True))

    def line(self, stop: int, count: int) -> tuple[float, float, float]:
        """Mean x, mean y and rate of fall of the `count` points before `stop`."""
        x, y, xx, xy, _ = self._totals[stop]
        x0, y0, xx0, xy0, _ = self._totals[stop - count]
        x, y = x - x0, y - y0
        spread = xx - xx0 - x * x / count
        return x / count, y / count, (x * y / count - xy + xy0) / spread if spread > 0 else 0.0

    def rate(self, share: float, stop: int) -> Rate:
        """The rate of fall over the last `share` of the points before `stop`."""
        count = max(3, round(stop * share))
        x, y, xx, xy, yy = map(sub, self._totals[stop], self._totals[stop - count])
        xx, xy, yy = xx - x * x / count, xy - x * y / count, yy - y * y / count
        if xx <= 0:
            return Rate(0.0, 0.0, 0.0)
        return Rate(-xy / xx, sqrt(abs(yy - xy * xy / xx) / (count - 2)), sqrt(xx))

    def level(self, stop: int) -> float:
        """The y of the point before `stop`, with less of its noise."""
        x, y, rate = self.line(stop, max(2, stop // 8))
        return y - rate * (self.xs[stop - 1] - x)

    def curves(self, stop: int) -> list[Curve]:
        """The blend's members, lines first, as the points before `stop` give them."""
        line, now = self.line, self.xs[stop - 1]
        line_counts, curve_counts = _counts(stop)
        curves = [Curve(line(stop, count)[2]) for count in line_counts]
        for index, (count, half) in enumerate(curve_counts):
            # A curve has the slopes of the lines through the two halves of its stretch.
            earlier, _, before = line(stop - count + half, half)
            later, _, rate = line(stop, half)
            if not (0 < rate < before and earlier < later):
                curves += [Curve(rate)] * (1 if index else 2)
                continue
            slowing = (1 - rate / before) / (later - earlier)
            since = 1 + slowing * (now - later)
            curves.append(Curve(rate / since, slowing / since))
            if not index:
                slowing = log(before / rate) / (later - earlier)
                curves.append(Curve(rate * exp(slowing * (later - now)), slowing, True))
        return curves


@cache
def _counts(total: int) -> tuple[list[int], list[tuple[int, int]]]:
    """How many of `total` points each line takes, and each curve in all and in either half."""
    lines = [min(total, max(3, round(total * share))) for share in LINE_SHARES]
    curves = [min(total, max(5, round(total * share))) for share in CURVE_SHARES]
    return lines, [(count, max(2, (count + 1) // 2)) for count in curves]


def blend(times: Sequence[float], distances: Sequence[float]) -> Wait:
    """The wait from the last of four or more distances to the target, the last being positive."""
    end, last = times[-1], distances[-1]
    covered, scale = end - times[0], max(distances) - min(distances)
    if not covered or scale * FURTHEST_REACH < last:
        return NEVER
    points = Points([(t - end) / covered for t in times], [(d - last) / scale for d in distances])
    count, level = len(times), points.level(len(times))
    distance = level + last / scale if level + last / scale > 0 else last / scale
    # The shortest is the last resort, for a level that has only just begun to move.
    rates = [points.rate(share, count) for share in (1 / 8, 1 / 4, 1 / 2, 1, 1 / 16)]
    eighth, quarter, half, whole, _ = rates
    clear = [line for line in rates if line.value > line.margin]
    rate, noise = clear[0].value if clear else 0.0, _noise(distances) / scale
    is_moving = any(line.value * line.width > CERTAIN * noise for line in clear)
    if is_moving and quarter.value + quarter.margin > STOPPED * rate:
        curves, misses = points.curves(count), _misses(points, level)
        older = points.rate(1, max(3, count // 2))
        usual = max(noise, min(older.scatter, half.scatter))
        # Both halves of an S scatter alike, so its last stretch must keep the line's rate too.
        bends = abs(eighth.value - whole.value) > max(
            eighth.margin, CERTAIN * noise / (eighth.width or 1)
        )
        if whole in clear and whole.scatter < STRAIGHT * usual and not bends:
            x, y, _ = points.line(count, count)  # nothing bends, so every point helps
            likely = max(0.0, x + (y + last / scale) / whole.value) or distance / whole.value
            curves = [Curve(whole.value + side * whole.margin) for side in (1, -1)]
        else:
            likely = _weighted_wait(curves, misses, distance, distance / rate)
        if likely < FURTHEST_REACH:
            ratios = [log(min(max(c.wait(distance) / likely, 0.1), 10)) for c in curves]
            spread = sqrt(sum(map(mul, ratios, ratios)) / len(ratios))
            miss = sqrt(len(misses) / sum(1 / miss for miss in misses) / len(HELD_BACK))
            return widened(likely * covered, covered, spread, miss / rate)
    fastest = Curve(rate or whole.value + whole.margin)
    return Wait(inf, widened(fastest.wait(distance) * covered, covered, 1, 0).low, inf)


def _noise(ys: Sequence[float]) -> float:
    """About the standard deviation of each y, whatever the trend."""
    moves = list(map(sub, ys[1:], ys))
    bends: list[float] = sorted(map(abs, map(sub, moves[1:], moves)))
    return bends[len(moves) // 2] / 1.65  # the median size of a second difference of unit noise


def _weighted_wait(
    curves: list[Curve], misses: list[float], distance: float, line_wait: float
) -> float:
    """The mean of the curves' waits as logarithms, or never if most of the weight says so."""
    proven = min(misses[: len(LINE_SHARES)]) / PROVEN**2
    total = finite = logs = 0.0
    for curve, miss in zip(curves, misses, strict=True):
        wait = curve.wait(distance)
        if miss >= proven:  # real things seldom keep bending as they have begun
            unbent = Curve(curve.rate).wait(distance)
            wait = min(wait, MOST_BEND * unbent, MOST_OVER_LINE * line_wait)
        total += 1 / miss
        if wait < inf:
            finite, logs = finite + 1 / miss, logs + log(wait) / miss
    return exp(logs / finite) if finite > total / 2 else inf


def _misses(points: Points, level: float) -> list[float]:
    """For each curve, fitted without the latest points, its squared errors in their mean rate."""
    count, squares = len(points.xs), []
    for share in HELD_BACK:
        stop = count - max(1, round(count * share))
        time, fall = -points.xs[stop - 1] or 1.0, points.level(stop) - level
        errors = [(curve.fall(time) - fall) / time for curve in points.curves(stop)]
        squares.append(map(mul, errors, errors))
    return [sum(each) + 1e-18 for each in zip(*squares, strict=True)]
