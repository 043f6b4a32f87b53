"""One descent loop, for least squares and for the perceptron."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from pi_regress.analysis.table_fit import Design
from pi_regress.errors import InputError
from pi_regress.regression.sums import Sums
from pi_regress.tables.cells import Floats

Slope = Callable[[Floats, Floats], Floats]
"""The loss's derivative by each row's prediction, from the predictions and the targets."""

ENOUGH_STEPS = 50_000
PIECE_ROWS, PIECES_MIXED = 512, 64


class Schedule(NamedTuple):
    """The learning rate, the epochs and the batch size of a descent."""

    rate: float
    epochs: int
    batch: int | None
    """None: one step an epoch, on all rows."""

    def adapted(
        self, rows: int, rate: float | None, epochs: int | None, batch: int | None
    ) -> "Schedule":
        """With what the user chose. By default, a long table needs fewer passes in batches."""
        batch = batch or self.batch
        enough = max(2, ENOUGH_STEPS * batch // rows) if batch else self.epochs
        return Schedule(rate or self.rate, epochs or min(self.epochs, enough), batch)


class Standardised:
    """The first `sums.n` rows, with a column of ones and each x at mean 0 and deviation 1."""

    def __init__(
        self,
        design: Design,
        sums: Sums,
        target: Callable[[Floats], Floats] | None = None,
    ) -> None:
        self._design, self._data, self.n = design, design.data, sums.n
        self.means, self.deviations = (np.array(moments) for moments in sums.moments())
        self.deviations[self.deviations == 0] = 1
        self._target = target or (lambda y: (y - self.means[-1]) / self.deviations[-1])
        self._shuffler = np.random.default_rng(0)

    def batches(self, size: int | None) -> Iterator[tuple[Floats, Floats]]:
        if size is None:
            yield from map(self._scaled, self._data.rows(0, self.n))
            return
        # Rows come in time order and may not fit in memory, so pieces from all over are mixed.
        starts = self._shuffler.permutation(range(0, self.n, PIECE_ROWS)).tolist()
        for group in range(0, len(starts), PIECES_MIXED):
            pieces = (
                self._data.rows(s, min(s + PIECE_ROWS, self.n))
                for s in starts[group : group + PIECES_MIXED]
            )
            xs, ys = self._scaled(
                self._shuffler.permutation(np.concatenate([next(p) for p in pieces]))
            )
            for start in range(0, len(ys), size):
                yield xs[start : start + size], ys[start : start + size]

    def in_own_units(self, weights: Floats) -> Floats:
        """Weights on the columns as they were, constant first."""
        slopes = weights[1:] / self.deviations[:-1]
        return np.array([weights[0] - slopes @ self.means[:-1], *slopes])

    def _scaled(self, rows: Floats) -> tuple[Floats, Floats]:
        xs = (self._design.term_columns(rows) - self.means[:-1]) / self.deviations[:-1]
        return np.column_stack([np.ones(len(rows)), xs]), self._target(rows[:, -1])


def descend(rows: Standardised, slope: Slope, schedule: Schedule) -> Iterator[Floats]:
    """After each epoch, the mean of the weights over its steps."""
    weights = np.zeros(len(rows.means))
    for _ in range(schedule.epochs):
        total, steps = np.zeros_like(weights), 0
        gradient, count = np.zeros_like(weights), 0
        for xs, ys in rows.batches(schedule.batch):
            gradient, count = gradient + slope(xs @ weights, ys) @ xs, count + len(ys)
            if schedule.batch or count == rows.n:
                weights = weights - schedule.rate / count * gradient
                total, steps = total + weights, steps + 1
                gradient, count = 0 * gradient, 0
        yield total / steps


def least_squares(rows: Standardised, schedule: Schedule) -> tuple[Floats, list[float]]:
    """The coefficients, and the mean squared error after each epoch."""
    losses: list[float] = []
    with np.errstate(all="ignore"):
        for weights in descend(rows, np.subtract, schedule):
            # In units of y's variance, so predicting nothing at all scores 1.
            loss = (
                sum(float(np.sum((xs @ weights - ys) ** 2)) for xs, ys in rows.batches(None))
                / rows.n
            )
            if not loss < 100 or (len(losses) == schedule.epochs - 1 and loss > 1.5):
                problem = f"the descent diverged: the loss had grown by epoch {len(losses) + 1}"
                raise InputError(f"{problem}; use a --learning-rate below {schedule.rate:g}")
            losses.append(loss)
            if len(losses) > 1 and abs(losses[-2] - loss) < 1e-16:
                break
    coefficients = rows.in_own_units(weights) * rows.deviations[-1]
    coefficients[0] += rows.means[-1]
    return coefficients, [loss * float(rows.deviations[-1]) ** 2 for loss in losses]


def perceptron(rows: Standardised, schedule: Schedule) -> Floats:
    """Targets are -1 and 1. The average over all steps is far steadier than the last weights."""

    def on_mistakes(scores: Floats, targets: Floats) -> Floats:
        return -targets * (scores * targets <= 0)

    return rows.in_own_units(np.mean(list(descend(rows, on_mistakes, schedule)), axis=0))
