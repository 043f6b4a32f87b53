"""Readings printed by a user's own long-running program."""

import os
import re
import signal
import subprocess
from contextlib import suppress
from math import isfinite

from pi_regress.config.setting import Setting
from pi_regress.errors import DeviceError
from pi_regress.hardware.board import Board
from pi_regress.sensors.base import MOST_CHANNELS, Sensor, Values
from pi_regress.steps import Steps
from pi_regress.times import SECOND

LONGEST_LINE = 4096
LEAST_PATIENCE = 30.0
_PRIVATE_VARIABLES = ("NOTIFY_SOCKET", "CREDENTIALS_DIRECTORY")


class Program:
    def __init__(self, arguments: list[str]) -> None:
        environment = {k: v for k, v in os.environ.items() if k not in _PRIVATE_VARIABLES}
        self._process = subprocess.Popen(
            arguments,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            env=environment | {"PYTHONUNBUFFERED": "1"},
            process_group=0,
        )
        assert self._process.stdout is not None
        self._output = self._process.stdout
        os.set_blocking(self._output.fileno(), False)
        self._unfinished = b""

    def new_lines(self) -> list[bytes]:
        try:
            data = os.read(self._output.fileno(), 1 << 16)
        except BlockingIOError:
            return []
        if not data:
            status = self._process.poll()
            raise DeviceError(f"{self._process.args!r} ended, with status {status}", "it ended")
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        if len(self._unfinished) > LONGEST_LINE:
            raise DeviceError(f"the program printed over {LONGEST_LINE} bytes without a new line")
        return lines

    def close(self) -> None:
        self._output.close()
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(self._process.pid, signal.SIGTERM)
            self._process.wait(1)
        self._process.kill()
        self._process.wait()


class Command(Sensor):
    """Each sample is the newest line of readings. Other lines are passed over."""

    options = ("command",)
    lane = None  # starting and stopping a program blocks
    fastest = 20

    def __init__(self, settings: Setting) -> None:
        super().__init__(settings)
        self._arguments = [item.text() for item in settings["command"].each()]
        if not settings["command"].is_list and " " in self._arguments[0]:
            settings["command"].fail("no shell is used; write a list, like [python3, /srv/read.py]")
        names = [name.lower() for name, _ in settings["channels"].named(MOST_CHANNELS)]
        self.channels = dict.fromkeys(names or ["value"], "")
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
            for line in reversed(self._program.new_lines()):
                unread = f"; the last was {line[:80].decode(errors='replace')!r}"
                if values := self._parse(line.decode(errors="replace")):
                    return values
            yield pause
        expected = " ".join(f"{name}=NUMBER" for name in self.channels)
        raise DeviceError(f"no line like `{expected}` came in {patience:g} s{unread}", "silent")

    def _parse(self, line: str) -> Values | None:
        """Read `21.5 40`, `21.5,40`, `temp=21.5 rh=40` or flat JSON."""
        # A comma straight before a digit stays in the value, so that `temp=21,5` is not 21.
        if pairs := re.findall(r'([\w-]+)"?\s*[=:]\s*((?:[^\s,;}]|,\d)+)', line.lower()):
            named = dict(pairs)
            cells = [named.get(name, "nan").replace("null", "nan") for name in self.channels]
            if not named.keys() & self.channels.keys():
                return None
        else:
            cells = re.split(r"\s*[,;]\s*|\s+", line.strip())
        with suppress(ValueError):
            if len(numbers := [float(cell) for cell in cells]) == len(self.channels):
                return [number if isfinite(number) else None for number in numbers]
        return None
