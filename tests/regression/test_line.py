import math
import random
import tracemalloc
from fractions import Fraction
from itertools import pairwise

import pytest

from pi_regress import RollingLine
from pi_regress.regression.blocks import block_edges
from pi_regress.regression.interval import line_ci95
from pi_regress.regression.sums import Sums


def rational_fit(points):
    """Slope, intercept, R² and SSE by the book, in fractions."""
    xs, ys = ([Fraction(value) for value in column] for column in zip(*points, strict=True))
    x_mean, y_mean = sum(xs) / len(xs), sum(ys) / len(ys)
    xx = sum((x - x_mean) ** 2 for x in xs)
    yy = sum((y - y_mean) ** 2 for y in ys)
    xy = sum((x - x_mean) * (y - y_mean) for x, y in zip(xs, ys, strict=True))
    if not xx:
        return None
    return xy / xx, y_mean - xy / xx * x_mean, xy**2 / xx / yy if yy else None, yy - xy**2 / xx


def nearest_float(value):
    try:
        return None if value is None else float(value)
    except OverflowError:
        return None


def assert_exact(fit, points):
    expected = rational_fit(points)
    if expected is None:
        assert fit is None
    else:
        assert fit.n == len(points)
        assert [fit.slope, fit.intercept, fit.r2, fit.sse] == list(map(nearest_float, expected))


def filled(points, **window):
    line = RollingLine(**window)
    for x, y in points:
        line.add(x, y)
    return line


def test_a_million_samples_on_unix_time_leave_no_error():
    rng = random.Random(1)
    points = [(1.8e9 + i * 1.001, 101325 + i * 1e-4 + rng.random()) for i in range(1_000_000)]
    assert_exact(filled(points, samples=600).fit(), points[-600:])


@pytest.mark.parametrize("window", [{"samples": 50}, {"span": 49.5}])
def test_extreme_values_pass_through_without_a_trace(window):
    rng = random.Random(2)
    points = [(1.8e9 + i, rng.gauss(20, 1)) for i in range(500)]
    for index, value in [(60, 4e9), (70, 1e-300), (80, -1e300)]:
        points[index] = (points[index][0], value)
    line = RollingLine(**window)
    for count, point in enumerate(points, 1):
        line.add(*point)
        assert_exact(line.fit(), points[max(0, count - 50) : count])
    assert max(line.sums().totals).bit_length() < 200, "the integers shrink again"


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("kind", ["samples", "span", "all"])
def test_any_window_matches_fractions_however_often_it_is_asked(kind, seed):
    rng = random.Random(seed)
    size = rng.choice([2, 3, 7, 49, 130, 400])
    window = {} if kind == "all" else {kind: size}
    eager, lazy, points, x = RollingLine(**window), RollingLine(**window), [], rng.uniform(-9, 2e9)
    for _ in range(1500):
        x += rng.choices([0, rng.random(), 1, size * 0.8, size * 3], [9, 500, 500, 2, 1])[0]
        y = rng.choices([rng.gauss(0, 1), 0.0, 10 ** rng.uniform(-40, 40)], [200, 10, 1])[0]
        points.append((x, y))
        eager.add(x, y)
        lazy.add(x, y)
        fit = eager.fit()
        if rng.random() < 0.006:
            inside = {
                "samples": points[-size:],
                "span": [point for point in points if point[0] > x - size],
                "all": points,
            }[kind]
            assert_exact(fit, inside)
            assert_exact(lazy.fit(), inside)
            assert fit is None or fit.ci95 == lazy.fit().ci95


@pytest.mark.parametrize("asked_at", range(1, 52, 5))
def test_a_window_that_was_asked_while_it_filled_is_right_once_it_slides(asked_at):
    points = [(i, i * i % 7) for i in range(55)]
    line = filled(points[:asked_at], samples=50)
    line.fit()
    for count, point in enumerate(points[asked_at:], asked_at + 1):
        line.add(*point)
        if count > 50:
            assert_exact(line.fit(), points[count - 50 : count])


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", ["samples", "span"])
def test_the_steady_interval_is_that_of_six_equal_blocks_of_the_rows(kind, seed):
    rng = random.Random(seed)
    size = [3, 5, 47, 130, 400, 1000][seed]
    line, points, compared = RollingLine(**{kind: size}), [], 0
    while len(points) < 4000:
        for _ in range(rng.choice([1, 2, 10, 10, 90])):
            y = rng.choices([rng.gauss(0, 1), 10 ** rng.uniform(-30, 3)], [500, 1])[0]
            points.append((len(points) + rng.random() / 10, y))
            line.add(*points[-1])
        if (fit := line.fit()) and fit.n > 2:
            xs, ys = zip(*points[-fit.n :], strict=True)
            blocks = [Sums.of([xs[a:b], ys[a:b]]) for a, b in pairwise(block_edges(0, fit.n))]
            assert line.steady_ci95(fit) == line_ci95(*Sums.aligned(blocks))
            compared += 1
    assert compared > 100


def test_a_fit_does_not_change_when_the_window_moves_on():
    rng = random.Random(3)
    points = [(i, rng.random()) for i in range(100)]
    line = filled(points, samples=80)
    fit = line.fit()
    for i in range(100, 2000):
        line.add(i, 1e-30 * i)
        line.fit()
    again = filled(points, samples=80).fit()
    assert (fit.slope, fit.r2, fit.ci95) == (again.slope, again.r2, again.ci95)


def test_statistics_of_a_worked_example():
    fit = filled([(1, 2), (2, 4), (3, 5), (4, 4), (5, 5)]).fit()
    assert (fit.slope, fit.intercept, fit.r2) == (0.6, 2.2, 0.6)
    assert (fit.sst, fit.ssr, fit.sse, fit.mse, fit.f) == (6, 3.6, 2.4, 0.48, 4.5)
    assert [fit.r, fit.rmse] == pytest.approx([0.6**0.5, 0.48**0.5])
    assert fit.std_errors == pytest.approx([0.88**0.5, 0.08**0.5])
    assert fit.ci95 == pytest.approx(3.182446 * 0.08**0.5)
    assert filled([(1, 3), (2, 2), (3, 1)]).fit().r == -1


def test_two_close_unix_times():
    times = [1493712816.939, 1493712846.939]
    assert filled(zip(times, [1, 1], strict=True)).fit().slope == 0
    assert filled(zip(times, [1, 2], strict=True)).fit().slope == 1 / 30


def test_huge_values_leave_a_short_window():
    xs, ys = [1, 2, 1e12, 1e7, 6, 5, 8, 7], [2, 1, 3, -1e12, 4, 7, 6, 9]
    fit = filled(zip(xs, ys, strict=True), samples=3).fit()
    assert (fit.slope, fit.r2) == (-1 / 7, 1 / 49)


def test_a_flat_window_after_a_ramp_has_slope_zero_and_no_r2():
    rng = random.Random(4)
    fit = filled([(i + rng.random(), min(i, 100) * 0.1) for i in range(200)], samples=60).fit()
    assert (fit.slope, fit.r2, fit.r, fit.rmse) == (0, None, None, 0)


def test_undefined_is_none():
    assert RollingLine().fit() is None
    assert filled([(1, 1)]).fit() is None
    assert filled([(1, 1), (1, 2)]).fit() is None
    two = filled([(1, 1), (2, 3)]).fit()
    assert (two.ci95, two.std_errors, two.adj_r2, two.f) == (None, [None, None], None, None)
    huge = filled([(0, -1e300), (1e-300, 1e300), (2e-300, 1e300)]).fit()
    assert (huge.slope, huge.sse, huge.r2) == (None, None, 0.75)
    assert 1e299 < huge.rmse < 1e300


@pytest.mark.parametrize("point", [(3, math.nan), (math.inf, 1), (1.5, 1)])
def test_a_refused_point_changes_nothing(point):
    line = filled([(1, 1), (2, 3)], span=10)
    with pytest.raises(ValueError, match="must"):
        line.add(*point)
    assert_exact(line.fit(), [(1, 1), (2, 3)])


@pytest.mark.parametrize("window", [{"samples": 1}, {"span": 0}, {"samples": 5, "span": 5.0}])
def test_impossible_windows_are_refused(window):
    with pytest.raises(ValueError, match=r"samples|span"):
        RollingLine(**window)


@pytest.mark.parametrize(
    ("window", "budget"), [({"samples": 30_000}, 16), ({"span": 30_000}, 17), ({}, 0)]
)
def test_the_ring_holds_sixteen_bytes_a_sample(window, budget):
    tracemalloc.start()
    line = filled(((i, i * 0.1) for i in range(40_000)), **window)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert len(line) >= 30_000
    assert held < 30_000 * budget + 60_000


@pytest.mark.parametrize("window", [{"samples": 80_000}, {"span": 80_000}])
def test_a_window_takes_its_memory_early_and_then_no_more(window):
    line, held = RollingLine(**window), []
    tracemalloc.start()
    for start in range(0, 100_000, 10_000):
        for x in range(start, start + 10_000):
            line.add(x, 1.0)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(held) - min(held) < 60_000


@pytest.mark.parametrize("steady_x", [True, False])
def test_the_interval_holds_the_true_slope_under_wandering_noise(steady_x):
    rng, hits = random.Random(5), 0
    for _ in range(300):
        line, noise = RollingLine(), rng.gauss(0, 2.3)
        for i in range(300):
            x = i if steady_x else rng.gauss(0, 1)
            noise = 0.9 * noise + rng.gauss(0, 1)
            line.add(x, 0.5 * x + noise)
        fit = line.fit()
        hits += abs(fit.slope - 0.5) <= fit.ci95
    assert 0.89 < hits / 300 < 0.99


def test_a_cycle_as_long_as_a_block_is_no_certain_trend():
    fit = filled((i, i % 10) for i in range(60)).fit()
    assert 0 < fit.slope < fit.ci95
