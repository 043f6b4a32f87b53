"""What the page is made from, fetched once for all its viewers."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pi_regress.config.load import load
from pi_regress.control.client import Message, ask
from pi_regress.errors import PiRegressError
from pi_regress.history.query import ChannelHistory
from pi_regress.outputs.runs import Row, stored_runs
from pi_regress.report.report import Status
from pi_regress.storage.commands import COLUMNS, StoredCommand, stored_commands
from pi_regress.times import SECOND, Millis, parse_timestamp

FRESH_SECONDS = 1.0
PATIENCE_SECONDS = 2.0
MOST_HISTORIES = 3


class Sources:
    """The daemon's status, the configuration and the record, each kept while it holds."""

    def __init__(
        self, config_file: Path | None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._config_file, self._clock = config_file, clock
        self.config = load(config_file)
        self._asking = threading.Lock()
        self._answer: Status | str = ""
        self._expires = 0.0
        self._commands = lru_cache(1)(lambda _: stored_commands(self.config.log.dir))
        self.history = lru_cache(MOST_HISTORIES)(lambda each: ChannelHistory(self.config, each))
        self._runs = lru_cache(1)(lambda _: stored_runs(self.config))

    def status(self) -> Status:
        """With every fit's plot. However many ask, the daemon is asked once a second."""
        if not self._asking.acquire(timeout=PATIENCE_SECONDS):
            raise PiRegressError("the daemon does not answer")
        try:
            if self._clock() >= self._expires:
                self._answer = self._ask_status()
                self._expires = self._clock() + FRESH_SECONDS
            answer = self._answer
        finally:
            self._asking.release()
        if isinstance(answer, str):
            raise PiRegressError(answer)
        return answer

    def act(self, request: Message) -> Message:
        try:
            return ask(self.config.log.dir, request)
        finally:
            self._expires = 0.0

    def now(self) -> Millis:
        """By the clock that stamps the record, which in the demo runs fast."""
        with suppress(PiRegressError):
            return parse_timestamp(self.status()["time"])
        return round(time.time() * SECOND)

    def commands(self) -> list[StoredCommand]:
        return self._commands(self._version())

    def runs(self) -> list[Row]:
        return self._runs(self._version())

    def _version(self) -> tuple[int, ...]:
        """It changes whenever a command is stored."""
        paths = (self.config.log.dir / name for name in COLUMNS)
        return tuple(path.stat().st_size for path in paths if path.exists())

    def _ask_status(self) -> Status | str:
        """Or else, why there is none."""
        try:
            status = ask(self.config.log.dir, {"ask": "plots"})
        except PiRegressError as error:
            return str(error)
        if not status["sensors"].keys() <= self.config.sensors.keys():  # it has found another
            with suppress(PiRegressError):
                self.config = load(self._config_file, lambda _: status["sensors"])
        return status
