"""The same exact sums, of many rows at once, with numpy.

Each column is cut into pieces of 20 bits. Products of such pieces, summed over 8192 rows,
still fit a float's 53 bits, so an ordinary matrix product makes no error at all.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement as pairs
from math import frexp

import numpy as np
from numpy.typing import NDArray

from pi_regress.regression.sums import Sums

PIECE_BITS = 20
MOST_ROWS = 1 << 53 - 2 * PIECE_BITS
SMALLEST_EXPONENT = -1074

Floats = NDArray[np.float64]
Pieces = dict[int, Floats]
"""A column as whole numbers below 2²⁰, by the power of two that each stands for."""


def sums_of(rows: Floats, degree: int = 1) -> Sums:
    """`rows` are finite, with y last. With a `degree`, the one x stands for its powers."""
    total = Sums.empty((rows.shape[1] - 1) * degree)
    for start in range(0, len(rows), MOST_ROWS):
        part = rows[start : start + MOST_ROWS].T
        *xs, y = map(_cut, part)
        shifts = [max(0, -min(each, default=0)) for each in (*xs, y)]
        for power in range(2, degree + 1):
            xs.append(_product(xs[-1], xs[0]))
            shifts.insert(-1, power * shifts[0])
        total += _sum_products([{0: np.ones(part.shape[1])}, *xs, y], shifts)
    return total


def _cut(rest: Floats) -> Pieces:
    """The exponents lie a whole number of pieces apart, so that products of them line up."""
    pieces, top = {}, None
    while largest := float(np.abs(rest).max()):
        top = frexp(largest)[1] if top is None else top
        exponent = top - ((top - frexp(largest)[1]) // PIECE_BITS + 1) * PIECE_BITS
        unit = 2.0 ** max(exponent, SMALLEST_EXPONENT)
        piece = np.trunc(rest / unit)
        rest = rest - piece * unit
        pieces[exponent] = piece * 2.0 ** max(0, SMALLEST_EXPONENT - exponent)
    return pieces


def _product(left: Pieces, right: Pieces) -> Pieces:
    """Long multiplication, of all the rows at once."""
    sums: Pieces = {}
    for a, one in left.items():
        for b, other in right.items():
            sums[a + b] = one * other + sums.get(a + b, 0.0)
    pieces = {}
    while sums:
        total = sums.pop(exponent := min(sums))
        carry = np.trunc(total * 2.0**-PIECE_BITS)
        pieces[exponent] = total - carry * 2.0**PIECE_BITS
        if carry.any():
            sums[exponent + PIECE_BITS] = carry + sums.get(exponent + PIECE_BITS, 0.0)
    return pieces


def _sum_products(columns: Sequence[Pieces], shifts: Sequence[int]) -> Sums:
    stacked = np.array([piece for column in columns for piece in column.values()])
    products = (stacked @ stacked.T).astype(np.int64).tolist()
    index = iter(range(len(stacked)))
    places = [
        [(next(index), exponent + shift) for exponent in column]
        for column, shift in zip(columns, (0, *shifts), strict=True)
    ]
    totals = (
        sum(products[i][j] << a + b for i, a in left for j, b in right)
        for left, right in pairs(places, 2)
    )
    return Sums(tuple(totals), tuple(shifts))
