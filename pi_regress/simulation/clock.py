"""A clock that only moves when told to, and a scheduler that needs no threads."""

from math import inf

from pi_regress.hardware.clock import Clock
from pi_regress.runtime.scheduler import Job, Lane, Scheduler


class SimulatedClock(Clock):
    """A boot clock and a wall clock that tests set as they like."""

    def __init__(self, wall: float, uptime: float = 20.0) -> None:
        self.now = uptime
        self.offset = wall - uptime
        self.trusted = True
        self.boots = 1
        self._earlier_boots = -uptime

    @property
    def elapsed(self) -> float:
        """True seconds since the simulation began, across reboots."""
        return self._earlier_boots + self.now

    def uptime(self) -> float:
        return self.now

    def wall(self) -> float:
        return self.now + self.offset

    def boot_id(self) -> str:
        return f"{self.boots * 0x9E3779 % 0x1000000:06x}"

    def is_trusted(self) -> bool:
        return self.trusted

    def reboot(self, off_for: float) -> None:
        passed, self.now = self.now + off_for, 20.0
        self._earlier_boots += passed
        self.offset += passed
        self.boots += 1


class Simulator(Scheduler):
    """A scheduler on the simulated clock. A task that spends time holds up only its own lane."""

    clock: SimulatedClock

    def __init__(self, clock: SimulatedClock) -> None:
        super().__init__(clock)
        self._busy_until: dict[Lane, float] = {}

    def run_for(self, seconds: float) -> None:
        end = self.clock.now + seconds
        while self._step(end):
            pass
        self.clock.now = end

    def hold(self, lane: str, seconds: float) -> None:
        """Let nothing in that lane run for so long."""
        self._busy_until[self.lanes[lane]] = self.clock.now + seconds

    def finish(self, job: Job) -> None:
        while not job.is_done:
            self._step(inf)

    def _step(self, end: float) -> bool:
        now, soonest, chosen = self.clock.now, end, None
        for lane in self.lanes.values():
            if job := lane.next_job():
                begins = max(job.due, now, self._busy_until.get(lane, 0))
                if begins < soonest:
                    soonest, chosen = begins, (lane, job)
        if chosen:
            self.clock.now = soonest
            chosen[1].step()
            self._busy_until[chosen[0]], self.clock.now = self.clock.now, soonest
        return chosen is not None

    def _start(self, name: str, lane: Lane) -> None:
        """No thread: `_step` serves every lane."""
