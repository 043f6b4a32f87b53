"""Going down from summaries to the rows behind them."""

import gzip
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache, lru_cache
from io import BufferedIOBase
from pathlib import Path

from pi_regress.history.store import Address, Outdated, checked
from pi_regress.history.summary import Summary
from pi_regress.history.tree import Node, Tree
from pi_regress.storage import files
from pi_regress.storage.rows import Stretch
from pi_regress.storage.sample_file import SampleFile
from pi_regress.times import Millis

Rows = tuple[Sequence[Millis], Sequence[float]]


class Reader:
    """Reads for one query. It keeps its place in a packed file, where going back is slow."""

    def __init__(self) -> None:
        self._open = ExitStack()
        self._log: BufferedIOBase | None = None
        self._opened: tuple[Tree, int] | None = None
        self._file = cache(lambda tree: SampleFile.open(Path(tree.path)))
        self._members = lru_cache(8)(lambda tree: tree.store.get(tree.root.members))
        self._stretches = lru_cache(2)(self._read_stretches)
        self._rows = lru_cache(256)(self._read_rows)
        self.tree: Tree | None = None
        """The last one that was read from, and so the one to blame for `Outdated`."""

    def close(self) -> None:
        self._open.close()
        self._stretches.cache_clear()
        self._rows.cache_clear()

    def descend(self, nodes: Iterable[Node], is_too_big: Callable[[Node], bool]) -> Iterator[Node]:
        """In the record's order, with children in place of each node that is too big."""
        for node in nodes:
            if node.rows or not is_too_big(node):
                yield node
            else:
                yield from self.descend(self.children(node), is_too_big)

    def children(self, node: Node) -> list[Node]:
        self.tree = node.tree
        return node.children()

    def within(self, nodes: Iterable[Node], start: float, end: float) -> Iterator[Node]:
        """Nodes that hold just the rows of that range."""

        def straddles(node: Node) -> bool:
            first, last = node.summary[:2]
            return first < start <= last or first <= end < last

        for node in self.descend(nodes, straddles):
            if straddles(node):
                times, _ = self.rows(node)
                if (low := bisect_left(times, start)) < (high := bisect_right(times, end)):
                    yield self.part(node, low, high)
            elif start <= node.summary.first and node.summary.last <= end:
                yield node

    def rows(self, leaf: Node) -> Rows:
        index, start, stop = leaf.rows
        times, values = self._rows(leaf.tree, tuple(leaf.address), index)
        return times[start:stop], values[start:stop]

    def part(self, leaf: Node, start: int, stop: int) -> Node:
        """Some of a leaf's rows."""
        (times, values), (index, base, _) = self.rows(leaf), leaf.rows
        summary = Summary.of(times[start:stop], values[start:stop], *leaf.summary[4:6])
        return Node(summary, leaf.tree, leaf.address, (index, base + start, base + stop))

    def _read_rows(self, tree: Tree, piece: Address, index: int) -> Rows:
        stretch = self._stretches(tree, piece)[index]
        assert stretch
        (uptimes, values), offset = tree.readings(stretch), stretch.first.clock.offset
        return [uptime + offset for uptime in uptimes], values

    def _read_stretches(self, tree: Tree, piece: Address) -> list[Stretch | None]:
        self.tree = tree
        try:
            data = checked(self._read(tree, *piece[:2]), piece)
        except files.READ_ERRORS:
            raise Outdated from None
        if not (file := self._file(tree)):
            raise Outdated
        return file.parse(data, is_top=not piece[0])

    def _read(self, tree: Tree, offset: int, size: int) -> bytes:
        members = self._members(tree) if tree.root.members else [[0, 0]]
        base, packed = members[bisect_left(members, [offset + 1]) - 1]
        if not self._log or self._opened != (tree, base):
            self._open.close()
            if packed:
                raw = self._open.enter_context(files.compressed(Path(tree.path)).open("rb"))
                raw.seek(packed)
                self._log = gzip.GzipFile(fileobj=raw)
            else:
                self._log = self._open.enter_context(files.open_log(Path(tree.path)))
        elif packed and offset - base < self._log.tell():  # gzip would go back to the file's top
            self._opened = None
            return self._read(tree, offset, size)
        self._opened = tree, base
        self._log.seek(offset - base)
        return self._log.read(size)
