"""The live engine: feeding it, swapping in a restored one, and saying what happened once."""

from collections.abc import Iterable, Iterator, Sequence

from pi_regress.config.values import Config
from pi_regress.engine.engine import Engine
from pi_regress.engine.messages import Event, FitReport, Report, Reset, Samples
from pi_regress.engine.player import Player
from pi_regress.runtime.archive import Archive
from pi_regress.runtime.restore import Restore
from pi_regress.runtime.scheduler import Job, Scheduler
from pi_regress.storage.checkpoint import Checkpoint
from pi_regress.storage.rows import Position
from pi_regress.times import Millis


class Fitter:
    """Until the first restore is done, the engine is *provisional*: it knows only new samples."""

    def __init__(
        self,
        config: Config,
        archive: Archive,
        scheduler: Scheduler,
        anchor: Millis | None,
        now: Millis,
    ) -> None:
        self._config, self._archive, self._scheduler = config, archive, scheduler
        self._player = Player(Engine(config), config.log.every)
        if archive.checkpoint:
            self.engine.load_alarms(archive.checkpoint.engine)
        self._player.boot(anchor, now)
        self._anchor = self._restored_for = anchor
        self._restore: tuple[Restore, Job] | None = None
        self._results: dict[str, tuple[int | None, str | None]] = {}
        self.engine.has_partial_runs = archive.has_history
        if archive.has_history:
            self._start_restore(anchor)

    @property
    def engine(self) -> Engine:
        return self._player.engine

    @property
    def now(self) -> Millis:
        """Everything up to this uptime has been played."""
        return self._player.now

    @property
    def is_provisional(self) -> bool:
        return self.engine.has_partial_runs

    @property
    def is_restoring(self) -> bool:
        return self._restore is not None

    def follow_clock(self, anchor: Millis | None) -> None:
        """Restore again once the clock tells where this boot lies. Call with all rows on disk."""
        if anchor is not None and self._restored_for is None and not self._restore:
            self._start_restore(anchor)

    def play(
        self, batch: Sequence[Samples], resets: Sequence[Reset], until: Millis
    ) -> Iterator[Report | Event]:
        if self._restore and self._restore[1].is_done:
            yield from self._take_over(self._restore[0])
        if self._restore:
            self._restore[0].follow(batch, resets, until)
        for item in self._player.play(batch, resets, until):
            if isinstance(item, Report) or item.name != "result":
                yield item
            elif not self.is_provisional:
                yield from self._unannounced([item])

    def report_on(self, name: str) -> FitReport:
        return self.engine.report_on(name, self.now)

    def checkpoint(self) -> Checkpoint | None:
        if self.is_provisional:
            return None
        position = Position(self._archive.boot, self.now)
        return Checkpoint(position, self._archive.boot_id, self._anchor, self.engine.save())

    def close(self) -> None:
        if self._restore:
            self._restore[1].cancel()

    def _start_restore(self, anchor: Millis | None) -> None:
        restore = Restore(self._config, self._archive, self.now, anchor)
        self._restore = restore, self._scheduler.spawn("restore", restore.task())
        self._restored_for = anchor

    def _take_over(self, restore: Restore) -> Iterator[Event]:
        self._restore = None
        if self._archive.has_history:
            yield Event(self.now, "restore", restore.summary())
        restore.catch_up()
        live, self._player = self.engine, restore.player
        self._player.report_every = self._config.log.every
        self._anchor = restore.anchor
        yield from self._unannounced(event._replace(time=self.now) for event in restore.results)
        for name, alarm in self.engine.alarms.items():
            # Only evidence clears an alarm, and a change of engine is none. And the record cannot
            # tell a silent sensor from a stopped daemon.
            if live.alarms[name].is_on or alarm.config.condition == "stale":
                alarm.is_on = live.alarms[name].is_on
            elif alarm.is_on:
                yield Event(self.now, "alarm", self.engine.alarm_fields(name))

    def _unannounced(self, results: Iterable[Event]) -> Iterator[Event]:
        for event in results:
            report = event.fields["report"]
            assert isinstance(report, FitReport)
            number, verdict = self._results.get(report.name, (0, None))
            if (report.run or 0) > (number or 0) or (
                report.run == number and report.verdict != verdict
            ):
                self._results[report.name] = report.run, report.verdict
                yield event
