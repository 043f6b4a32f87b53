"""Cutting a window into consecutive blocks without going through its rows.

A *mark* is the cumulative totals at a position that is a multiple of the stride. Any block
between two marks is their difference.
"""

BLOCKS = 6
FEWEST_MARKS = 24


def stride_for(n: int) -> int:
    """The power of two that puts 24 to 48 marks in a window of `n` rows."""
    return 1 << max(0, (n // FEWEST_MARKS).bit_length() - 1)


def block_edges(start: int, stop: int, *, on_marks: bool = False) -> list[int]:
    """The positions around up to six near-equal blocks.

    >>> block_edges(0, 100), block_edges(0, 100, on_marks=True)
    ([0, 16, 33, 50, 66, 83, 100], [0, 16, 32, 52, 68, 84, 100])
    """
    n = stop - start
    count = min(BLOCKS, n)
    inner = [start + n * edge // count for edge in range(1, count)]
    if on_marks:
        stride = stride_for(n)
        inner = [(position + stride // 2) // stride * stride for position in inner]
    return [start, *inner, stop]
