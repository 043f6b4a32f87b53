"""The daemon's optional connections. One that cannot be opened is noted, and the rest go on."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from functools import partial
from typing import TYPE_CHECKING

from pi_regress.config.values import Config
from pi_regress.control.client import Message
from pi_regress.control.requests import RequestQueue
from pi_regress.control.server import ControlServer
from pi_regress.errors import DeviceError
from pi_regress.hardware.board import Board
from pi_regress.outputs.pins import AlarmPins
from pi_regress.report.report import Status
from pi_regress.runtime.button import Button
from pi_regress.runtime.scheduler import Scheduler

if TYPE_CHECKING:
    from pi_regress.outputs.mqtt import Mqtt
    from pi_regress.runtime.notices import Notices


class Outputs(ExitStack):
    """The alarm pins, the button, the control socket, MQTT, the metrics and the notices."""

    def __init__(
        self,
        config: Config,
        board: Board,
        requests: RequestQueue,
        wake: Callable[[], None],
        note: Callable[..., None],
    ) -> None:
        super().__init__()
        self.control: ControlServer | None = None
        self.button: Button | None = None
        self._mqtt: Mqtt | None = None
        self._notices: Notices | None = None
        self.pins = self.enter_context(closing(AlarmPins(config.alarms, board, note)))
        try:
            self.control = self.enter_context(closing(ControlServer(config.log.dir, requests)))
        except OSError as error:
            note("control_down", cause=f"`status` and `reset` will not work: {error}")
        if config.button is not None:
            try:
                self.button = self.enter_context(closing(Button(board, config.button, wake)))
            except DeviceError as error:
                note("button_down", cause=str(error))
        status = partial(requests.ask, {"ask": "status"})
        if config.mqtt:
            from pi_regress.outputs.mqtt import Mqtt

            self._mqtt = self.enter_context(closing(Mqtt(config, status, note)))
        if config.metrics:
            from pi_regress.outputs.metrics import Metrics

            self.enter_context(closing(Metrics(config.metrics, status, note)))

    def start_notices(
        self,
        config: Config,
        scheduler: Scheduler,
        status: Callable[[], Status],
        note: Callable[..., None],
    ) -> None:
        """`status` is called in the main lane, so it must answer at once."""
        if config.notify:
            from pi_regress.runtime.notices import Notices

            self._notices = self.enter_context(closing(Notices(config, scheduler, status, note)))

    def answer_notify(self, request: Message) -> Message:
        if self._notices is None:
            return {"error": "the running daemon was started without `notify:`"}
        return self._notices.answer(request)

    def announce(self, event: Mapping[str, object]) -> None:
        if self._mqtt:
            self._mqtt.announce(event)
        if self._notices:
            self._notices.announce(event)
