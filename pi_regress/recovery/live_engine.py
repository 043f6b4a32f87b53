"""The daemon's engine: swapping in a restored one, checkpoints, and saying each thing once."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from pi_regress.config.values import Config
from pi_regress.engine.engine import Engine
from pi_regress.engine.stepper import Stepper
from pi_regress.inputs import Command, Gap, Samples
from pi_regress.recovery.checkpoint import LATEST_FILE, SETTLED_FILE, Checkpoint
from pi_regress.recovery.record import Record
from pi_regress.recovery.restore import Restore, Start
from pi_regress.recovery.timeline import PATIENCE, Timeline
from pi_regress.report.report import Event, Report
from pi_regress.storage.history import History
from pi_regress.storage.rows import ClockState, Position, Stamp
from pi_regress.times import DAY, MINUTE, Millis

WAIT_FOR_CLOCK = MINUTE
AT_ONCE = ("alarm", "reset", "label", "point", "undo")
"""The events that even a provisional engine announces."""


class LiveEngine:
    """A provisional engine until the record has been read back, and then the restored one.

    `spawn` runs a restore in the background. `unwritten` gives the rows that wait for the disk.
    """

    def __init__(
        self,
        config: Config,
        record: Record,
        started: Stamp,
        spawn: Callable[[Iterator[None]], object],
        unwritten: Callable[[], Mapping[str, str]],
    ) -> None:
        self._config, self._record, self._spawn, self._unwritten = config, record, spawn, unwritten
        self._start = Start(started, record.alarm_states())
        self._settled = next((each for each in record.checkpoints if each.is_anchored), None)
        self._timeline: Timeline | None = None
        self._doubtful: list[Event] = []
        self._results: dict[str, tuple[int, str | None]] = {}
        self._restarts: set[tuple[Millis, str]] = set()
        self.stepper = Stepper(Engine(config, provisional=True), config.log.every)
        self.stepper.engine.load_alarms(self._start.alarms)
        self.stepper.begin_alarms()
        self.stepper.start(started.position.uptime, 0)
        self._restore: Restore | None = self._begin_restore()
        self._had_clock = started.clock.is_trusted

    @property
    def now(self) -> Millis:
        """Everything up to this uptime has been taken in."""
        return self.stepper.now

    @property
    def is_restoring(self) -> bool:
        return self._restore is not None

    def update(
        self,
        batch: Sequence[Samples],
        commands: Sequence[Command],
        until: Millis,
        clock: ClockState,
    ) -> list[Report | Event]:
        """Call it once `batch` and `commands` have been given to the record."""
        items: list[Report | Event] = []
        if self._restore and self._restore.is_done:
            items += self._take_over(self._restore)
        if self._restore:
            self._restore.follow(batch, commands, until)
        is_provisional = self.stepper.engine.is_provisional
        for item in self.stepper.update(batch, commands, until):
            if isinstance(item, Report) or item.name in AT_ONCE:
                items.append(item)
            elif not is_provisional:
                items += self._unannounced([item])
        if self._doubtful and not self._restore and until > self._doubtful[0].time + WAIT_FOR_CLOCK:
            items += self._unannounced(self._doubtful)
            self._doubtful = []
        if clock.is_trusted and not self._had_clock and self._timeline and not self._restore:
            # The clock may tell how long the Pi was off, which changes what the fits hold.
            self._had_clock = True
            may_join = self._awaits_clock() or (self._record.boot > 1 and self.now < DAY)
            if may_join and not self._timeline.is_anchored(self._record.boot):
                self._restore = self._begin_restore()
        return items

    def checkpoint(self, clock: ClockState) -> tuple[dict[str, bytes], Position] | None:
        """The files to write, and the position before which they stand in for the rows."""
        if self._restore or not self._timeline:
            return None
        boot, shift, engine = self._record.boot, self.stepper.shift, self.stepper.engine
        is_anchored = self._had_clock or self._timeline.is_anchored(boot)
        latest = Checkpoint(self._record.stamp(self.now, clock), shift, is_anchored, engine.save())
        settled = self._settled
        if is_anchored or not (settled and self._awaits_clock()):
            self._settled = settled = latest
        data = latest.encode()
        files = {SETTLED_FILE: data if settled is latest else settled.encode(), LATEST_FILE: data}
        return files, settled.stamp.position

    def _awaits_clock(self) -> bool:
        """Whether the settled checkpoint is one that a clock could still join this boot to."""
        settled, now = self._settled, self.now + self.stepper.shift
        return bool(settled and settled.is_anchored and now - settled.time < PATIENCE)

    def _begin_restore(self) -> Restore:
        record, history = self._record, History(self._config, self._unwritten())
        restore = Restore(
            self._config, history, record.commands, record.checkpoints, self._start, self.now
        )
        self._spawn(restore.task())
        return restore

    def _take_over(self, restore: Restore) -> Iterator[Event]:
        restore.catch_up()
        announced = self.stepper.engine.alarm_states
        self._restore, self._timeline, self.stepper = None, restore.timeline, restore.stepper
        self.stepper.begin_reports(self._config.log.every)
        if not self._record.is_empty:
            now = max(self.now, self._start.stamp.position.uptime)
            yield Event(now, "restore", {"samples": restore.rows, "note": self._note()})
        events = [event for event in restore.events if event.name not in AT_ONCE]
        self._doubtful = []
        if not self._had_clock and self._awaits_clock():  # it may yet show that no run was cut
            started = self._start.stamp.position.uptime
            self._doubtful = [event for event in events if event.time == started]
        yield from self._unannounced(event for event in events if event not in self._doubtful)
        changes = {
            event.fields["alarm"]: event for event in restore.events if event.name == "alarm"
        }
        for name, alarm in self.stepper.engine.alarms.items():
            if alarm.is_on != announced[name]:
                if name in changes:
                    yield changes[name]
                else:  # only evidence changes an alarm, and a change of engine is none
                    alarm.load(alarm.save() | {"is_on": announced[name]})

    def _note(self) -> str | None:
        boot, timeline = self._record.boot, self._timeline
        if not (
            self._record.is_new_boot and timeline and timeline.gap(boot - 1, boot) is Gap.UNKNOWN
        ):
            return None
        clock = (
            "was wrong or not set before the reboot"
            if timeline.is_anchored(boot)
            else "is not set yet"
        )
        return (
            f"the clock {clock}, so the gap is unknown and fits over less than a day warm up afresh"
        )

    def _unannounced(self, events: Iterable[Event]) -> Iterator[Event]:
        """A second restore goes through this daemon's time again, and finds the same events."""
        for event in events:
            fit = event.fields["fit"]
            if event.name == "result":
                outcome, before = (
                    (event.fields["run"], event.fields.get("verdict")),
                    self._results.get(fit),
                )
                if before and (outcome == before or outcome[0] < before[0]):
                    continue
                self._results[fit] = outcome
            elif (event.time, fit) in self._restarts:
                continue
            elif not self._had_clock:
                self._restarts.add((event.time, fit))
            yield event
