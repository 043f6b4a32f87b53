"""Alarms on GPIO pins."""

from collections.abc import Callable, Mapping
from typing import Any

from pi_regress.config.values import AlarmConfig
from pi_regress.errors import DeviceError
from pi_regress.hardware.board import Board


class AlarmPins:
    """Output pins, each high while any of its alarms is on, and right from its first moment."""

    def __init__(
        self, alarms: Mapping[str, AlarmConfig], board: Board, note: Callable[..., None]
    ) -> None:
        self._board, self._note = board, note
        self._alarms: dict[int, list[str]] = {}
        for alarm in alarms.values():
            if alarm.pin is not None:
                self._alarms.setdefault(alarm.pin, []).append(alarm.name)
        self._outputs: dict[int, Any] = {}
        self._levels: dict[int, bool] = {}

    def update(self, alarms_on: Mapping[str, bool]) -> None:
        for pin, names in self._alarms.items():
            is_high = any(alarms_on[name] for name in names)
            if self._levels.get(pin) != is_high:
                self._levels[pin] = is_high
                self._drive(pin, is_high)

    def close(self) -> None:
        for output in self._outputs.values():
            output.close()

    def _drive(self, pin: int, is_high: bool) -> None:
        if pin in self._outputs:
            self._outputs[pin].value = is_high
            return
        try:
            self._outputs[pin] = self._board.pins().output(pin, high=is_high)
        except DeviceError as error:
            self._note("pin_down", pin=pin, cause=str(error))
