"""How well a model does on rows that it has not seen."""

from collections.abc import Sequence
from math import inf, sqrt
from typing import Any, NamedTuple

import numpy as np

from pi_regress.errors import InputError
from pi_regress.regression.solve import Solution
from pi_regress.regression.sums import Sums, Undetermined


class Score(NamedTuple):
    """Of one model, over all folds."""

    fold_mses: Sequence[float]

    @property
    def mse(self) -> float:
        return float(np.mean(self.fold_mses))

    @property
    def std_error(self) -> float:
        return float(np.std(self.fold_mses, ddof=1)) / sqrt(len(self.fold_mses))


def cross_validate(folds: Sequence[Sums]) -> Score | None:
    """Sums subtract, so leaving a fold out costs no pass over the rows. None if one is needed."""
    whole = sum(folds[1:], folds[0])
    try:
        mses = [Solution(whole - fold).mse_on(fold) for fold in folds]
    except Undetermined:
        return None
    known = [mse for mse in mses if mse is not None and mse < 1e150]
    return Score(known) if len(known) == len(mses) else None


def choose_degree(folds: Sequence[Sums], most: int) -> tuple[int, dict[int, Score]]:
    """The lowest degree whose error is within one standard error of the best one's."""
    scores = {}
    for degree in range(1, most + 1):
        if score := cross_validate([fold.select(range(degree)) for fold in folds]):
            scores[degree] = score
    if not scores:
        raise InputError("there are too few different x to cross-validate; give a --degree")
    best = min(scores.values(), key=lambda score: score.mse)
    rounding_noise = 1e-20 * scores[min(scores)].mse
    good_enough = best.mse + best.std_error + rounding_noise
    return min(degree for degree, score in scores.items() if score.mse <= good_enough), scores


def score_on(solution: Solution, test: Sums) -> dict[str, Any]:
    mse, variance = solution.mse_on(test), Solution(test.select([])).mse
    return {
        "n": test.n,
        "mse": mse,
        "rmse": None if mse is None else sqrt(mse),
        "r2": 1 - mse / variance if mse is not None and variance and mse / variance < inf else None,
    }
