"""Following the wall clock, which only labels."""

from math import inf

from pi_regress.hardware.clock import Clock
from pi_regress.report.report import Event
from pi_regress.storage.rows import ClockState
from pi_regress.times import SECOND, Millis

STEP = 500  # NTP slews both clocks alike, so any real change in their difference is a step
TRUST_CHECK_SECONDS = 2.0


class WallClock:
    """Keeps the wall clock's `state`, and tells when it is stepped or becomes trusted."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._checked = -inf
        self.state = ClockState(self._offset(), clock.is_trusted())

    def update(self, now: float) -> list[Event]:
        offset, is_trusted = self.state
        events, uptime = [], round(now * SECOND)
        if abs(self._offset() - offset) > STEP and abs((stepped := self._offset()) - offset) > STEP:
            events.append(Event(uptime, "clock_step", {"by_s": (stepped - offset) / SECOND}))
            offset, is_trusted = stepped, self._clock.is_trusted()
        elif not is_trusted and now - self._checked >= TRUST_CHECK_SECONDS:
            self._checked, is_trusted = now, self._clock.is_trusted()
        if is_trusted and not self.state.is_trusted:
            events.append(Event(uptime, "clock_set", {}))
        self.state = ClockState(offset, is_trusted)
        return events

    def _offset(self) -> Millis:
        """A pause between the two readings looks like a step, which is why `update` looks twice."""
        return round((self._clock.wall() - self._clock.uptime()) * SECOND)
