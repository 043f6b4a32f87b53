"""The appliance: samplers, engine, logs, display and outputs, moved on by one tick."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress

from pi_regress import __version__
from pi_regress.config.model import Config
from pi_regress.engine.messages import Event, Report, Reset
from pi_regress.errors import DeviceError, unknown
from pi_regress.hardware.board import Board
from pi_regress.outputs.pins import AlarmPins
from pi_regress.runtime.archive import Archive
from pi_regress.runtime.button import Button
from pi_regress.runtime.client import Message, snapshot_path
from pi_regress.runtime.control import Control
from pi_regress.runtime.fitter import Fitter
from pi_regress.runtime.painter import Painter
from pi_regress.runtime.panel import Panel
from pi_regress.runtime.recorder import Recorder
from pi_regress.runtime.sampler import Sampler
from pi_regress.runtime.scheduler import MAIN, Job, Scheduler, Task
from pi_regress.runtime.status import status
from pi_regress.runtime.systemd import Notifier
from pi_regress.runtime.wall import Wall
from pi_regress.storage.fitlog import event_fields, format_lines, logfmt
from pi_regress.storage.rows import source_of
from pi_regress.times import SECOND, Millis

TICK_SECONDS = 0.5  # a killed daemon loses at most this, plus the time of one write
SCREEN_SECONDS = 1.0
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
        self.config, self._board, self._scheduler = config, board, scheduler
        self._journal, self._pace, self._clock = journal, pace, board.clock
        self._events: deque[Event] = deque()
        self._resets: list[str] = []
        self._notifier = Notifier()
        self._resources = ExitStack()
        self.stops_at = float("inf")
        self._screen_at = self._checkpoint_at = 0.0

        archive = Archive(config.log.dir, self._clock)
        self._resources.callback(archive.close)
        self.wall = Wall(self._clock)
        boot = f"{archive.boot}-{archive.boot_id}"
        self.recorder = Recorder(config, archive.latest, boot, self.wall, scheduler)
        self.fitter = Fitter(config, archive, scheduler, self.wall.anchor, self._now() - 1)
        self._note("start", version=__version__, config=config.source)
        # A run that is new to the configuration begins now, not at the dawn of the record.
        self._first_resets = [
            Reset(self.fitter.now + 1, name)
            for name, fit in config.fits.items()
            if not (fit.is_sliding or fit.waits_for_button or name in archive.ever_reset)
        ]
        self.samplers = {
            name: Sampler(s, board, self._events) for name, s in config.sensors.items()
        }
        self._sampling = [
            self._start_sampler(sampler, archive) for sampler in self.samplers.values()
        ]
        self.panel = Panel(config, self.samplers, pace)
        display = config.display
        self._painter = display and Painter(display, board, scheduler, self._events, pace)
        self.job = scheduler.spawn(MAIN, self._task())

    def stop(self) -> None:
        self.stops_at = 0.0
        self.job.wake()

    def close(self) -> None:
        """Let go of the folder, the socket and the pins."""
        self._resources.close()

    def reset(self, name: str | None) -> list[str]:
        """Without a name: the runs or, if there are none, every fit."""
        fits = self.config.fits
        names = (
            [name]
            if name
            else [key for key, fit in fits.items() if not fit.is_sliding] or list(fits)
        )
        self._resets += names
        return names

    def _start_sampler(self, sampler: Sampler, archive: Archive) -> Job:
        name, driver = sampler.sensor.name, sampler.sensor.driver
        last = archive.last_rows.get(name)
        if last and last[0].source == source_of(sampler.sensor):
            driver.resume(last[1])
        return self._scheduler.spawn(driver.lane or f"sensor {name}", sampler.task())

    def _task(self) -> Task[None]:
        with self._resources:
            self._open_controls()
            self._notifier.send("READY=1")
            tick = min(
                TICK_SECONDS * self._pace, max(self.config.log.every / SECOND, self._pace / 10)
            )
            while (now := self._clock.uptime()) < self.stops_at and not self._scheduler.failure:
                self._tick(now)
                # Just after a multiple of the tick, which is when reports fall due.
                yield min((now // tick + 1) * tick + 0.002, self.stops_at)
            yield from self._shut_down()

    def _open_controls(self) -> None:
        self._control: Control | None = None
        self._button: Button | None = None
        try:
            self._control = Control(self.config.log.dir, self.job.wake)
            self._resources.callback(self._control.close)
        except OSError as error:
            self._note("control_down", cause=f"`status` and `reset` will not work: {error}")
        if self.config.button is not None:
            try:
                self._button = Button(self._board, self.config.button, self.job.wake)
                self._resources.callback(self._button.close)
            except DeviceError as error:
                self._note("button_down", cause=str(error))
        self._pins = AlarmPins(self.config.alarms, self._board, self._note)
        self._resources.callback(self._pins.close)

    def _tick(self, now: float) -> None:
        fitter, recorder = self.fitter, self.recorder
        if recorder.is_caught_up:
            fitter.follow_clock(self.wall.anchor)
        self._events += self.wall.update(now) + recorder.news(now)
        if self._button:
            self._obey_button(self._button)
        requests = self._control.requests() if self._control else ()
        answers = [(send, self._obey(request)) for request, send in requests]
        has_reported = self._play(max(self._now() - 1, fitter.now + 1))
        self._pins.update(fitter.engine)
        if now >= self._screen_at:
            self._screen_at = now + 0.9 * SCREEN_SECONDS * self._pace
            screen = self.panel.compose(
                fitter.now, fitter.engine, fitter.report_on, recorder.trouble
            )
            if self._painter:
                self._painter.show(screen)
        if now >= self._checkpoint_at:
            self._save_checkpoint(now)
        recorder.commit()
        for send, answer in answers:
            send(answer())
        if has_reported:
            self._publish()
        self._notifier.feed_watchdog(now)

    def _play(self, until: Millis) -> bool:
        """Store and fit all that has come in. Return whether there was a report or a verdict."""
        after, resets = self.fitter.now, self._first_resets
        batch = list(
            filter(None, [sampler.take(after, until) for sampler in self.samplers.values()])
        )
        for name in dict.fromkeys(self._resets):
            resets.append(Reset(until, name))
            self._events.append(Event(until, "reset", {"fit": name}))
        self._first_resets, self._resets = [], []
        for samples in batch:
            self.recorder.put_samples(samples)
        for reset in resets:
            self.recorder.put_reset(reset)
        items: list[Report | Event] = [self._events.popleft() for _ in range(len(self._events))]
        items += self.fitter.play(batch, resets, until)
        self._log(sorted(items, key=lambda item: item.time))
        return bool(items)

    def _log(self, items: Iterable[Report | Event]) -> None:
        for item in items:
            self.recorder.put_lines(format_lines(item, self.config.fits, self.wall.label))
            if isinstance(item, Event):
                fields = event_fields(item, self.config.fits)
                self._journal(logfmt(fields))
                self._screen_at = 0.0
                if item.name in ("alarm", "result", "restore"):
                    self._checkpoint_at = 0.0
                if item.name in ("result", "reset"):
                    self.panel.show_fit(self.fitter.now, str(fields["fit"]))

    def _save_checkpoint(self, now: float) -> None:
        if checkpoint := self.fitter.checkpoint():
            self.recorder.put_checkpoint(checkpoint.encode())
            self._checkpoint_at = now + CHECKPOINT_SECONDS * self._pace

    def _obey_button(self, button: Button) -> None:
        presses, is_held = button.poll()
        for _ in range(presses):
            self.panel.turn_page(self.fitter.now)
            self._screen_at = 0.0
        if is_held:
            # Never a sliding window, which a slip of the thumb could cost two weeks.
            runs = [name for name, fit in self.config.fits.items() if not fit.is_sliding]
            waiting = [name for name in runs if self.config.fits[name].waits_for_button]
            showing = self.panel.fit_showing
            self._resets += (
                [showing] if showing and showing in (waiting or runs) else waiting or runs[:1]
            )

    def _obey(self, request: Message) -> Callable[[], Message]:
        """Return what makes the answer, once this tick's samples and resets are in."""
        wanted, names = request.get("fit"), {name.casefold(): name for name in self.config.fits}
        name = names.get(str(wanted).casefold()) if wanted else None
        if wanted and not name:
            return lambda: {"error": unknown("fit", str(wanted), self.config.fits)}
        if request.get("ask") == "reset":
            return {"reset": self.reset(name)}.copy
        is_watch = request.get("ask") == "watch"
        return lambda: status(self, (name or self.panel.fit_showing) if is_watch else None)

    def _publish(self) -> None:
        if self._control and self._control.path.parent != self.config.log.dir:
            draft = self._control.path.with_suffix(".new")
            with suppress(OSError):
                draft.write_text(json.dumps(status(self)))
                draft.replace(snapshot_path(self._control.path))

    def _shut_down(self) -> Task[None]:
        self._notifier.send("STOPPING=1")
        for job in self._sampling:
            job.cancel()
        if self._painter:
            self._painter.close()
        yield from self._wait_for(self._sampling, seconds=2)
        self._note("stop")
        self._play(self._now() + 1)
        self._save_checkpoint(self._clock.uptime())
        self.fitter.close()
        self.recorder.close()
        yield from self._wait_for([self.recorder.job], seconds=20)
        yield from self._wait_for([self._painter.job] if self._painter else [], seconds=2)
        if not self.recorder.is_caught_up:
            self._journal("the disk did not take the last samples")
        if self._scheduler.failure:
            raise self._scheduler.failure

    def _wait_for(self, jobs: list[Job], seconds: float) -> Task[None]:
        deadline = self._clock.uptime() + seconds
        while not all(job.is_done for job in jobs) and (now := self._clock.uptime()) < deadline:
            yield now + 0.005

    def _note(self, name: str, **fields: object) -> None:
        self._events.append(Event(self._now(), name, fields))

    def _now(self) -> Millis:
        return int(self._clock.uptime() * SECOND)
