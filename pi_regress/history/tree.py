"""One channel's summaries of one sample file.

A *leaf* summarises the readings in a *piece* of the file, up to any gap or change of the clock.
Each node above it summarises four nodes, and the top one the whole file.
"""

from __future__ import annotations

import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pi_regress.config.values import Channel, Config
from pi_regress.engine.readings import Readings
from pi_regress.history.paths import summary_path
from pi_regress.history.store import Address, Outdated, Store
from pi_regress.history.summary import Summary, between_gaps
from pi_regress.storage import damage, files
from pi_regress.storage.history import channels_of
from pi_regress.storage.rows import BEGINNING, Position, Stretch
from pi_regress.storage.sample_file import SampleFile
from pi_regress.times import Millis

PIECE_BYTES = 12_000
BRANCHES = 4
TAIL_BYTES = 500_000  # of a growing file: less is quick to read, and not worth a write to the card
Catalogue = Callable[[], Sequence[SampleFile]]


class Node(NamedTuple):
    """A summary, and where to find what it summarises."""

    summary: Summary
    tree: Tree
    address: Address
    """Of the block with its children, or of a leaf's piece."""
    rows: Sequence[int] = ()
    """For a leaf: which stretch of the piece, and the start and stop in its valid readings."""

    def children(self) -> list[Node]:
        return [self.tree.node(fields) for fields in self.tree.store.get(self.address)]

    def to_json(self) -> list[Any]:
        return [self.summary.to_json(), self.address, self.rows]


class Root(NamedTuple):
    """How much of the sample file a tree covers, and all that it needs to go on from there."""

    signature: Sequence[int] = ()
    """The sample file's, when it was last found to hold just what is summarised."""
    length: int = 0
    crc: int = 0
    """Of that many bytes, unpacked."""
    last_piece: int = 0
    begins: Sequence[int] = BEGINNING
    reached: Sequence[int] = BEGINNING
    is_damaged: bool = False
    column: int | None = None
    members: Address = ()
    """Of the block with the result of `files.members`."""
    top: list[Any] | None = None
    levels: Sequence[int] = ()
    """Of the top node's children. A leaf's is 0."""


class Tree:
    """The summaries as they are stored. Once `update` has run, it no longer changes."""

    def __init__(self, config: Config, channel: Channel, path: str) -> None:
        self.path, self._channel, self._sensor = path, channel, config.sensors[channel.sensor]
        self.store = Store(summary_path(config, channel, path))
        self.root = Root(*self.store.load_root() or ())
        self.is_refused = False
        """The folder did not take it."""

    def node(self, fields: list[Any]) -> Node:
        return Node(Summary.from_json(fields[0]), self, fields[1], fields[2])

    def clear(self, after: Position = BEGINNING) -> None:
        """Begin again. A tree of only the rows `after` some position is never saved."""
        self.store.clear()
        self.root = Root(reached=after)

    def readings(self, stretch: Stretch) -> tuple[Sequence[Millis], Sequence[float]]:
        """The uptimes and calibrated values of the valid ones."""
        readings = Readings(self._channel, self._sensor.every)
        if self.root.column is not None:
            readings.update(stretch.times, stretch.columns[self.root.column])
        return readings.times, readings.values

    def update(
        self, signature: Sequence[int], catalogue: Catalogue, *, check: bool = True
    ) -> Iterator[None]:
        """Catch up with the sample file, in short steps.

        Without `check`, the part that is summarised already is left for a reader to compare.
        """
        if tuple(self.root.signature) != signature:
            path = Path(self.path)
            try:
                if check and self.root.length:
                    yield from self._check(path)
                if file := SampleFile.open(path):
                    yield from self._extend(file, signature if check else (), catalogue)
                else:
                    self.clear()
            except Outdated:
                self.clear()
                yield from self.update(signature, catalogue)
            except files.READ_ERRORS as error:
                files.report_unreadable(path, error)
                self.clear()
        if self.root.is_damaged:
            damage.report(Path(self.path))

    def _check(self, path: Path) -> Iterator[None]:
        crc, left = 0, self.root.length
        with files.open_log(path) as log:
            while data := log.read(min(left, files.CHUNK_BYTES)):
                crc, left = zlib.crc32(data, crc), left - len(data)
                yield
        if left or crc != self.root.crc:
            raise Outdated

    def _extend(
        self, file: SampleFile, signature: Sequence[int], catalogue: Catalogue
    ) -> Iterator[None]:
        before, names = self.root, list(file.channels)
        if names != list(self._sensor.channels):
            others = [each for each in catalogue() if each.path != file.path]
            names = channels_of(file, others, self._sensor)
        column = names.index(self._channel.name) if self._channel.name in names else None
        if before.length and column != before.column:
            raise Outdated
        self.root = before._replace(signature=signature, begins=file.first.position, column=column)
        nodes = self.node(before.top).children() if before.top else []
        levels, reached = list(before.levels), Position(*before.reached)
        for stretch, (address, index) in damage.believable(self._stretches(file), self._damaged):
            if stretch.last.position > reached:  # rows that repeat are counted once
                for leaf in self._leaves(stretch, address, index, reached):
                    nodes.append(leaf)
                    levels.append(0)
                    while levels[-BRANCHES:] == levels[-1:] * BRANCHES:
                        nodes[-BRANCHES:] = [self._parent(nodes[-BRANCHES:])]
                        levels[-BRANCHES:] = [levels[-1] + 1]
                reached = stretch.last.position
            yield
        members: dict[int, int] = {}
        for unpacked, packed in files.members(file.path):
            members[unpacked] = packed
            yield
        self.root = self.root._replace(
            reached=reached,
            members=self.store.add(list(members.items())) if members else (),
            top=self._parent(nodes).to_json() if nodes else None,
            levels=levels,
        )
        if not before.length:
            is_worth_saving = before.reached == BEGINNING
        else:
            is_worth_saving = bool(members) or not 0 < self.root.length - before.length < TAIL_BYTES
        self.is_refused = is_worth_saving and not self.store.save(self.root)

    def _stretches(self, file: SampleFile) -> Iterator[tuple[Stretch, tuple[Address, int]]]:
        """The last piece is read again, as its rows are witnesses to the first new ones."""
        with files.open_log(file.path) as log:
            offset = log.seek(self.root.last_piece)
            while data := log.read(PIECE_BYTES) + log.readline(files.CHUNK_BYTES):
                new, address = (
                    data[self.root.length - offset :],
                    (offset, len(data), zlib.crc32(data)),
                )
                length, crc = self.root.length + len(new), zlib.crc32(new, self.root.crc)
                self.root = self.root._replace(length=length, crc=crc, last_piece=offset)
                for index, stretch in enumerate(file.parse(data, is_top=not offset)):
                    if stretch:
                        yield stretch, (address, index)
                    else:
                        self._damaged()
                offset += len(data)
                if len(data) < PIECE_BYTES:  # the end, maybe of a row that is being written
                    break

    def _leaves(
        self, stretch: Stretch, piece: Address, index: int, after: Position
    ) -> Iterator[Node]:
        uptimes, values = self.readings(stretch)
        known = bisect_right(uptimes, after.uptime) if stretch.first.position <= after else 0
        offset, is_trusted = stretch.first.clock
        times, values = [uptime + offset for uptime in uptimes[known:]], values[known:]
        for start, stop, interval in between_gaps(times):
            summary = Summary.of(times[start:stop], values[start:stop], is_trusted, interval)
            yield Node(summary, self, piece, (index, known + start, known + stop))

    def _parent(self, nodes: Sequence[Node]) -> Node:
        address = self.store.add([node.to_json() for node in nodes])
        return Node(Summary.merged([node.summary for node in nodes]), self, address)

    def _damaged(self, _: object = None) -> None:
        self.root = self.root._replace(is_damaged=True)
