"""Choosing a polynomial's degree by cross-validation."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from pi_regress.analysis.dataset import Dataset
from pi_regress.analysis.validation import Score
from pi_regress.errors import InputError
from pi_regress.tables.cells import Floats

USUAL_FOLDS = 5
FEW_ROWS = 50  # up to here, a sorted table has a fold for each row
ROUNDING = 1e-24  # of the square of y's range: errors that floats cannot tell from zero
ROWS_AT_ONCE = 4096


def choose_degree(data: Dataset, most: int, folds: int | None) -> tuple[int, dict[int, Score]]:
    """The lowest degree whose error is within one standard error of the best one's.

    Floats are enough for the choice: each fold is kept as the triangle of a QR factorisation.
    """
    count, fold_of = _folds(data, folds)
    # One more than the folds, for the rows that are never left out.
    triangles = [np.zeros((most + 2, most + 2)) for _ in range(count + 1)]
    sizes, start = np.zeros(count + 1), 0
    for batch in data.rows():
        x, y = (_scaled(data, batch[:, column], column) for column in (0, -1))
        rows, owners = np.column_stack([chebvander(x, most), y]), fold_of(start + np.arange(len(x)))
        for fold in np.unique(owners):
            own = rows[owners == fold]
            sizes[fold] += len(own)
            for first in range(0, len(own), ROWS_AT_ONCE):
                triangles[fold] = _triangle([triangles[fold], own[first : first + ROWS_AT_ONCE]])
        start += len(x)
    rests = [_triangle(triangles[:fold] + triangles[fold + 1 :]) for fold in range(count)]
    scores, y_scale = {}, (data.highest[-1] / 2 - data.lowest[-1] / 2) ** 2
    for size in range(2, most + 2):
        if any(np.abs(np.diag(rest)[:size]).min() <= 1e-9 * abs(rest[0, 0]) for rest in rests):
            break
        found = (np.linalg.solve(rest[:size, :size], rest[:size, -1]) for rest in rests)
        misses = (own[:, :size] @ b - own[:, -1] for own, b in zip(triangles, found, strict=False))
        scores[size - 1] = Score([m @ m / n * y_scale for m, n in zip(misses, sizes, strict=False)])
    if not scores:
        raise InputError("there are too few different x to cross-validate; give a --degree")
    # The best is judged with its standard error, since a high degree can have a lucky mean.
    good_enough = min(s.mse + s.std_error for s in scores.values()) + ROUNDING * y_scale
    return min(degree for degree, score in scores.items() if not score.mse > good_enough), scores


def _folds(data: Dataset, count: int | None) -> tuple[int, Callable[[Any], Any]]:
    """How many there are, and which one each row belongs to.

    A time series is cut into consecutive blocks, since its neighbours share their noise. In a
    table sorted by x, those would make every degree extrapolate, so the rows take turns, and the
    two ends are never left out.
    """
    n = data.n
    if not data.variables[0].is_time and data.is_ordered_by(0) and n > 3:
        turns = min(count or (n if n <= FEW_ROWS else USUAL_FOLDS), n - 2)
        return turns, lambda rows: np.where((rows == 0) | (rows == n - 1), turns, rows % turns)
    if (blocks := count or USUAL_FOLDS) > n:
        raise InputError(f"{blocks} folds need that many rows, not {n}")
    ends = [stop for _, stop in data.stretches(blocks)]
    return blocks, lambda rows: np.searchsorted(ends, rows, side="right")


def _scaled(data: Dataset, values: Floats, column: int) -> Floats:
    low, high = data.lowest[column] / 2, data.highest[column] / 2
    scaled: Floats = (values - (low + high)) / ((high - low) or 1)
    return scaled


def _triangle(parts: list[Floats]) -> Floats:
    return np.asarray(np.linalg.qr(np.vstack(parts), mode="r"))
