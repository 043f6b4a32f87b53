"""How well a model does on rows that it has not seen."""

from collections.abc import Sequence
from math import inf, sqrt
from typing import Any, NamedTuple

import numpy as np

from pi_regress.regression.solve import Solution
from pi_regress.regression.sums import Sums, Undetermined
from pi_regress.regression.terms import Terms


class Score(NamedTuple):
    """One model's mean squared error on each fold."""

    fold_mses: Sequence[float]

    @property
    def mse(self) -> float:
        return float(np.mean(self.fold_mses))

    @property
    def std_error(self) -> float:
        return float(np.std(self.fold_mses, ddof=1)) / sqrt(len(self.fold_mses))


def cross_validate(folds: Sequence[Sums], terms: Terms) -> Score | None:
    """Sums subtract, so leaving a fold out costs no pass over the rows. None if one is needed."""
    whole = sum(folds[1:], folds[0])
    try:
        mses = [
            terms.solve([whole - fold], allow_nearly_collinear=True).mse_on(fold) for fold in folds
        ]
    except Undetermined:
        return None
    known = [mse for mse in mses if mse is not None and mse < 1e150]
    return Score(known) if len(known) == len(mses) else None


def score_on(solution: Solution, test: Sums) -> dict[str, Any]:
    mse, variance = solution.mse_on(test), Solution(test.select([])).mse
    return {
        "n": test.n,
        "mse": mse,
        "rmse": None if mse is None else sqrt(mse),
        "r2": 1 - mse / variance if mse is not None and variance and mse / variance < inf else None,
    }
