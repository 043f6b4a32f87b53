"""Readings printed by a user's own long-running program."""

from math import isfinite, nan

from pi_regress.errors import DeviceError
from pi_regress.hardware.board import Board
from pi_regress.sensors.base import MOST_CHANNELS, Sensor, Values
from pi_regress.sensors.lines import readings_in
from pi_regress.sensors.program import Program
from pi_regress.settings.setting import Setting
from pi_regress.steps import Steps
from pi_regress.times import SECOND

LEAST_PATIENCE = 30.0


class Command(Sensor):
    """A program as a sensor. Each sample is the newest reading that it printed for each channel."""

    options = ("command",)
    lane = None  # starting and stopping a program blocks
    fastest = 20

    def __init__(self, settings: Setting) -> None:
        super().__init__(settings)
        self._arguments = [item.text() for item in settings["command"].each()]
        if not settings["command"].is_list and " " in self._arguments[0]:
            settings["command"].fail("no shell is used; write a list, like [python3, /srv/read.py]")
        # After a calibration, `unit` is no longer that of the printed numbers.
        self._printed_units = {
            name.lower(): "" if entry["calibrate"] else entry["unit"].caption("")
            for name, entry in settings["channels"].named(MOST_CHANNELS)
        } or {"value": ""}
        self.channels = dict.fromkeys(self._printed_units, "")
        self.scale = repr(self._arguments)

    def set_up(self, board: Board) -> None:
        try:
            self._program = self.hold(Program(self._arguments))
        except OSError as error:
            problem = f"cannot start {self._arguments[0]}: {error.strerror}"
            raise DeviceError(problem, "cannot start") from None

    def measure(self) -> Steps[Values]:
        pause = min(self.every / SECOND / 5, 1.0)
        patience = max(LEAST_PATIENCE, 5 * self.every / SECOND)
        unread = ""
        for _ in range(round(patience / pause)):
            if lines := self._program.new_lines():
                if newest := self._newest_readings(lines):
                    values = (newest.get(name, nan) for name in self.channels)
                    return [value if isfinite(value) else None for value in values]
                unread = f"; the last was {lines[-1][:80].decode(errors='replace')!r}"
            yield pause
        expected = " ".join(f"{name}=NUMBER{unit}" for name, unit in self._printed_units.items())
        raise DeviceError(f"no line like `{expected}` came in {patience:g} s{unread}", "silent")

    def _newest_readings(self, lines: list[bytes]) -> dict[str, float]:
        newest: dict[str, float] = {}
        for line in dict.fromkeys(reversed(lines)):
            newest = readings_in(line.decode(errors="replace"), self._printed_units) | newest
            if len(newest) == len(self.channels):
                break
        return newest
