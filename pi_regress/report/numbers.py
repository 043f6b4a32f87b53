"""Numbers in few cells. They lose digits or turn to exponents, but are never cut."""

from math import floor, isfinite

UNDEFINED = "--"


def number(value: float | None, digits: int, width: int = 12) -> str:
    """With up to `digits` significant digits, and every whole digit that fits.

    >>> [number(v, 3, 6) for v in (0.4213, 12345.6, 1234567, -1.234e-9, 20.0, None)]
    ['0.421', '12346', '1.23e6', '-1e-9', '20', '--']
    """
    if value is None or not isfinite(value):
        return UNDEFINED
    for kept in range(digits, 0, -1):
        mantissa, _, power = f"{value:.{kept - 1}e}".partition("e")
        exponent = int(power)
        decimals = 0 if value == int(value) else max(0, kept - 1 - exponent)
        if -5 < exponent < 10 and len(plain := f"{value + 0.0:.{decimals}f}") <= width:
            return plain
        # A whole digit more beats an exponent: 0.42, not 4.2e-1.
        if not -3 < exponent < 3 and len(short := f"{mantissa}e{exponent}") <= width:
            return short
    return UNDEFINED


def r_squared(r2: float | None, decimals: int) -> str:
    """Rounded down, so that only a perfect fit shows as 1."""
    return (
        UNDEFINED
        if r2 is None
        else f"{floor(r2 * 10**decimals + 1e-9) / 10**decimals:.{decimals}f}"
    )
