"""Finding a row that alone changes a fit's answer, whatever the model."""

from collections.abc import Callable
from math import inf, sqrt
from typing import Any

import numpy as np

from pi_regress.analysis.dataset import Dataset
from pi_regress.analysis.distributions import t_tails
from pi_regress.errors import InputError
from pi_regress.tables.cells import Floats

Findings = dict[str, Any]
Residuals = Callable[[Floats], Floats]

BY_CHANCE = 0.001
"""How often a table with normal noise may have a row as far from the others' fit."""
LEAST_SHIFT_IN_ERRORS = 2
LEAST_SHIFT_IN_SPREADS = 0.01
FEW_ROWS = 50


def influential_row(
    data: Dataset, found: Findings, residuals: Residuals, refit: Callable[[Dataset], Findings]
) -> Findings | None:
    """The row, with what `refit` finds without it.

    Findings need `coefficients`, `sse` and `sst`. `residuals` are the whole fit's, for some rows.
    """
    count = len(found["coefficients"])
    freedom, best, least_sse = data.n - 1 - count, None, inf
    if freedom < 1 or found["sse"] == 0:
        return None
    for index in _suspects(data, residuals, found["sse"] or 0):
        try:
            without = refit(data.without(index))
        except InputError:  # the model cannot do without it
            continue
        if without["sse"] is None or without["sst"] is None or without["sse"] >= least_sse:
            continue
        [row] = data.rows(index, index + 1)
        with np.errstate(all="ignore"):
            own = float(residuals(row)[0] ** 2)
        # A sum of squares that overflows is this row's doing, since the others' does not.
        if found["sse"] is None or _matters(found["sse"], own, without, freedom):
            file, line = data.place(index)
            best = {"file": file, "line": line, "y": float(row[0, -1]), "without": without}
            least_sse = without["sse"]
    return best


def _matters(sse: float, own: float, without: Findings, freedom: int) -> bool:
    """Whether a row is far from the others' fit, and also drags their fitted values along."""
    count, noise = len(without["coefficients"]), without["sse"] / freedom
    added = sse - without["sse"]
    shift = added - own  # the sum of the squared changes in the others' fitted values
    return bool(
        shift > LEAST_SHIFT_IN_ERRORS**2 * count * noise
        and shift > LEAST_SHIFT_IN_SPREADS**2 * without["sst"]
        and (not noise or t_tails(sqrt(added / noise), freedom) * (freedom + count) < BY_CHANCE)
    )


def _suspects(data: Dataset, residuals: Residuals, sse: float) -> set[int]:
    """The row furthest from the fit, and those at the first x's ends, which can bend it to them.

    Each costs a fit, so in a long table it must stand well apart from the other rows.
    """
    lowest, highest = data.lowest[0], data.highest[0]
    suspects, ends, largest, furthest, total, start = set(), {}, -1.0, 0, 0.0, 0
    with np.errstate(all="ignore"):
        for rows in data.rows():
            sizes, xs = np.abs(residuals(rows)), rows[:, 0]
            if (size := sizes.max()) > largest:
                largest, furthest = size, start + int(sizes.argmax())
            for end in (lowest, highest):
                if end not in ends and (is_end := xs == end).any():
                    ends[end] = start + int(is_end.argmax())
            total, start = total + xs.sum(), start + len(rows)
        if largest**2 * data.n >= min(data.n / 10, 50) * sse:
            suspects.add(furthest)
        for end, index in ends.items():
            if data.n <= FEW_ROWS or abs(total / data.n - end) > 0.8 * (highest - lowest):
                suspects.add(index)
    return suspects
