import random
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

from pi_regress.regression.blocks import block_edges
from pi_regress.regression.bulk import sums_of
from pi_regress.regression.solve import Solution, Undetermined
from pi_regress.regression.sums import Sums
from pi_regress.regression.window import Window


def same(a, b):
    return not any((a - b).totals)


@pytest.mark.parametrize("seed", range(6))
def test_numpy_sums_are_the_exact_sums(seed):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(9000, 3)) * 10.0 ** rng.integers(-12, 12, 3) + [1.8e12, 0, 0]
    rows[5] = [5e-324, -1e300, 0]
    assert same(sums_of(rows), Sums.of(rows.T.tolist()))


@pytest.mark.parametrize("degree", [2, 5, 10])
def test_numpy_sums_of_powers_are_exact(degree):
    rng = np.random.default_rng(degree)
    rows = rng.normal(size=(300, 2)) * 10.0 ** rng.integers(-3, 6, (300, 2))
    window = Window(1, degree=degree)
    window.extend(rows.T.tolist())
    assert same(sums_of(rows, degree), window.sums())


def test_numpy_sums_are_exact_in_the_worst_case():
    rows = np.full((8192, 2), 2.0 - 2.0**-52)
    assert same(sums_of(rows), Sums.of(rows.T.tolist()))


@pytest.mark.parametrize("degree", [1, 2, 5])
def test_moving_the_origin_is_exact(degree):
    xs, ys = [1.8e12 + 250.5 * i for i in range(20)], [0.1 * i * i for i in range(20)]
    moved = Sums.of([xs, ys], degree).counted_from(1_800_000_001_000, 0, degree)
    assert same(moved, Sums.of([[x - 1_800_000_001_000 for x in xs], ys], degree))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("xs", "degree"), [(3, 1), (1, 4)])
@pytest.mark.parametrize("size", [{"samples": 90}, {"span": 89.5, "keyed": True}, {}])
def test_a_window_of_any_shape_holds_the_sums_of_its_rows(size, xs, degree, seed):
    rng, window, rows = random.Random(seed), Window(xs, degree=degree, **size), []
    while len(rows) < 900:
        count = rng.choice([1, 2, 30, 300])
        batch = [[len(rows) + i, *(rng.gauss(0, 1) for _ in range(xs + 1))] for i in range(count)]
        rows += batch
        window.extend(list(zip(*batch, strict=True))[0 if "keyed" in size else 1 :])
        inside = list(zip(*(rows[-90:] if size else rows), strict=True))[1:]
        assert same(window.sums(), Sums.of(inside, degree))
        held = window.positions()
        edges = block_edges(held.start, held.stop, on_marks=not window.is_bounded)
        blocks = window.sums_between(edges)
        assert [block.n for block in blocks] == [b - a for a, b in pairwise(edges)]
        assert same(sum(blocks[1:], blocks[0]), window.sums())


def test_residuals_are_exactly_orthogonal_to_every_x():
    rng = random.Random(1)
    columns = [[rng.gauss(0, 10**power) for _ in range(30)] for power in (-3, 0, 6, 1)]
    solution = Solution(Sums.of(columns))
    rows = [list(map(Fraction, row)) for row in zip(*columns, strict=True)]
    residuals = [row[-1] - solution.predict(row[:-1]) for row in rows]
    assert sum(residuals) == 0
    for term in range(3):
        assert sum(row[term] * residual for row, residual in zip(rows, residuals, strict=True)) == 0
    assert (
        solution.mse
        == float(sum(r * r for r in residuals) / 30)
        == solution.mse_on(Sums.of(columns))
    )


def test_columns_that_differ_only_by_rounding_are_named():
    rng = random.Random(2)
    other, celsius, ys = ([rng.gauss(20, 3) for _ in range(50)] for _ in range(3))
    with pytest.raises(Undetermined) as caught:
        Solution(Sums.of([celsius, other, [c * 1.8 + 32 for c in celsius], ys])).refuse_collinear()
    assert caught.value.terms == (0, 2)
    with pytest.raises(Undetermined) as caught:
        Solution(Sums.of([other, celsius, [c * 2 for c in celsius], ys]))
    assert caught.value.terms == (1, 2)
