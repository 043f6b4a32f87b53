"""The appliance: samplers, engine, logs, display and outputs, moved on by one tick."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from math import inf

from pi_regress import __version__
from pi_regress.config.values import Config
from pi_regress.control.client import Message, runtime_file
from pi_regress.control.requests import RequestQueue
from pi_regress.errors import InputError
from pi_regress.hardware.board import Board
from pi_regress.inputs import Command, Kind
from pi_regress.recovery.live_engine import LiveEngine
from pi_regress.recovery.record import Record
from pi_regress.recovery.wall_clock import WallClock
from pi_regress.report.report import Event, Report, Status
from pi_regress.runtime.actions import Actions
from pi_regress.runtime.display_task import DisplayTask
from pi_regress.runtime.outputs import Outputs
from pi_regress.runtime.recorder import Recorder
from pi_regress.runtime.sampler import Sampler
from pi_regress.runtime.scheduler import MAIN, Job, Scheduler, Task
from pi_regress.runtime.screens import ScreenChooser
from pi_regress.runtime.status import status
from pi_regress.runtime.systemd import Notifier
from pi_regress.storage.fitlog import as_texts, format_lines, logfmt
from pi_regress.storage.lock import FolderLock
from pi_regress.storage.spool import Spool
from pi_regress.times import SECOND, Millis, timestamp

TICK_SECONDS = 0.5  # a killed daemon loses at most this, plus the time of one write
SCREEN_SECONDS = 0.9  # so, every second tick
SNAPSHOT_SECONDS = 10.0
CHECKPOINT_SECONDS = 1800.0


class Daemon:
    """Owns every part of the running appliance, and passes data between them twice a second.

    `journal` gets each event. `pace` slows the display down for a simulation that runs fast.
    """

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
        self.stops_at, self._is_replaced = inf, False
        self._screen_at = self._checkpoint_at = self._snapshot_at = 0.0

        self._lock = FolderLock(config.log.dir)
        path = runtime_file(config.log.dir, ".spool")
        if spool := Spool(path) if path else None:
            spool.recover(config.log.dir)
        self._record = record = Record(config.log.dir, self._clock)
        self._wall = WallClock(self._clock)
        self.recorder = Recorder(config, record, self._wall, scheduler, spool)
        self._store(Command(started := self._now(), Kind.START))
        self._events.append(
            Event(started, "start", {"version": __version__, "config": config.source})
        )
        self._restoring: list[Job] = []
        self.engine = LiveEngine(
            config, record, record.commands[-1].stamp, self._spawn_restore, self.recorder.unwritten
        )
        # A run that is new to the configuration begins now, not at the dawn of the record.
        self._commands = [
            Command(started, Kind.RESET, name)
            for name, fit in config.fits.items()
            if not (fit.is_sliding or fit.waits_for_button or record.was_ever_reset(name))
        ]
        self.samplers = {
            n: Sampler(each, board, self._events) for n, each in config.sensors.items()
        }
        self._sampling = [self._start_sampler(sampler) for sampler in self.samplers.values()]
        self._screens = ScreenChooser(config, self.samplers, pace)
        display = config.display
        self._display_task = display and DisplayTask(display, board, scheduler, self._events, pace)
        self.job = scheduler.spawn(MAIN, self._task())
        self.requests = RequestQueue(self.job.wake)
        self.actions = Actions(config)
        self._outputs = Outputs(config, board, self.requests, self.job.wake, self._note)
        self._outputs.start_notices(config, scheduler, self.status, self._note)

    def stop(self, *, is_replaced: bool = False) -> None:
        """`is_replaced` where another daemon follows in this process."""
        self.stops_at, self._is_replaced = 0.0, is_replaced
        self.job.wake()

    def close(self) -> None:
        """Let go of the folder, the sockets and the pins."""
        self._outputs.close()
        self._lock.close()

    def status(self, plotted: str | None = None, *, plots_all: bool = False) -> Status:
        parts = self.engine, self.samplers, self.recorder, self._screens
        return status(self.config, self._wall.state, *parts, plotted, plots_all)

    def _spawn_restore(self, steps: Iterator[None]) -> None:
        self._restoring = [self._scheduler.spawn("restore", (0.0 for _ in steps))]

    def _start_sampler(self, sampler: Sampler) -> Job:
        name, driver = sampler.sensor.name, sampler.sensor.driver
        if last := self._record.last_readings(name, sampler.source):
            driver.resume(last)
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
        engine, recorder, outputs = self.engine, self.recorder, self._outputs
        if clock_events := self._wall.update(now):
            self._commands.append(Command(engine.now + 1, Kind.CLOCK))
        self._events += clock_events + recorder.news(now)
        if outputs.button:
            self._obey_button(*outputs.button.poll())
        self._take_in(max(self._now() - 1, engine.now + 1))
        outputs.pins.update(engine.stepper.engine.alarm_states)
        if now >= self._screen_at:
            self._screen_at = now + SCREEN_SECONDS * self._pace
            screen = self._screens.update(engine.stepper, recorder.trouble)
            if self._display_task:
                self._display_task.show(screen)
        if now >= self._checkpoint_at:
            self._save_checkpoint(now)
        for request, answer in self.requests.take():
            answer(self._answer(request))
        recorder.commit()
        if now >= self._snapshot_at and outputs.control:
            self._snapshot_at = now + SNAPSHOT_SECONDS
            outputs.control.leave_snapshot(self.status)
        self._notifier.feed_watchdog(now)

    def _take_in(self, until: Millis) -> list[Report | Event]:
        """Store, fit and log all that has come in."""
        taken = [sampler.take(self.engine.now, until) for sampler in self.samplers.values()]
        batch = list(filter(None, taken))
        commands = self._commands + self.actions.take(until)
        self._commands = []
        self.actions.update(batch)
        for samples in batch:
            self.recorder.put_samples(samples)
        for command in commands:
            self._store(command)
        items: list[Report | Event] = [self._events.popleft() for _ in range(len(self._events))]
        items += self.engine.update(batch, commands, until, self._wall.state)
        self._log(sorted(items, key=lambda item: item.time))
        return items

    def _answer(self, request: Message) -> Message:
        """What a request changes is taken in at once, so that the answer can tell of it."""
        ask, name, now = request.get("ask"), request.get("fit"), self.engine.now
        try:
            if ask == "reset":
                names = self.actions.reset(name, request.get("label"))
                self._take_in(now + 1)
                return {"reset": names}
            if ask == "notify":
                return self._outputs.answer_notify(request)
            if ask == "enter":
                name = self.actions.enter(request, self.engine.stepper, now)
                events = (item for item in self._take_in(now + 1) if isinstance(item, Event))
                point = next((e.fields for e in events if e.name in ("point", "undo")), None)
                if point is None:
                    raise InputError("the readings' mean is not valid, so no point was kept")
                return {"point": point, "fit": self.status(name)["fits"][name]}
            name = self.actions.fit_called(name) if name else self._screens.fit_showing
        except InputError as error:
            return {"error": str(error)}
        return self.status(name if ask == "watch" else None, plots_all=ask == "plots")

    def _log(self, items: Iterable[Report | Event]) -> None:
        for item in items:
            self.recorder.put_lines(format_lines(item, self._wall.state))
            if isinstance(item, Event):
                self._announce(item)

    def _announce(self, event: Event) -> None:
        time, name, fields = event
        self._journal(logfmt({"event": name, **fields}))
        stamp = timestamp(time + self._wall.state.offset)
        self._outputs.announce({"time": stamp, "event": name, **fields})
        self._screen_at = self._snapshot_at = 0.0
        if name == "alarm":
            kind = Kind.ALARM_ON if fields["state"] == "on" else Kind.ALARM_OFF
            self._store(Command(self.engine.now, kind, fields["alarm"]))
        elif name == "restart":
            jump = {"reason": fields["reason"], "at": stamp}
            self._store(Command(self.engine.now, Kind.RESTART, fields["fit"], jump))
        elif name == "result":
            run = self.config.fits[fields["fit"]].run
            details = {**fields, "end": stamp, "limits": (run and run.written_limits) or None}
            self._store(Command(self.engine.now, Kind.RESULT, fields["fit"], as_texts(details)))
        if name in ("alarm", "result", "restore"):
            self._checkpoint_at = 0.0
        if name in ("result", "reset", "point", "undo"):
            self._screens.show_fit(self.engine.now, fields["fit"])

    def _store(self, command: Command) -> None:
        self.recorder.put_command(self._record.add(command, self._wall.state))

    def _save_checkpoint(self, now: float) -> None:
        if checkpoint := self.engine.checkpoint(self._wall.state):
            self.recorder.put_checkpoint(*checkpoint)
            self._checkpoint_at = now + CHECKPOINT_SECONDS * min(self._pace, 20)

    def _obey_button(self, presses: int, is_held: bool) -> None:
        for _ in range(presses):
            self._screens.turn_page(self.engine.now)
            self._screen_at = 0.0
        if is_held:
            self.actions.hold_button(self._screens.fit_showing)

    def _shut_down(self) -> Task[None]:
        if not self._is_replaced:
            self._notifier.send("STOPPING=1")
        for job in self._sampling:
            job.cancel()
        if self._display_task:
            self._display_task.close()
        yield from self._wait_for(self._sampling, seconds=2)
        self._note("stop")
        self._take_in(self._now() + 1)
        self._save_checkpoint(self._clock.uptime())
        for job in self._restoring:
            job.cancel()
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
