"""The daemon's optional connections. One that cannot be opened is noted, and the rest go on."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from functools import partial
from typing import TYPE_CHECKING

from pi_regress.config.values import Config
from pi_regress.control.requests import RequestQueue
from pi_regress.control.server import ControlServer
from pi_regress.errors import DeviceError
from pi_regress.hardware.board import Board
from pi_regress.outputs.pins import AlarmPins
from pi_regress.runtime.button import Button

if TYPE_CHECKING:
    from pi_regress.outputs.mqtt import Mqtt


class Outputs(ExitStack):
    """The alarm pins, the button, the control socket, MQTT and the metrics."""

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

    def announce(self, event: Mapping[str, object]) -> None:
        if self._mqtt:
            self._mqtt.announce(event)
