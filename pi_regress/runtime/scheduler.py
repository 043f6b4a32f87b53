"""Tasks on deadlines.

A task is a generator that yields the uptime at which it wants to go on. Tasks that share a
*lane* share a thread. The simulation runs the same tasks on a clock of its own.
"""

from __future__ import annotations

import threading
from collections.abc import Generator
from contextlib import suppress
from math import inf
from operator import attrgetter
from typing import TypeVar

from pi_regress.hardware.clock import Clock
from pi_regress.steps import Steps

T = TypeVar("T")
Task = Generator[float, None, T]
MAIN = "main"
_DUE = attrgetter("due")


def perform(steps: Steps[T], clock: Clock, earliest: float = 0.0) -> Task[T]:
    """Carry out a driver's steps. Each wait is served in full, even if the job is woken."""
    while True:
        try:
            due = max(next(steps) + clock.uptime(), earliest)
        except StopIteration as finished:
            result: T = finished.value
            return result
        yield due
        while clock.uptime() < due:
            yield due


class Job:
    """A handle on a task. `wake` and `cancel` may be called from any thread or signal handler."""

    def __init__(self, task: Task[None], lane: Lane) -> None:
        self._task, self._lane = task, lane
        self.due = 0.0
        self.is_done = self._is_woken = self._is_cancelled = False

    def wake(self) -> None:
        self._is_woken, self.due = True, 0.0
        self._lane.ring()

    def cancel(self) -> None:
        self._is_cancelled = True
        self.wake()

    def step(self) -> None:
        self._is_woken = False
        if self._is_cancelled:
            self._task.close()
        try:
            self.due = next(self._task)
        except StopIteration:
            self.is_done = True
            self._lane.jobs.remove(self)
        if self._is_woken:
            self.due = 0.0


class Lane:
    """The jobs that share one thread."""

    def __init__(self) -> None:
        self.jobs: list[Job] = []
        self._bell = threading.Lock()  # a bare lock is the cheapest wait that can be cut short

    def next_job(self) -> Job | None:
        return min(self.jobs, key=_DUE, default=None)

    def ring(self) -> None:
        with suppress(RuntimeError):
            self._bell.release()

    def serve(self, clock: Clock, until: Job | None = None) -> None:
        while not (until and until.is_done):
            job = self.next_job()
            wait = job.due - clock.uptime() if job else inf
            if job and wait <= 0:
                job.step()
            else:
                self._bell.acquire(timeout=min(wait, 3600))


class Scheduler:
    """Runs each lane in a thread of its own, and the main lane in the caller's."""

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.lanes: dict[str, Lane] = {}
        self.failure: BaseException | None = None
        """What ended a lane's thread. The daemon must not limp on without it."""

    def spawn(self, lane_name: str, task: Task[None]) -> Job:
        is_new = lane_name not in self.lanes
        lane = self.lanes.setdefault(lane_name, Lane())
        lane.jobs.append(job := Job(task, lane))
        lane.ring()
        if is_new and lane_name != MAIN:
            self._start(lane_name, lane)
        return job

    def finish(self, job: Job) -> None:
        """Serve the main lane in this thread until `job` is done."""
        self.lanes[MAIN].serve(self.clock, until=job)

    def call(self, steps: Steps[T]) -> T:
        """Carry out a driver's steps in this thread, for commands that do one thing."""
        results = []

        def task() -> Task[None]:
            results.append((yield from perform(steps, self.clock)))

        self.finish(self.spawn(MAIN, task()))
        return results[0]

    def _start(self, name: str, lane: Lane) -> None:
        def serve() -> None:
            try:
                lane.serve(self.clock)
            except BaseException as error:
                self.failure = error

        threading.Thread(target=serve, name=name, daemon=True).start()
