"""The appliance: samplers, engine, logs, display and outputs, moved on by one tick."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from math import inf

from pi_regress import __version__
from pi_regress.config.values import Config
from pi_regress.control.requests import RequestQueue
from pi_regress.engine.messages import Event, Report, Reset
from pi_regress.hardware.board import Board
from pi_regress.recovery.wall_clock import WallClock
from pi_regress.runtime.archive import Archive
from pi_regress.runtime.display_task import DisplayTask
from pi_regress.runtime.fitter import Fitter
from pi_regress.runtime.outputs import Outputs
from pi_regress.runtime.panel import Panel
from pi_regress.runtime.recorder import Recorder
from pi_regress.runtime.sampler import Sampler
from pi_regress.runtime.scheduler import MAIN, Job, Scheduler, Task
from pi_regress.runtime.status import status
from pi_regress.runtime.systemd import Notifier
from pi_regress.storage.fitlog import event_fields, format_lines, logfmt
from pi_regress.times import SECOND, Millis, timestamp

TICK_SECONDS = 0.5  # a killed daemon loses at most this, plus the time of one write
SCREEN_SECONDS = 0.9  # so, every second tick
SNAPSHOT_SECONDS = 10.0
CHECKPOINT_SECONDS = 1800.0


class Daemon:
    """`journal` gets each event. `pace` slows the display down for a simulation that runs fast."""

    def __init__(
        self,
        config: Config,
        board: Board,
        scheduler: Scheduler,
        journal: Callable[[str], None],
        pace: float = 1,
    ) -> None:
        self.config, self._scheduler, self._clock = config, scheduler, board.clock
        self._journal, self._pace = journal, pace
        self._events: deque[Event] = deque()
        self._notifier = Notifier()
        self.stops_at = inf
        self._screen_at = self._checkpoint_at = self._snapshot_at = 0.0

        self._archive = archive = Archive(config.log.dir, self._clock)
        self.wall = WallClock(self._clock)
        self.recorder = Recorder(config, archive, self.wall, scheduler)
        self.fitter = Fitter(config, archive, scheduler, self.wall.anchor, self._now() - 1)
        self._note("start", version=__version__, config=config.source)
        # A run that is new to the configuration begins now, not at the dawn of the record.
        self._first_resets = [
            Reset(self.fitter.now + 1, name)
            for name, fit in config.fits.items()
            if not (fit.is_sliding or fit.waits_for_button or archive.was_ever_reset(name))
        ]
        self.samplers = {
            n: Sampler(sensor, board, self._events) for n, sensor in config.sensors.items()
        }
        self._sampling = [self._start_sampler(sampler) for sampler in self.samplers.values()]
        self.panel = Panel(config, self.samplers, pace)
        display = config.display
        self._display_task = display and DisplayTask(display, board, scheduler, self._events, pace)
        self.job = scheduler.spawn(MAIN, self._task())
        self.requests = RequestQueue(config, self.job.wake)
        self._outputs = Outputs(config, board, self.requests, self.job.wake, self._note)

    def stop(self) -> None:
        self.stops_at = 0.0
        self.job.wake()

    def close(self) -> None:
        """Let go of the folder, the sockets and the pins."""
        self._outputs.close()
        self._archive.close()

    def _start_sampler(self, sampler: Sampler) -> Job:
        name, driver = sampler.sensor.name, sampler.sensor.driver
        last = self._archive.last_rows.get(name)
        if last and last[0].source == sampler.source:
            driver.resume(last[1])
        return self._scheduler.spawn(driver.lane or f"sensor {name}", sampler.task())

    def _task(self) -> Task[None]:
        self._notifier.send("READY=1")
        began = self._clock.uptime()
        tick = min(TICK_SECONDS * self._pace, max(self.config.log.every / SECOND, self._pace / 10))
        while (now := self._clock.uptime()) < self.stops_at and not self._scheduler.failure:
            self._tick(now)
            # Just after a multiple of the tick, which is when reports fall due.
            due = (now // tick + 1) * tick + 0.002
            yield min(due, now + max(0.02, now - began), self.stops_at)  # more often at first
        yield from self._shut_down()

    def _tick(self, now: float) -> None:
        fitter, recorder, outputs = self.fitter, self.recorder, self._outputs
        if recorder.is_caught_up:
            fitter.follow_clock(self.wall.anchor)
        self._events += self.wall.update(now) + recorder.news(now)
        if outputs.button:
            self._obey_button(*outputs.button.poll())
        self._play(max(self._now() - 1, fitter.now + 1), self.requests.take_resets())
        outputs.pins.update(fitter.engine)
        if now >= self._screen_at:
            self._screen_at = now + SCREEN_SECONDS * self._pace
            screen = self.panel.compose(
                fitter.now, fitter.engine, fitter.report_on, recorder.trouble
            )
            if self._display_task:
                self._display_task.show(screen)
        if now >= self._checkpoint_at:
            self._save_checkpoint(now)
        recorder.commit()
        self.requests.answer(partial(status, self), self.panel.fit_showing)
        if now >= self._snapshot_at and outputs.control:
            self._snapshot_at = now + SNAPSHOT_SECONDS
            outputs.control.leave_snapshot(partial(status, self))
        self._notifier.feed_watchdog(now)

    def _play(self, until: Millis, to_reset: Sequence[str] = ()) -> None:
        """Store and fit all that has come in."""
        taken = [sampler.take(self.fitter.now, until) for sampler in self.samplers.values()]
        batch = list(filter(None, taken))
        resets, self._first_resets = self._first_resets + [Reset(until, n) for n in to_reset], []
        for samples in batch:
            self.recorder.put_samples(samples)
        for reset in resets:
            self.recorder.put_reset(reset)
        items: list[Report | Event] = [self._events.popleft() for _ in range(len(self._events))]
        items += self.fitter.play(batch, resets, until)
        items += [Event(until, "reset", {"fit": name}) for name in to_reset]
        self._log(sorted(items, key=lambda item: item.time))

    def _log(self, items: Iterable[Report | Event]) -> None:
        label = self.wall.label
        for item in items:
            self.recorder.put_lines(format_lines(item, self.config.fits, label))
            if isinstance(item, Event):
                fields = event_fields(item, self.config.fits)
                self._journal(logfmt(fields))
                self._outputs.announce({"time": timestamp(item.time + label.offset), **fields})
                self._screen_at = self._snapshot_at = 0.0
                if item.name in ("alarm", "result", "restore"):
                    self._checkpoint_at = 0.0
                if item.name in ("result", "reset"):
                    self.panel.show_fit(self.fitter.now, str(fields["fit"]))

    def _save_checkpoint(self, now: float) -> None:
        if checkpoint := self.fitter.checkpoint():
            self.recorder.put_checkpoint(checkpoint.encode())
            self._checkpoint_at = now + CHECKPOINT_SECONDS * self._pace

    def _obey_button(self, presses: int, is_held: bool) -> None:
        for _ in range(presses):
            self.panel.turn_page(self.fitter.now)
            self._screen_at = 0.0
        if is_held:
            self.requests.hold_button(self.panel.fit_showing)

    def _shut_down(self) -> Task[None]:
        self._notifier.send("STOPPING=1")
        for job in self._sampling:
            job.cancel()
        if self._display_task:
            self._display_task.close()
        yield from self._wait_for(self._sampling, seconds=2)
        self._note("stop")
        self._play(self._now() + 1)
        self._save_checkpoint(self._clock.uptime())
        self.fitter.close()
        self.recorder.close()
        yield from self._wait_for([self.recorder.job], seconds=20)
        yield from self._wait_for([self._display_task.job] if self._display_task else [], seconds=2)
        self.close()
        if not self.recorder.is_caught_up:
            self._journal("the disk did not take the last samples")
        if self._scheduler.failure:
            raise self._scheduler.failure

    def _wait_for(self, jobs: list[Job], seconds: float) -> Task[None]:
        deadline = self._clock.uptime() + seconds
        while not all(job.is_done for job in jobs) and (now := self._clock.uptime()) < deadline:
            yield now + 0.005

    def _note(self, name: str, /, **fields: object) -> None:
        self._events.append(Event(self._now(), name, fields))

    def _now(self) -> Millis:
        return int(self._clock.uptime() * SECOND)
