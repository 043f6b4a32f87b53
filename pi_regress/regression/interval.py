"""The slope's 95% interval, from blocks of consecutive rows.

Sensor noise wanders, so neighbouring rows are far from independent and the textbook interval
is far too narrow. Long blocks are nearly independent.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import hypot, isfinite, lcm, sqrt

from pi_regress.regression.exact import ratio, root
from pi_regress.regression.sums import Shifts, Totals

FEWEST_BLOCKS = 3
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
    if len(blocks) < FEWEST_BLOCKS:
        return None
    edges = list(
        zip(*(accumulate(sums, initial=0) for sums in zip(*blocks, strict=True)), strict=True)
    )
    n, sx, sy, sxx, sxy, _ = edges[-1]
    if (steady := steady_ci95(edges, n * sxx - sx * sx, n * sxy - sx * sy, shifts)) is not None:
        return steady
    x_shift, y_shift = shifts

    def slope_without(size: int, x: int, y: int, x_x: int, x_y: int, _: int) -> float | None:
        rest, x, y = n - size, sx - x, sy - y
        return ratio(rest * (sxy - x_y) - x * y << x_shift, rest * (sxx - x_x) - x * x << y_shift)

    return jackknife_ci95([slope_without(*block) for block in blocks])


def steady_ci95(edges: Sequence[Totals], all_xx: int, all_xy: int, shifts: Shifts) -> float | None:
    """A line's half-width from its blocks' means. None unless x rises steadily.

    `edges` begin with the running n, Σx and Σy around each block. `all_xx` is the whole
    line's n·Σx² − (Σx)², and `all_xy` likewise.
    """
    if len(edges) <= FEWEST_BLOCKS:
        return None
    first, last = edges[0], edges[-1]
    n, sx, sy = last[0] - first[0], last[1] - first[1], last[2] - first[2]
    common = lcm(*[after[0] - before[0] for before, after in pairwise(edges)])
    xx = xy = yy = 0
    for before, after in pairwise(edges):
        weight = common // (after[0] - before[0])
        x, y = after[1] - before[1], after[2] - before[2]
        weighted_y = y * weight
        xx += x * x * weight
        xy += x * weighted_y
        yy += y * weighted_y
    xx, xy, yy = n * xx - common * sx * sx, n * xy - common * sx * sy, n * yy - common * sy * sy
    # Where x rises steadily, 97% of its spread lies between the blocks.
    if 10 * xx < 9 * common * all_xx:
        return None
    (x_shift, y_shift), freedom = shifts, len(edges) - 3
    error = root(xx * yy - xy * xy << 2 * x_shift, xx * xx * freedom << 2 * y_shift)
    # A cycle as long as a block tilts the line but not the means, so their disagreement counts.
    gap = ratio(xy * all_xx - all_xy * xx << x_shift, xx * all_xx << y_shift)
    return None if error is None or gap is None else _finite(T_975[freedom] * hypot(error, gap))


def jackknife_ci95(estimates: Sequence[float | None]) -> float | None:
    """The half-width for any quantity, from its estimates with each block left out in turn."""
    known = [estimate for estimate in estimates if estimate is not None and isfinite(estimate)]
    count = len(known)
    if count < max(FEWEST_BLOCKS, len(estimates)):
        return None
    offsets = [estimate - known[0] for estimate in known]
    mean = sum(offsets) / count
    spread = hypot(*(offset - mean for offset in offsets))
    return _finite(T_975[count - 1] * sqrt((count - 1) / count) * spread)


def _finite(value: float) -> float | None:
    return value if isfinite(value) else None
