"""The same exact sums, of many rows at once, with numpy.

Each column is cut into pieces of 20 bits. Products of such pieces, summed over 8192 rows,
still fit a float's 53 bits, so an ordinary matrix product makes no error at all.
"""

from itertools import combinations_with_replacement as pairs
from math import frexp

import numpy as np
from numpy.typing import NDArray

from pi_regress.regression.sums import Sums

PIECE_BITS = 20
MOST_ROWS = 1 << 53 - 2 * PIECE_BITS
SMALLEST_EXPONENT = -1074


def sums_of(rows: NDArray[np.float64], degree: int = 1) -> Sums:
    """`rows` are finite, with y last."""
    total = Sums.empty((rows.shape[1] - 1) * degree)
    for start in range(0, len(rows), MOST_ROWS):
        columns = rows[start : start + MOST_ROWS].T
        total += _linear(columns) if degree == 1 else Sums.of(columns.tolist(), degree)
    return total


def _linear(columns: NDArray[np.float64]) -> Sums:
    pieces = [np.ones(columns.shape[1])]
    places, shifts = [[(0, 0)]], []  # for each column: where its pieces are, and their weights
    for rest in columns:
        exponents = []
        while largest := float(np.abs(rest).max()):
            exponents.append(max(frexp(largest)[1] - PIECE_BITS, SMALLEST_EXPONENT))
            unit = 2.0 ** exponents[-1]
            pieces.append(np.trunc(rest / unit))
            rest = rest - pieces[-1] * unit
        shifts.append(max(0, -min(exponents, default=0)))
        first = len(pieces) - len(exponents)
        places.append([(first + i, exponent + shifts[-1]) for i, exponent in enumerate(exponents)])
    stacked = np.array(pieces)
    products = (stacked @ stacked.T).astype(np.int64).tolist()
    totals = (
        sum(products[i][j] << a + b for i, a in left for j, b in right)
        for left, right in pairs(places, 2)
    )
    return Sums(tuple(totals), tuple(shifts))
