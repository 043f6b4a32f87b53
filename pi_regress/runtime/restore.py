"""Bringing the fits back from the record, while sampling has already begun."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap

from pi_regress.config.values import Config
from pi_regress.engine.engine import Engine
from pi_regress.engine.jumps import memory_of
from pi_regress.engine.messages import Event, Report, Reset, Samples
from pi_regress.engine.player import Player
from pi_regress.engine.reading import FRESH_INTERVALS
from pi_regress.runtime.archive import Archive
from pi_regress.runtime.scheduler import Task
from pi_regress.storage.checkpoint import Checkpoint
from pi_regress.storage.history import BEGINNING, History
from pi_regress.storage.rerun import Rerun
from pi_regress.storage.rows import Position
from pi_regress.times import Millis

MARGIN_INTERVALS = 10 * FRESH_INTERVALS


class Restore:
    """Builds a second engine from all that was stored up to `cutoff`, then from what came since.

    `task` owns that engine until it ends. Meanwhile the main thread calls `follow`.
    """

    def __init__(
        self, config: Config, archive: Archive, cutoff: Millis, anchor: Millis | None
    ) -> None:
        self._config, self._archive = config, archive
        self._cutoff = Position(archive.boot, cutoff)
        self._since: list[tuple[Sequence[Samples], Sequence[Reset], Millis]] = []
        self._followed = 0
        self._rows = 0
        self._joined: bool | None = None
        self.anchor = anchor
        self.player = Player(Engine(config), report_every=None)
        self.results: list[Event] = []
        """Runs that ended after the checkpoint."""

    def follow(self, batch: Sequence[Samples], resets: Sequence[Reset], until: Millis) -> None:
        self._since.append((batch, resets, until))

    def task(self) -> Task[None]:
        for _ in self._reread():
            yield 0.0
        self.catch_up()

    def catch_up(self) -> None:
        while self._followed < len(self._since):
            self._keep_results(self.player.play(*self._since[self._followed]))
            self._followed += 1

    def summary(self) -> dict[str, object]:
        reason = None
        if self._joined is False or (self.anchor is None and self._is_new_boot()):
            clock = (
                "is not set yet"
                if self.anchor is None
                else "was wrong or not set before the reboot"
            )
            reason = f"the clock {clock}, so the gap is unknown and fits warm up afresh"
        return {"samples": self._rows, "note": reason}

    def _is_new_boot(self) -> bool:
        return all(
            row.position.boot != self._cutoff.boot for row, _ in self._archive.last_rows.values()
        )

    def _reread(self) -> Iterator[None]:
        history, player = History(self._config.log.dir), self.player
        if self.anchor is not None:
            history.known_anchors[self._cutoff.boot] = self.anchor
        checkpoint, bias = self._usable_checkpoint(history)

        def anchor(boot: int) -> Millis | None:
            known = history.anchor(boot)
            return None if known is None else known + bias

        self.anchor = anchor(self._cutoff.boot)
        streams = starmap(history.samples, self._starts(history, checkpoint).items())
        rerun = Rerun(player, streams, history.resets, anchor)
        if checkpoint:
            player.checks_alarms = False
            yield from (None for item in rerun.play(checkpoint.position) if item is None)
            rerun.arrive_at(checkpoint.position)
            player.engine.load(checkpoint.engine)
            player.checks_alarms = True
        for item in rerun.play(self._cutoff):
            if item is None:
                yield
            elif checkpoint:
                self._keep_results([item])
        self._keep_results(rerun.arrive_at(self._cutoff))
        player.engine.wake(self._cutoff.uptime)
        self._rows, self._joined = rerun.rows, rerun.joined

    def _keep_results(self, items: Iterable[Report | Event]) -> None:
        self.results += [
            item for item in items if isinstance(item, Event) and item.name == "result"
        ]

    def _usable_checkpoint(self, history: History) -> tuple[Checkpoint | None, Millis]:
        """The checkpoint, and how far its times lie from Unix time after any clock steps."""
        checkpoint = self._archive.checkpoint
        if checkpoint is None:
            return None, 0
        boot, saved = checkpoint.position.boot, checkpoint.anchor
        anchor = history.anchor(boot)
        if saved is None:  # once its boot is anchored, there may be more to join
            return (checkpoint if anchor is None else None), 0
        if anchor is None:
            history.known_anchors[boot] = anchor = saved
        return checkpoint, saved - anchor

    def _starts(self, history: History, checkpoint: Checkpoint | None) -> dict[str, Position]:
        """How far back each sensor must be read."""
        config, starts = self._config, dict[str, Position]()
        unsaved = self.player.engine.unsaved_runs(checkpoint.engine if checkpoint else None)
        last_resets = {reset.fit: Position(boot, reset.time) for boot, reset in history.resets}
        watched = {alarm.fit for alarm in config.alarms.values()}
        for name, fit in config.fits.items():
            intervals = [config.sensors[channel.sensor].every for channel in fit.channels]
            rows = 2 * (fit.samples or 0) + (memory_of(fit, intervals[0]) if fit.restart_on else 0)
            reach = (fit.span or 0) + rows * intervals[0] + MARGIN_INTERVALS * max(intervals)
            needed_at = [self._cutoff]
            if name in unsaved:
                needed_at.append(last_resets.get(name, self._cutoff))
            if name in watched or not (fit.is_sliding or name in unsaved):
                needed_at.append(checkpoint.position if checkpoint else BEGINNING)
            elif checkpoint and (
                self.anchor is not None or checkpoint.position.boot == self._cutoff.boot
            ):
                needed_at.append(checkpoint.position)  # to number the rows as they were
            start = min(history.rewind(position, reach) for position in needed_at)
            if fit.samples:  # which may reach back across any outage
                start = min(start, history.rewind_rows(fit.y.sensor, rows))
            for channel in fit.channels:
                starts[channel.sensor] = min(start, starts.get(channel.sensor, start))
        return starts
