"""Sample, fit, log and display until stopped."""

import signal
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from functools import partial

from pi_regress.cli import options
from pi_regress.config.load import load, stored_sensors
from pi_regress.config.values import Config, LogConfig
from pi_regress.errors import ConfigError, DeviceError, PiRegressError
from pi_regress.hardware.board import Board
from pi_regress.hardware.i2c import BusUnavailable
from pi_regress.runtime.daemon import Daemon
from pi_regress.runtime.notice import leave_notice
from pi_regress.runtime.scheduler import Scheduler
from pi_regress.times import DAY

REMEMBERED = 7 * DAY


def add_arguments(parser: ArgumentParser) -> None:
    options.add_config(parser)
    options.add_duration(parser)


def run(arguments: Namespace) -> None:
    board = Board()
    scheduler = Scheduler(board.clock)
    try:
        config = load(arguments.config, partial(detect, board, scheduler))
    except ConfigError as error:
        heading = f"config line {error.line}" if error.line else "config error"
        leave_notice(
            arguments.config, board, heading, error.problem.partition(": ")[2] or error.problem
        )
        raise
    if not config.sensors:
        raise PiRegressError("no sensor was found; `pi-regress scan` says what to fix")
    _refuse_if_no_sensor_has_a_bus(config, board)
    daemon = Daemon(config, board, scheduler, _journal)
    daemon.stops_at = board.clock.uptime() + arguments.seconds
    for stop_signal in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(stop_signal, lambda *_: daemon.stop())
    scheduler.finish(daemon.job)


def _journal(line: str) -> None:
    with suppress(OSError):  # stderr may be on the very disk that has failed
        print(line, file=sys.stderr, flush=True)


def detect(board: Board, scheduler: Scheduler, log: LogConfig) -> list[str]:
    """What is there, and what lately was: a wire that is loose at boot must not go unnoticed."""
    from pi_regress.sensors.detect import identify_chips, sensors_off_the_bus

    names = []
    try:
        names = [chip.name for chip in scheduler.call(identify_chips(board, 1))]
    except DeviceError as error:
        _journal(f"pi-regress: {error}")
    return names + sensors_off_the_bus(board) + stored_sensors(log, within=REMEMBERED)


def _refuse_if_no_sensor_has_a_bus(config: Config, board: Board) -> None:
    """While any sensor can work the daemon runs, and reports the others as down."""
    errors = []
    for sensor in config.sensors.values():
        try:
            if sensor.driver.bus is not None:
                board.bus(sensor.driver.bus)
        except BusUnavailable as error:
            errors.append(error)
    if len(errors) == len(config.sensors):
        raise errors[0]
