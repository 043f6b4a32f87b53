"""Between floats and exact integers. Every finite float is an integer times a power of two."""

from collections.abc import Sequence
from itertools import repeat
from math import frexp, ldexp, sqrt, trunc
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fractions import Fraction

MANTISSA_BITS = 53
SMALLEST_NORMAL = 2.0**-1021


def finest_shift(values: Sequence[float]) -> int:
    """Return a `shift` for which every `value * 2**shift` is whole."""
    smallest = min(filter(None, map(abs, values)), default=0.0)
    return max(0, MANTISSA_BITS - frexp(smallest)[1]) if smallest else 0


def as_integers(values: Sequence[float], shift: int) -> list[int]:
    """Return each `value * 2**shift`, exactly."""
    try:
        return list(map(trunc, map(ldexp, values, repeat(shift))))
    except OverflowError:
        ratios = (value.as_integer_ratio() for value in values)
        return [(numerator << shift) // denominator for numerator, denominator in ratios]


def ratio(numerator: int, denominator: int) -> float | None:
    """Divide with one rounding. None where undefined or too large for a float."""
    try:
        return numerator / denominator
    except (OverflowError, ZeroDivisionError):
        return None


def rounded(value: "Fraction") -> float | None:
    return ratio(value.numerator, value.denominator)


def root(numerator: int, denominator: int) -> float | None:
    """The square root of a ratio, also where the ratio itself would not fit a float."""
    if not denominator:
        return None
    if (quotient := ratio(numerator, denominator) or 0) >= SMALLEST_NORMAL:
        return sqrt(quotient)
    half = (numerator.bit_length() - denominator.bit_length()) // 2
    near_one = (numerator << max(0, -2 * half)) / (denominator << max(0, 2 * half))
    try:
        return ldexp(sqrt(near_one), half)
    except OverflowError:
        return None


def polynomial(coefficients: Sequence[float], x: float) -> float:
    """Its value in plain floats. The constant comes first."""
    total = 0.0
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total
