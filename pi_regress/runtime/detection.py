"""Finding the sensors where the configuration names none: at the start, and now and then after."""

from collections.abc import Callable
from contextlib import suppress

from pi_regress.config.load import stored_sensors
from pi_regress.config.sensors import implied_sensors
from pi_regress.config.values import Config, LogConfig
from pi_regress.errors import DeviceError
from pi_regress.hardware.board import Board
from pi_regress.hardware.device import i2c_claim
from pi_regress.runtime.scheduler import Scheduler, Task, perform
from pi_regress.times import DAY

BUS = 1
REMEMBERED = 7 * DAY
LOOK_SECONDS = 15.0


class SensorFinder:
    """Names what is attached, and what lately was: a loose wire must not go unnoticed."""

    def __init__(self, board: Board, scheduler: Scheduler, journal: Callable[[str], None]) -> None:
        self._board, self._scheduler, self._journal = board, scheduler, journal
        self._strangers: set[int] = set()
        self.is_in_use = False
        self.newcomers: list[str] = []

    def __call__(self, log: LogConfig) -> list[str]:
        from pi_regress.sensors.detect import identify_chips, sensors_off_the_bus

        names, self.newcomers, self.is_in_use = self.newcomers, [], True
        try:
            steps = identify_chips(self._board, BUS, (), self._strangers)
            names += [chip.name for chip in self._scheduler.call(steps)]
        except DeviceError as error:
            self._journal(f"pi-regress: {error}")
        return names + sensors_off_the_bus(self._board) + stored_sensors(log, within=REMEMBERED)

    def watch(self, config: Config, on_newcomer: Callable[[], None]) -> Task[None]:
        """A task for the bus's lane, which ends when it finds a sensor that is not in use."""
        from pi_regress.sensors.detect import identify_chips, sensors_off_the_bus

        board, devices = self._board, [sensor.driver for sensor in config.sensors.values()]
        claims = {
            claim for device in (*devices, config.display) if device for claim in device.claims
        }
        in_use = {address for address in range(128) if i2c_claim(BUS, address) in claims}
        while not self.newcomers:
            yield board.clock.uptime() + LOOK_SECONDS
            names = sensors_off_the_bus(board)
            with suppress(DeviceError):  # the bus may be yet to come
                steps = identify_chips(board, BUS, in_use, self._strangers)
                names += [chip.name for chip in (yield from perform(steps, board.clock))]
            self.newcomers = list(
                implied_sensors(name for name in names if name not in config.sensors)
            )
        self._journal(f"pi-regress: found {', '.join(self.newcomers)}; starting again with it")
        on_newcomer()
