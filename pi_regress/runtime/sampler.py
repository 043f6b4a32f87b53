"""Reading one sensor on time, whatever it does."""

from collections import deque
from contextlib import suppress
from math import inf, isfinite, nan

from pi_regress.config.values import SensorConfig
from pi_regress.errors import DeviceError
from pi_regress.hardware.board import Board
from pi_regress.inputs import Samples
from pi_regress.report.report import Event
from pi_regress.runtime.scheduler import Task, perform
from pi_regress.steps import as_steps
from pi_regress.storage.rows import source_of
from pi_regress.times import SECOND, Millis

BRISK_SECONDS = 0.1
PROMPT_RETRIES = 3
RETRY_SECONDS = (1.0, 10.0)
FIRST_PROBATION, LONGEST_PROBATION_SECONDS = 3, 600


class Sampler:
    """Reads one sensor in its `task`, and keeps the rows until the main thread calls `take`."""

    def __init__(self, sensor: SensorConfig, board: Board, events: deque[Event]) -> None:
        self.sensor, self._board, self._events = sensor, board, events
        self.source = source_of(sensor)
        self._period = sensor.every / SECOND
        self._rows: deque[tuple[Millis, list[float]]] = deque()
        self.errors = self.missed = 0
        self.fault: DeviceError | None = None
        self._is_down = False
        self._good = 0
        self._probation, self._came_up = FIRST_PROBATION, -inf
        self._told_of: set[str] = set()

    def task(self) -> Task[None]:
        driver, clock, failures = self.sensor.driver, self._board.clock, 0
        try:
            while True:
                try:
                    driver.close()
                    yield from perform(as_steps(driver.set_up(self._board)), clock)
                    self._tell_what_it_lacks()
                    yield from self._sample()
                except Exception as error:  # a plug-in's too: no driver may stop the others
                    failures = 1 if self._good else failures + 1
                    self._failed(error)
                least = RETRY_SECONDS[0] if failures > PROMPT_RETRIES else 0
                yield clock.uptime() + min(max(self._period, least), RETRY_SECONDS[1])
        finally:
            with suppress(Exception):
                driver.close()

    def take(self, after: Millis, until: Millis) -> Samples | None:
        """The rows up to `until`. One stamped just as the last call was made is moved past it."""
        rows, taken = self._rows, []
        while rows and rows[0][0] <= until:
            taken.append(rows.popleft())
        if not taken:
            return None
        times = [time if time > after else after + 1 for time, _ in taken]
        columns = zip(
            self.sensor.channels, zip(*(row for _, row in taken), strict=True), strict=True
        )
        return Samples(self.sensor.name, self.source, times, dict(columns))

    def _sample(self) -> Task[None]:
        driver, clock, period = self.sensor.driver, self._board.clock, self._period
        origin, tick, width = clock.uptime(), 0, len(self.sensor.channels)
        while True:
            tick += 1
            # Waking up costs more than all the rest. At a brisk rate, a chip that holds its
            # result is read when the next measurement is due anyway.
            wait_until = (
                origin + tick * period if driver.holds_result and period <= BRISK_SECONDS else 0.0
            )
            values = yield from perform(as_steps(driver.measure()), clock, wait_until)
            row = [
                nan if value is None or not isfinite(value) else float(value) for value in values
            ]
            if len(row) != width:
                raise DeviceError(f"the driver gave {len(row)} readings for {width} channels")
            self._rows.append((round(clock.uptime() * SECOND), row))
            self._good += 1
            if self._is_down:
                self._recovering()
            if not wait_until:
                yield origin + tick * period
            # Take up the nearest tick. Those that have passed are counted, never made up.
            if (overdue := round((clock.uptime() - origin) / period) - tick) > 0:
                self.missed += overdue
                tick += overdue

    def _failed(self, error: Exception) -> None:
        if not isinstance(error, DeviceError):
            brief = "no answer" if isinstance(error, OSError) else "bad data"
            error = DeviceError(f"{type(error).__name__}: {error}", brief)
        self.errors, self.fault, self._good = self.errors + 1, error.with_traceback(None), 0
        if not self._is_down:
            # A sensor that keeps relapsing must stay well for longer, or it would fill the log.
            is_relapse = (
                self._board.clock.uptime() - self._came_up < 4 * self._probation * self._period
            )
            longest = max(FIRST_PROBATION, int(LONGEST_PROBATION_SECONDS / self._period))
            self._probation = min(4 * self._probation, longest) if is_relapse else FIRST_PROBATION
            self._is_down, self._errors_before = True, self.errors - 1
            self._tell("sensor_down", cause=str(error))

    def _recovering(self) -> None:
        self.fault = None
        if self._good >= self._probation:
            self._is_down, self._came_up = False, self._board.clock.uptime()
            self._tell("sensor_up", errors=self.errors - self._errors_before)

    def _tell_what_it_lacks(self) -> None:
        for channel, cause in self.sensor.driver.lacks.items():
            if channel in self.sensor.channels and channel not in self._told_of:
                self._told_of.add(channel)
                self._tell("channel_missing", channel=channel, cause=cause)

    def _tell(self, name: str, **fields: object) -> None:
        now = round(self._board.clock.uptime() * SECOND)
        self._events.append(Event(now, name, {"sensor": self.sensor.name, **fields}))
