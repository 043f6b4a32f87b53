import random
import time
import tracemalloc
from collections import deque

import numpy as np

from benchmarks.measure import SCALE, compare
from pi_regress import RollingLine


def readings(count, start=0):
    rng = random.Random(start)
    return [(1.8e9 + (start + i) * 1.001, 101325 + rng.gauss(0, 3)) for i in range(count)]


def microseconds(loop, points):
    began = time.process_time()
    loop(points)
    return (time.process_time() - began) / len(points) * 1e6


def ours(size, refit_every):
    line = RollingLine(samples=size)
    for point in readings(size):
        line.add(*point)
    line.fit()

    def loop(points):
        for index, (x, y) in enumerate(points):
            line.add(x, y)
            if index % refit_every == 0:
                fit = line.fit()
                _ = fit.slope, fit.intercept, fit.r2

    return loop


def river(size, refit_every):
    from river import stats, utils

    rolling = utils.Rolling(stats.PearsonCorr, window_size=size)
    of_x, of_y, of_both = rolling.obj.var_x, rolling.obj.var_y, rolling.obj.cov_xy

    def loop(points):
        for index, (x, y) in enumerate(points):
            rolling.update(x, y)
            if index % refit_every == 0:
                spread, covariance = of_x.get() or 1, of_both.get()
                slope = covariance / spread
                _ = (
                    of_y.mean.get() - slope * of_x.mean.get(),
                    slope * covariance / (of_y.get() or 1),
                )

    return loop


def polyfit(points):
    window = deque(readings(600), 600)
    for point in points:
        window.append(point)
        xs, ys = np.array(window).T
        np.polyfit(xs - xs[0], ys, 1)


def best(loops, points):
    """Taking turns, so that the machine's moods fall on all alike."""
    return list(
        map(
            min,
            zip(*([microseconds(loop, points) for loop in loops] for _ in range(9)), strict=True),
        )
    )


def against_river(_folder):
    points = readings(int(40_000 * SCALE), start=2_000_000)
    compare(
        "add + refit",
        *best([ours(600, 1)], points),
        *best([polyfit], points[::50]),
        "µs",
        "numpy.polyfit",
    )
    try:
        compare("add + refit", *best([ours(600, 1), river(600, 1)], points), "µs", "River")
        compare(
            "add, refit every 100th",
            *best([ours(600, 100), river(600, 100)], points),
            "µs",
            "River",
        )
    except ImportError:
        print("River is not installed")
    size = int(1_000_000 * SCALE)
    compare(
        f"add + refit, window {size:,}",
        *best([ours(size, 1), ours(60, 1)], points),
        "µs",
        "window 60",
    )
    tracemalloc.start()
    _kept = ours(size, 1)
    print(f"bytes a sample: {tracemalloc.get_traced_memory()[0] / size:.2f}")
    tracemalloc.stop()
