"""The slope's 95% interval, from blocks of consecutive rows.

Sensor noise wanders, so neighbouring rows are far from independent and the textbook interval
is far too narrow. Long blocks are nearly independent.
"""

from collections.abc import Sequence
from math import hypot, isfinite, lcm, sqrt

from pi_regress.regression.exact import ratio, root
from pi_regress.regression.sums import Shifts, Totals

T_975 = {
    1: 12.706204736174694,
    2: 4.302652729749462,
    3: 3.1824463052837078,
    4: 2.7764451051977934,
    5: 2.5705818356363146,
}
"""Student's t at 97.5%, by degrees of freedom."""


def line_ci95(blocks: Sequence[Totals], shifts: Shifts) -> float | None:
    """The interval's half-width for a straight line."""
    if len(blocks) < 3:
        return None
    n, sx, sy, sxx, sxy, _ = map(sum, zip(*blocks, strict=True))
    common = lcm(*(block[0] for block in blocks))
    xx = xy = yy = 0
    for size, x, y, _, _, _ in blocks:
        weight = common // size
        xx += x * x * weight
        xy += x * y * weight
        yy += y * y * weight
    xx, xy, yy = n * xx - common * sx * sx, n * xy - common * sx * sy, n * yy - common * sy * sy
    x_shift, y_shift = shifts

    # Where x rises steadily, 97% of its spread lies between the blocks: regress their means.
    all_xx, all_xy = n * sxx - sx * sx, n * sxy - sx * sy
    if 10 * xx >= 9 * common * all_xx:
        freedom = len(blocks) - 2
        error = root(xx * yy - xy * xy << 2 * x_shift, xx * xx * freedom << 2 * y_shift)
        # A cycle as long as a block tilts the line but not the means, so their disagreement counts.
        gap = ratio(xy * all_xx - all_xy * xx << x_shift, xx * all_xx << y_shift)
        return None if error is None or gap is None else _finite(T_975[freedom] * hypot(error, gap))

    def slope_without(size: int, x: int, y: int, x_x: int, x_y: int, _: int) -> float | None:
        rest, x, y = n - size, sx - x, sy - y
        return ratio(rest * (sxy - x_y) - x * y << x_shift, rest * (sxx - x_x) - x * x << y_shift)

    return jackknife_ci95([slope_without(*block) for block in blocks])


def jackknife_ci95(estimates: Sequence[float | None]) -> float | None:
    """The half-width for any quantity, from its estimates with each block left out in turn."""
    known = [estimate for estimate in estimates if estimate is not None and isfinite(estimate)]
    count = len(known)
    if count < max(3, len(estimates)):
        return None
    offsets = [estimate - known[0] for estimate in known]
    mean = sum(offsets) / count
    spread = hypot(*(offset - mean for offset in offsets))
    return _finite(T_975[count - 1] * sqrt((count - 1) / count) * spread)


def _finite(value: float) -> float | None:
    return value if isfinite(value) else None
