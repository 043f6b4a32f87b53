"""A window as a list of segments that share one slope, each with an intercept of its own."""

from collections.abc import Sequence
from itertools import pairwise
from math import inf
from typing import Any

from pi_regress.regression.blocks import block_edges
from pi_regress.regression.sums import Sums
from pi_regress.regression.window import Window

Block = dict[int, Sums]
"""The sums of some consecutive rows, by the number of the segment that they lie in."""


class SegmentedWindow:
    """A window whose key is time, and the breaks between its segments."""

    def __init__(self, rows: Window) -> None:
        self.rows = rows
        self._breaks: list[tuple[float, float]] = []

    def begin_segment(self, time: float, left_out_from: float = inf) -> None:
        """Begin a segment with the next row, which comes at `time` or later.

        A window that keeps its rows can also leave out the latest, from `left_out_from` on.
        """
        began = min(time, left_out_from)
        if not len(self.rows) or (self._breaks and time <= self._breaks[-1][1]):
            return
        if self.rows.is_bounded:
            while self._breaks and began <= self._breaks[-1][1]:  # one slow jump is one break
                began = min(began, self._breaks.pop()[0])
            oldest = self.rows.oldest(0)
            self._breaks = [*(each for each in self._breaks if each[1] > oldest), (began, time)]
        else:
            self.rows.mark_end()

    @property
    def last_break(self) -> float:
        """When the latest segment of a sliding window began."""
        return self._breaks[-1][1] if self._breaks else -inf

    @property
    def is_unbroken(self) -> bool:
        """Whether every row is in the one segment."""
        rows = self.rows
        has_break = self._breaks and len(rows) and self.last_break > rows.oldest(0)
        return not (has_break or rows.lasting_marks)

    def segments(self) -> list[range]:
        """The positions of each segment's rows. None is empty."""
        rows = self.rows
        whole = rows.positions()
        if not (self._breaks or rows.lasting_marks):
            return [whole] if whole else []
        gaps = [(rows.position_of(a), rows.position_of(b)) for a, b in self._breaks]
        gaps += [(position, position) for position in rows.lasting_marks]
        found, start = [], whole.start
        for stop, resumes in sorted([*gaps, (whole.stop, whole.stop)]):
            if stop > start:
                found.append(range(start, stop))
            start = max(start, resumes)
        return found

    def blocks(self, segments: Sequence[range], *, as_one: bool = False) -> list[Block]:
        """Up to six blocks. Their edges depend only on the rows that are in the window now."""
        start, stop = segments[0].start, segments[-1].stop
        on_marks = not self.rows.is_bounded
        edges = [start, stop] if as_one else block_edges(start, stop, on_marks=on_marks)
        if len(segments) == 1:
            return [{0: sums} for sums in self.rows.sums_between(edges)]
        cuts = sorted({*edges, *(end for each in segments for end in (each.start, each.stop))})
        pieces = dict(zip(cuts, self.rows.sums_between(cuts), strict=False))
        blocks = (
            {
                number: pieces[max(low, segment.start)]
                for number, segment in enumerate(segments)
                if segment.start < high and low < segment.stop
            }
            for low, high in pairwise(edges)
        )
        return list(filter(None, blocks))

    def save(self) -> dict[str, Any]:
        """All but the rows of a bounded window, which the caller must add again."""
        return {"breaks": self._breaks} if self.rows.is_bounded else self.rows.save()

    def load(self, saved: dict[str, Any]) -> None:
        if self.rows.is_bounded:
            self._breaks = [(began, resumes) for began, resumes in saved["breaks"]]
        else:
            self.rows.load(saved)


def by_segment(blocks: Sequence[Block]) -> dict[int, Sums]:
    """The sums of each whole segment, the latest last."""
    parts: dict[int, list[Sums]] = {}
    for block in blocks:
        for number, sums in block.items():
            parts.setdefault(number, []).append(sums)
    return {number: Sums.total(each) for number, each in parts.items()}


def without_each(blocks: Sequence[Block]) -> list[list[Sums]]:
    """For each block, the sums of the segments with that block left out."""
    whole = by_segment(blocks)
    rests = (
        [sums - block[number] if number in block else sums for number, sums in whole.items()]
        for block in blocks
    )
    return [[sums for sums in rest if sums.n] for rest in rests]
