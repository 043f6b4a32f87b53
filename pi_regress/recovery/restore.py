"""Bringing the fits back from the record, while sampling has already begun."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import starmap
from typing import Any, NamedTuple

from pi_regress.config.values import Config
from pi_regress.engine.engine import Engine
from pi_regress.engine.filters import jump_memory
from pi_regress.engine.fit import Fit
from pi_regress.engine.stepper import Stepper
from pi_regress.inputs import Command, Samples
from pi_regress.recovery.checkpoint import Checkpoint
from pi_regress.recovery.record import resets_of, timeline_of
from pi_regress.recovery.replay import Replay
from pi_regress.recovery.timeline import Timeline
from pi_regress.report.report import Event, Report
from pi_regress.storage.commands import StoredCommand
from pi_regress.storage.history import History
from pi_regress.storage.rows import Position, Stamp
from pi_regress.times import Millis

MARGIN_INTERVALS = 100  # for the other channels' latest readings, and for filters to settle


class Start(NamedTuple):
    """This daemon's start, and its alarms as they were then."""

    stamp: Stamp
    alarms: Mapping[str, dict[str, Any]]


class Restore:
    """Builds a second engine from all that was stored up to `cutoff`, then from what came since.

    `task` owns that engine until it ends. Meanwhile the main thread calls `follow`.
    """

    timeline: Timeline

    def __init__(
        self,
        config: Config,
        history: History,
        commands: Sequence[StoredCommand],
        checkpoints: Sequence[Checkpoint],
        start: Start,
        cutoff: Millis,
    ) -> None:
        self._config, self._history, self._commands = config, history, list(commands)
        self._checkpoints, self._start = list(checkpoints), start
        self._cutoff = Position(start.stamp.position.boot, cutoff)
        self._since: list[tuple[Sequence[Samples], Sequence[Command], Millis]] = []
        self._followed = self.rows = 0
        self.stepper = Stepper(Engine(config))
        self.events: list[Event] = []
        """Those since this daemon's start."""
        self.is_done = False

    def follow(self, batch: Sequence[Samples], commands: Sequence[Command], until: Millis) -> None:
        self._since.append((batch, commands, until))

    def task(self) -> Iterator[None]:
        """Yields whenever it may pause."""
        yield from self._reread()
        self.catch_up()
        self.is_done = True

    def catch_up(self) -> None:
        while self._followed < len(self._since):
            self._keep_events(self.stepper.update(*self._since[self._followed]))
            self._followed += 1

    def _reread(self) -> Iterator[None]:
        engine, started = self.stepper.engine, self._start.stamp.position
        checkpoint = next(filter(self._still_holds, self._checkpoints), None)
        self.timeline = timeline_of(self._history, self._commands, started.boot, checkpoint)
        if checkpoint:
            engine.load(checkpoint.engine)
        starts: dict[str, Position] = {}
        for fit in engine.fits.values():
            start = self._first_needed(fit, checkpoint)
            for channel in fit.config.channels:
                starts[channel.sensor] = min(start, starts.get(channel.sensor, start))
        first = min((checkpoint.stamp.position if checkpoint else started, *starts.values()))
        streams = starmap(self._history.samples, starts.items())
        replay = Replay(self.stepper, streams, self._commands, self.timeline, first.boot)
        replay.note_deleted_rows(self._history, self._start.stamp)
        if checkpoint:
            yield from _pauses(replay.play(checkpoint.stamp.position))
            replay.start(checkpoint.stamp.position)
            engine.finish_loading(checkpoint.engine)
        yield from _pauses(replay.play(Position(started.boot, started.uptime - 1)))
        self.events += replay.start(started)
        engine.load_alarms(self._start.alarms)
        self.stepper.begin_alarms()
        for item in replay.play(self._cutoff):
            self._keep_events([item])
            yield
        self._keep_events(self.stepper.update([], [], self._cutoff.uptime))
        self.rows = replay.rows
        self.timeline.is_anchored(started.boot)  # read here, so that the main thread need not

    def _still_holds(self, checkpoint: Checkpoint) -> bool:
        """One that was made without a clock is overturned by a clock that tells its gap."""
        boot, latest = checkpoint.stamp.position.boot, self._cutoff.boot
        if checkpoint.is_anchored:
            return True
        timeline = timeline_of(self._history, self._commands, latest, checkpoint)
        return not timeline.is_joined(boot)

    def _first_needed(self, fit: Fit, checkpoint: Checkpoint | None) -> Position:
        config, timeline, started = fit.config, self.timeline, self._start.stamp.position
        margin = MARGIN_INTERVALS * max(readings.every for readings in fit.readings)
        if fit.is_loading:
            assert checkpoint is not None
            oldest = min(fit.oldest_needed(), checkpoint.time) - margin
            return timeline.position_at(oldest, checkpoint.stamp.position.boot)
        if config.entered:
            return started
        if not config.is_sliding:
            boot, uptime = min(
                [started, *(r.position for r in resets_of(config.name, self._commands)[-1:])]
            )
            return Position(boot, uptime - margin)
        rows = jump_memory(config) if config.restart_on else 0
        reach = (config.span or 0) + rows * config.every + margin
        start = timeline.position_at(
            started.uptime + timeline.shift(started.boot) - reach, started.boot
        )
        if config.samples:  # which may reach back across any outage
            rows += 2 * config.samples + MARGIN_INTERVALS
            return min(start, self._history.rewind_rows(config.y.sensor, rows))
        return start

    def _keep_events(self, items: Iterable[Report | Event | None]) -> None:
        self.events += [item for item in items if isinstance(item, Event)]


def _pauses(items: Iterable[Report | Event | None]) -> Iterator[None]:
    return (None for item in items if item is None)
