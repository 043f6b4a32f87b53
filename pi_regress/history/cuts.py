"""Cutting a range up: by time for its plot, and by row count for its interval."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pi_regress.engine.readings import patience_for
from pi_regress.history.reader import Reader
from pi_regress.history.summary import Summary
from pi_regress.history.tree import Node
from pi_regress.regression.blocks import block_edges
from pi_regress.regression.sums import Sums
from pi_regress.times import Millis

ROWS_A_BUCKET = 30  # up to this many, a plot is made from the rows; beyond, leaves are fine enough


class Bucket(NamedTuple):
    """The rows behind one point of a plot."""

    time: Millis
    """Their mean Unix time."""
    low: float
    mean: float
    high: float
    n: int
    is_trusted: bool
    """The clock was trusted for all of them."""
    follows_gap: bool
    """Readings are missing before it, for longer than a bucket is wide."""


def blocks_of(reader: Reader, nodes: Sequence[Node], n: int) -> list[Sums]:
    """The sums of the blocks that the slope's interval comes from."""
    edges, count = block_edges(0, n), 0
    blocks = [Sums.empty(1)] * (len(edges) - 1)

    def straddles(node: Node) -> bool:
        return count + node.summary.sums.n > edges[bisect_right(edges, count)]

    for node in reader.descend(nodes, straddles):
        start, stop = count, count + node.summary.sums.n
        while count < stop:
            block = bisect_right(edges, count) - 1
            edge = min(stop, edges[block + 1])
            is_whole = (count, edge) == (start, stop)
            part = node if is_whole else reader.part(node, count - start, edge - start)
            blocks[block] += part.summary.sums
            count = edge
    return blocks


def buckets_of(
    reader: Reader, nodes: Sequence[Node], whole: Summary, most: int, every: Millis
) -> Iterator[Bucket]:
    """A summary goes whole into the bucket that holds its middle, if it is narrow enough."""
    span, groups = whole.last + 1 - whole.first, defaultdict(list)

    def index(time: Millis) -> int:
        return (time - whole.first) * most // span

    from_rows = whole.sums.n <= ROWS_A_BUCKET * most
    widest = 0 if from_rows else 2 * span // most
    for node in reader.descend(nodes, lambda each: each.summary.last - each.summary.first > widest):
        first, last = node.summary[:2]
        if from_rows and index(first) != index(last):
            (times, values), start = reader.rows(node), 0
            while start < len(times):
                stop = bisect_right(times, bucket := index(times[start]), start, key=index)
                part = times[start:stop], values[start:stop]
                groups[bucket].append(Summary.of(*part, *node.summary[4:6]))
                start = stop
        else:
            groups[index((first + last) // 2)].append(node.summary)
    reached, interval = whole.first, 0
    for _, group in sorted(groups.items()):
        summary = Summary.merged(group)
        (n, x, y, *_), (x_shift, y_shift) = summary.sums.totals, summary.sums.shifts
        patience = patience_for(max(interval, summary.interval) or every)
        follows_gap = summary.first - reached > max(span / most, patience)
        levels = summary.low, y / (n << y_shift), summary.high
        yield Bucket(x // (n << x_shift), *levels, n, summary.is_trusted, follows_gap)
        reached, interval = max(reached, summary.last), summary.interval
