"""The courses of the last few runs that reached the target, and what they say of this one."""

from bisect import bisect_left
from collections.abc import Sequence
from math import exp, inf, log, pow, sqrt
from operator import mul
from typing import Any, NamedTuple

from pi_regress.models.forecast.wait import Wait

RUNS_KEPT = 3
FEWEST_POINTS, MOST_POINTS = 8, 64  # in a course
FEWEST_COMPARED, MOST_COMPARED = 6, 16
START = 0.1  # of the way so far is not compared, as a run may idle before it starts
EXACT = 0.002  # a misfit that is as good as none
PER_PACE = 0.1  # the doubt for each unit of the pace's logarithm
EVEN_DOUBT = 0.1  # at which an earlier run weighs as much as this run's own forecast
LEAST_FACTOR, PER_DOUBT = 1.1, 3  # of the range, on either side
SURE = 0.8  # the share of the weight with which earlier runs overrule "never"

Course = list[tuple[float, float]]
"""Times and heights. A height is a reading times the run's side, so that every course rises."""


class Match(NamedTuple):
    """A wait that earlier runs suggest, and its weight where this run's own forecast has 1."""

    wait: Wait
    weight: float

    def mixed(self, own: Wait) -> Wait:
        """The two waits as one. The range narrows only once the earlier runs weigh more."""
        trust = self.weight / (1 + self.weight)

        def between(theirs: float, ours: float, share: float) -> float:
            if ours == inf:
                return theirs if trust >= SURE else inf
            return pow(theirs, share) * pow(ours, 1 - share)

        narrowing = max(0.0, 2 * trust - 1)
        likely, low, high = map(between, self.wait, own, (trust, narrowing, narrowing))
        return Wait(likely, min(low, likely), max(high, likely))


class EarlierRuns:
    """Keeps each run as a course: the times at which it got further than before, and how far."""

    def __init__(self, level: float) -> None:
        self._level = level
        self._runs: list[tuple[int, Course]] = []
        self._side = 0
        self._course: Course = []
        self._furthest: tuple[float, float] | None = None

    def begin(self, side: int) -> None:
        """Start a run that has to rise (1) or fall (-1) to its target."""
        self._side = side

    def add_readings(self, times: Sequence[int], ys: Sequence[float], origin: int) -> None:
        """Note the furthest reading: a run that ends abruptly has no block beyond its target."""
        y = max(ys) if self._side > 0 else min(ys)
        if not self._furthest or self._side * y > self._furthest[1]:
            self._furthest = times[ys.index(y)] - origin, self._side * y

    def add_block(self, time: float, y: float) -> None:
        """Extend the course. A level further from the target than its start begins a new one."""
        height = self._side * y
        if self._course and height < self._course[0][1]:
            self.finish()
        if not self._course or height > self._course[-1][1]:
            self._course.append((round(time), height))
            if len(self._course) > MOST_POINTS:
                self._course = _thinned(self._course)

    def finish(self) -> None:
        """End the course, and keep it if it reached the target."""
        course, furthest = self._course, self._furthest
        if furthest and len(course) >= FEWEST_POINTS:
            if furthest[0] > course[-1][0] and furthest[1] > course[-1][1]:
                course.append(furthest)
            if course[0][1] < self._side * self._level <= course[-1][1]:
                self._runs = [*self._runs, (self._side, _thinned(course))][-RUNS_KEPT:]
        self.abandon()

    def abandon(self) -> None:
        self._course, self._furthest = [], None

    def match(self, side: int, times: list[float], distances: list[float]) -> Match | None:
        """What the earlier runs say of the wait from the last of these distances."""
        if not self._runs:
            return None
        goal, started = side * self._level, (1 - START) * max(distances) + START * distances[-1]
        points = [(t, goal - d) for t, d in zip(times, distances, strict=True) if d <= started]
        points = points[:: -1 - (len(points) - 1) // MOST_COMPARED] if points else []
        if len(points) < FEWEST_COMPARED:
            return None
        found = [_compare(run, points, goal) for run_side, run in self._runs if run_side == side]
        matches = [match for match in found if match]
        if not matches:
            return None
        weight = sum(match.weight for match in matches)
        likely = exp(sum(match.weight * log(match.wait.likely) for match in matches) / weight)
        # Runs that disagree widen the range.
        squares = (
            each * (log(wait.high / wait.likely) + abs(log(wait.likely / likely))) ** 2
            for wait, each in matches
        )
        factor = exp(sqrt(sum(squares) / weight))
        return Match(Wait(likely, likely / factor, likely * factor), weight)

    def save(self) -> dict[str, Any]:
        runs = [{"side": side, "course": course[:]} for side, course in self._runs]
        return {
            "runs": runs,
            "side": self._side,
            "course": self._course[:],
            "furthest": self._furthest,
        }

    def load(self, saved: dict[str, Any]) -> None:
        self._runs = [(run["side"], [(t, h) for t, h in run["course"]]) for run in saved["runs"]]
        self._side, self._course = saved["side"], [(t, h) for t, h in saved["course"]]
        self._furthest = saved["furthest"] and tuple(saved["furthest"])


def _compare(course: Course, points: Course, goal: float) -> Match | None:
    """Set this run's `points`, latest first, against when an earlier run was at their heights."""
    course_times, heights = [time for time, _ in course], [height for _, height in course]

    def time_at(height: float) -> float:
        i = bisect_left(heights, height)
        share = (height - heights[i - 1]) / (heights[i] - heights[i - 1])
        return course_times[i - 1] + share * (course_times[i] - course_times[i - 1])

    if not heights[0] < points[0][1] < goal <= heights[-1]:
        return None
    shared = [point for point in points if heights[0] < point[1] <= goal]
    if len(shared) < FEWEST_COMPARED:
        return None
    times, levels = zip(*shared, strict=True)
    then = [time_at(level) for level in levels]
    pace, misfit, lasting = _regress(then, times)
    likely = pace * (time_at(goal) - then[0])
    if pace <= 0 or likely <= 0:
        return None
    # Any two straight stretches match at some pace, so only a shared bend vouches for the pace.
    unexplained = (misfit + EXACT) / (_regress(levels, times)[1] + EXACT)
    doubt = (lasting + EXACT) * max(1, unexplained)
    doubt += PER_PACE * abs(log(pace)) * min(1, unexplained) ** 2
    doubt *= sqrt(1 + likely / (times[0] - times[-1]))
    factor = LEAST_FACTOR + PER_DOUBT * doubt
    return Match(Wait(likely, likely / factor, likely * factor), (EVEN_DOUBT / doubt) ** 3)


def _regress(xs: Sequence[float], ys: Sequence[float]) -> tuple[float, float, float]:
    """A line's slope, and its misfit as a share of y's spread: all of it, and less the noise."""
    x_mean, y_mean = sum(xs) / len(xs), sum(ys) / len(ys)
    xs, ys = [x - x_mean for x in xs], [y - y_mean for y in ys]
    xx, yy = sum(map(mul, xs, xs)), sum(map(mul, ys, ys))
    if not (xx and yy):
        return 0.0, 1.0, 1.0
    slope = sum(map(mul, xs, ys)) / xx
    misses = [y - slope * x for x, y in zip(xs, ys, strict=True)]
    whole = sum(map(mul, misses, misses))
    lasting = max(sum(map(mul, misses, misses[1:])), whole / len(xs))
    return slope, sqrt(whole / yy), sqrt(lasting / yy)


def _thinned(course: Course) -> Course:
    """The points that are a share of the whole course apart, in time or in height."""
    time_step, height_step = ((b - a) / 24 for a, b in zip(course[0], course[-1], strict=True))
    kept = course[:1]
    for time, height in course[1:-1]:
        if time - kept[-1][0] > time_step or height - kept[-1][1] > height_step:
            kept.append((time, height))
    return [*kept, course[-1]]
