"""Playing stored samples through an engine: a replay, or the restore after a restart."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence

from pi_regress.engine.messages import Event, Report, Reset
from pi_regress.engine.player import Player
from pi_regress.storage.rows import Label, Position, Stored
from pi_regress.times import Millis

END = Position(2**62, 0)


class Merge:
    """Several sensors' samples, in batches that each cover one stretch of one boot."""

    def __init__(self, streams: Iterable[Iterator[Stored]]) -> None:
        self._heads = {stream: head for stream in streams if (head := next(stream, None))}

    def take(self, limit: Position = END) -> list[Stored]:
        """The next batch, none of it after `limit`. Empty when there is no more."""
        ends = (Position(head.boot, head.samples.times[-1]) for head in self._heads.values())
        stop, batch = min((limit, *ends)), []
        for stream, head in list(self._heads.items()):
            count = bisect_right(head.samples.times, stop.uptime) if head.boot == stop.boot else 0
            if count == len(head.samples.times):
                batch.append(head)
                if following := next(stream, None):
                    self._heads[stream] = following
                else:
                    del self._heads[stream]
            elif count:
                batch.append(head.rows(0, count))
                self._heads[stream] = head.rows(count, None)
        return batch


class Rerun:
    def __init__(
        self,
        player: Player,
        streams: Iterable[Iterator[Stored]],
        resets: Iterable[tuple[int, Reset]],
        anchor: Callable[[int], Millis | None],
    ) -> None:
        """`resets` come with their boot, and `anchor` tells when a boot began."""
        self._player, self._anchor = player, anchor
        self._merge = Merge(streams)
        self._resets = deque(sorted(resets))
        self._batch: Sequence[Stored] = ()
        self._label = Label(0, is_trusted=False)
        self.boot: int | None = None
        self.rows = 0
        self.joined: bool | None = None
        """Whether the gap before the boot in hand is known. None if there was no boot before."""

    def play(self, limit: Position = END) -> Iterator[Report | Event | None]:
        """Play the stored rows up to `limit`. None marks a good moment to pause."""
        while batch := self._merge.take(limit):
            self._batch = batch
            self.rows += sum(len(stored.samples.times) for stored in batch)
            first = min(stored.samples.times[0] for stored in batch)
            last = max(stored.samples.times[-1] for stored in batch)
            yield from self._play_batch(batch, Position(batch[0].boot, first), last)
            yield None

    def arrive_at(self, position: Position) -> list[Report | Event]:
        """Pass the time after the last row. Nothing was sampling then, so no alarm is judged."""
        checked, self._player.checks_alarms = self._player.checks_alarms, False
        happened = list(self._play_batch([], position, position.uptime))
        self._player.checks_alarms = checked
        return happened

    def label(self, uptime: Millis) -> Label:
        """The wall clock as it stood at a moment of the batch in hand."""
        if self._batch:
            stored = self._batch[0]
            self._label = stored.label(max(0, bisect_right(stored.samples.times, uptime) - 1))
        return self._label

    def _play_batch(
        self, batch: Sequence[Stored], first: Position, last: Millis
    ) -> Iterator[Report | Event]:
        resets: list[Reset] = []
        while self._resets and (self._resets[0][0], self._resets[0][1].time) <= (first.boot, last):
            boot, reset = self._resets.popleft()
            if boot == first.boot:
                resets.append(reset)
            else:
                self._enter(Position(boot, reset.time))
                self._player.engine.reset(reset.fit, reset.time)
        self._enter(min(first, Position(first.boot, resets[0].time)) if resets else first)
        return self._player.play([stored.samples for stored in batch], resets, last)

    def _enter(self, position: Position) -> None:
        if position.boot != self.boot:
            joined = self._player.boot(self._anchor(position.boot), position.uptime)
            self.joined = None if self.boot is None else joined
            self.boot = position.boot
