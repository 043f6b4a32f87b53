"""One channel's stored readings: the fit and the plot of any range, and its rows."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cache, partial
from itertools import groupby
from threading import Lock
from typing import NamedTuple

from pi_regress.config.values import Channel, Config
from pi_regress.errors import PiRegressError
from pi_regress.history.cuts import Bucket as Bucket
from pi_regress.history.cuts import blocks_of, buckets_of
from pi_regress.history.paths import day_of, sample_files, signature_of, summary_path
from pi_regress.history.reader import Reader
from pi_regress.history.store import Outdated
from pi_regress.history.summary import Summary
from pi_regress.history.tree import Node, Tree
from pi_regress.regression.interval import line_ci95
from pi_regress.regression.line import LineFit
from pi_regress.storage.history import History
from pi_regress.storage.rows import BEGINNING, Position
from pi_regress.times import Millis, day_at


class Overview(NamedTuple):
    """The line through a range's valid, calibrated readings, and their plot."""

    n: int
    slope: float | None
    """Per millisecond, as is `ci95`."""
    intercept: float | None
    """The fitted value at the last row."""
    r2: float | None
    ci95: float | None
    low: float | None
    high: float | None
    buckets: list[Bucket]
    """In the order of their times."""


class _Known(NamedTuple):
    """A sample file's tree, and the state of the two files that it was made from."""

    signatures: object
    tree: Tree
    top: Node | None


class ChannelHistory:
    """The stored readings of one channel. Threads may share it, and it sees new rows.

    Ranges are in Unix milliseconds, include both ends, and may be infinite.
    """

    def __init__(self, config: Config, channel: Channel) -> None:
        self._config, self._channel = config, channel
        self._known: dict[tuple[str, Position], _Known] = {}
        self._lock = Lock()
        self.on_progress: Callable[[str], None] = lambda day: None
        """Called with the day of each file whose summaries are loaded or made."""

    def overview(self, start: float, end: float, most: int = 500) -> Overview:
        """With at most that many buckets."""
        rebuilt: list[str] = []
        while True:
            with closing(Reader()) as reader:
                try:
                    nodes = list(reader.within(self._tops(start, end, rebuilt[-1:]), start, end))
                    return self._overview(reader, nodes, max(1, most))
                except Outdated:
                    _blame(reader, rebuilt)

    def rows(
        self, start: float, end: float
    ) -> Iterator[tuple[Sequence[Millis], Sequence[float], bool]]:
        """Batches of Unix times and values in the record's order, and if the clock was trusted."""
        rebuilt: list[str] = []
        given: dict[str, int] = {}  # by file, to go on from there after a rebuild
        while True:
            with closing(Reader()) as reader:
                try:
                    nodes = reader.within(self._tops(start, end, rebuilt[-1:]), start, end)
                    leaves = reader.descend(nodes, lambda _: True)
                    for path, of_file in groupby(leaves, lambda leaf: leaf.tree.path):
                        count = 0
                        for leaf in of_file:
                            count += leaf.summary.sums.n
                            if (new := count - given.get(path, 0)) > 0:
                                times, values = reader.rows(leaf)
                                given[path] = count
                                yield times[-new:], values[-new:], leaf.summary.is_trusted
                    return
                except Outdated:
                    _blame(reader, rebuilt)

    def _overview(self, reader: Reader, nodes: Sequence[Node], most: int) -> Overview:
        if not nodes:
            return Overview(0, None, None, None, None, None, None, [])
        whole = Summary.merged([node.summary for node in nodes])
        every = self._config.sensors[self._channel.sensor].every
        buckets = list(buckets_of(reader, nodes, whole, most, every))
        sums, last = whole.sums, nodes[-1]
        while not last.rows:
            last = reader.children(last)[-1]
        fit = LineFit.of(sums)
        blocks = [block.rescaled(sums.shifts) for block in blocks_of(reader, nodes, sums.n)]
        ci95 = None if fit.slope is None else line_ci95(blocks, sums.shifts)
        line = fit.slope, fit.predict(last.summary.last), fit.r2, ci95
        return Overview(sums.n, *line, whole.low, whole.high, buckets)

    def _tops(self, start: float, end: float, outdated: Sequence[str]) -> list[Node]:
        """The top node of each sample file of those days, in the record's order."""
        config, channel = self._config, self._channel
        catalogue = cache(partial(History(config).files_of, channel.sensor))
        with self._lock:
            paths = sample_files(config, channel.sensor)
            first, last = day_at(start), day_at(end)
            wanted = [path for path in reversed(paths) if first <= day_of(path) <= last]
            known = self._known = {key: k for key, k in self._known.items() if key[0] in paths}

            def current(path: str, after: Position = BEGINNING) -> _Known:
                stored, signature = summary_path(config, channel, path), signature_of(paths[path])
                found = known.get((path, after))
                if not found or path in outdated or found[0] != (signature, signature_of(stored)):
                    self.on_progress(day_of(path))
                    tree = Tree(config, channel, path)
                    if path in outdated or after != BEGINNING:
                        tree.clear(after)
                    deque(tree.update(signature, catalogue), maxlen=0)
                    top = tree.node(tree.root.top) if tree.root.top else None
                    found = _Known((signature, signature_of(stored)), tree, top)
                known[path, after] = found
                return found

            tops, reached = [], BEGINNING
            found = map(current, wanted)
            for _, tree, top in sorted(found, key=lambda each: tuple(each.tree.root.begins)):
                if top and tuple(tree.root.begins) <= reached != BEGINNING:  # rows that repeat
                    top = current(tree.path, reached).top
                reached = max(reached, Position(*tree.root.reached))
                tops += [top] if top else []
            return tops


def _blame(reader: Reader, rebuilt: list[str]) -> None:
    """Name the file whose summaries are to be made again."""
    assert reader.tree
    if rebuilt.count(path := reader.tree.path) > 2:
        raise PiRegressError(f"{path} reads differently each time; is the card failing?")
    rebuilt.append(path)
