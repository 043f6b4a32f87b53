"""Putting stored samples and commands through an engine, for `replay` and for a restore."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from math import inf

from pi_regress.engine.stepper import Stepper
from pi_regress.inputs import FOR_A_FIT, Gap, Kind
from pi_regress.recovery.record import resets_of
from pi_regress.recovery.timeline import Timeline
from pi_regress.report.report import Event, Report
from pi_regress.storage.commands import StoredCommand
from pi_regress.storage.history import History, Merge, StoredSamples
from pi_regress.storage.rows import END, ClockState, Position, Stamp
from pi_regress.times import DAY, Millis

WAIT_FOR_FIRST_ROW = 10  # intervals


class Replay:
    """Merges the sensors' rows with the commands, and steps an engine through them.

    Of the commands from before `first_boot`, only those count that need no samples.
    """

    def __init__(
        self,
        stepper: Stepper,
        streams: Iterable[Iterator[StoredSamples]],
        commands: Sequence[StoredCommand],
        timeline: Timeline,
        first_boot: int,
    ) -> None:
        self.stepper, self._timeline, self._all_commands = stepper, timeline, commands
        self._merge = Merge(streams)
        self._commands = deque(each for each in commands if each.position.boot >= first_boot)
        self._clocks: list[Stamp] = []
        self.boot: int | None = None
        self.rows = 0
        self.wanted = -inf, inf
        """The wall times between which reports are wanted. Outside, most are not worked out."""
        self.last = END
        """Nothing after this position is wanted."""
        for stamp, command in commands:
            fit = stepper.engine.fit_called(command.subject)
            if fit and command.kind in FOR_A_FIT and stamp.position.boot < first_boot:
                fit.recall(command)
        stepper.engine.advance(-(2**62))  # those events are old news

    def note_deleted_rows(self, history: History, end: Stamp) -> None:
        """Tell each run whose first samples are no longer stored. `end` is the record's."""
        for name, fit in self.stepper.engine.fits.items():
            if fit.config.is_sliding or fit.config.entered or fit.is_loading:
                continue
            first = history.first_row(fit.config.y.sensor) or end
            earlier = [
                r for r in resets_of(name, self._all_commands) if r.position < first.position
            ]
            # Files are deleted a day at a time.
            if earlier and earlier[-1].wall // DAY != first.wall // DAY:
                time = self._time(first.position)
                if time - self._time(earlier[-1].position) > WAIT_FOR_FIRST_ROW * fit.config.every:
                    fit.lacks_rows_before(time)

    def play(self, limit: Position = END) -> Iterator[Report | Event | None]:
        """Go through what is stored up to `limit`. None marks a good moment to pause."""
        commands, limit = self._commands, min(limit, self.last)
        while (first := self._next_row()) and first.position <= limit:
            boot, uptime = first.position
            is_start = bool(commands) and commands[0].stamp is first and _is_start(commands[0])
            if is_start or boot != self.boot:
                self._clocks = [commands.popleft().stamp if is_start else first]
                yield from self.start(first.position)
                continue
            # Nothing happened between a daemon's last row and the next one's start.
            start = next((each.position for each in commands if _is_start(each)), END)
            before_start, boot_ends = Position(start.boot, start.uptime - 1), Position(boot + 1, -1)
            batch = self._merge.take(min(limit, before_start, boot_ends))
            until = max((stored.stretch.times[-1] for stored in batch), default=uptime)
            due = []
            while commands and commands[0].position <= (boot, until) and not _is_start(commands[0]):
                due.append(commands.popleft())
            stamps = [stored.stretch.first for stored in batch] + [each.stamp for each in due]
            self._clocks = sorted(self._clocks[-1:] + stamps)
            self.rows += sum(len(stored.stretch.times) for stored in batch)
            samples = [stored.samples for stored in batch]
            obeyed, is_wanted = [each.command for each in due], self._is_wanted(until)
            yield from self.stepper.update(samples, obeyed, until, reports=is_wanted)
            yield None

    def start(self, position: Position) -> list[Event]:
        """Leap to a moment at which a daemon began."""
        boot = position.boot
        gap = Gap.KNOWN if self.boot is None else self._timeline.gap(self.boot, boot)
        self.boot = boot
        return self.stepper.start(position.uptime, self._timeline.shift(boot), gap)

    def clock_at(self, uptime: Millis) -> ClockState:
        """The wall clock as it stood at the moment of an item that `play` has just given."""
        index = bisect_right(self._clocks, uptime, key=lambda stamp: stamp.position.uptime)
        return self._clocks[max(0, index - 1)].clock

    def _is_wanted(self, until: Millis) -> bool:
        offsets, (start, end) = [stamp.clock.offset for stamp in self._clocks], self.wanted
        return self.stepper.now + min(offsets) <= end and start <= until + max(offsets)

    def _next_row(self) -> Stamp | None:
        row, command = self._merge.next_row(), self._commands[0].stamp if self._commands else None
        return row if row and not (command and command.position <= row.position) else command

    def _time(self, position: Position) -> Millis:
        return position.uptime + self._timeline.shift(position.boot)


def _is_start(stored: StoredCommand) -> bool:
    return stored.command.kind is Kind.START
