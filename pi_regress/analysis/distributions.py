"""Tails of the t and F distributions. scipy would cost more to import than a fit to compute."""

from math import exp, lgamma, log, log1p


def f_tail(f: float, top: int, bottom: int) -> float:
    """The chance of an F this large, with these degrees of freedom."""
    if f <= 0:
        return 1.0
    return _beta(bottom / 2, top / 2, bottom / (bottom + top * f))


def t_tails(t: float, freedom: int) -> float:
    """The two-sided p-value."""
    return f_tail(t * t, 1, freedom)


def t_975(freedom: int) -> float:
    """
    >>> round(t_975(4), 6)
    2.776445
    """
    low, high = 1.9, 13.0
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if t_tails(middle, freedom) > 0.05 else (low, middle)
    return low


def _beta(a: float, b: float, x: float) -> float:
    """The regularised incomplete beta function, by its continued fraction (Lentz's method)."""
    if not 0 < x < 1:
        return float(x >= 1)
    if x > (a + 1) / (a + b + 2):
        return 1 - _beta(b, a, 1 - x)
    fraction, c, d = 1.0, 1.0, 0.0
    for step in range(1, 100_000):
        m = step // 2
        top = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term = top * x / ((a + step - 1) * (a + step))
        c, d = (1 + term / c) or 1e-300, 1 / ((1 + term * d) or 1e-300)
        fraction *= c * d
        if abs(c * d - 1) < 1e-15:
            break
    return exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x)) / a / fraction
