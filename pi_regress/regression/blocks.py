"""Cutting a window into consecutive blocks without looking at its rows.

A *mark* is the cumulative totals at a position that is a multiple of the stride. Any block
between two marks is their difference.
"""

from collections.abc import Mapping
from itertools import pairwise
from operator import sub

from pi_regress.regression.sums import Totals

BLOCKS = 6
FEWEST_MARKS = 24


def stride_for(n: int) -> int:
    """The power of two that puts 24 to 48 marks in a window of `n` rows."""
    return 1 << max(0, (n // FEWEST_MARKS).bit_length() - 1)


def cut(removed: Totals, added: Totals, marks: Mapping[int, Totals]) -> list[Totals]:
    """The totals of up to six near-equal blocks of the rows added and not removed."""
    start, n = removed[0], added[0] - removed[0]
    count, stride = min(BLOCKS, n), stride_for(n)
    ideal = (start + n * edge // count for edge in range(1, count))
    inner = [marks[(position + stride // 2) // stride * stride] for position in ideal]
    return [tuple(map(sub, after, before)) for before, after in pairwise([removed, *inner, added])]
