"""A message on the display when there is no daemon to show one."""

from contextlib import suppress
from pathlib import Path

from pi_regress.config.file import open_document
from pi_regress.displays.base import Display, Screen
from pi_regress.displays.registry import read_display
from pi_regress.errors import ConfigError, DeviceError
from pi_regress.hardware.board import Board
from pi_regress.outputs.layout import Layout
from pi_regress.runtime.display_task import paint
from pi_regress.runtime.scheduler import Scheduler
from pi_regress.settings import document
from pi_regress.settings.setting import Setting


def leave_notice(config_file: Path | None, board: Board, heading: str, text: str) -> None:
    if display := _display_of(config_file):
        with suppress(DeviceError):
            screen = Screen(Layout(display.columns, display.rows).message(heading, text))
            Scheduler(board.clock).call(paint(display, board, screen))


def _display_of(config_file: Path | None) -> Display | None:
    """The configured display if that much can be read, or else any LCD that answers."""
    try:
        return read_display(open_document(config_file)[0]["display"])
    except ConfigError:
        return read_display(Setting(document.Node(1, None), ""))
