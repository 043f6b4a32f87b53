"""Sample, fit, log and display until stopped."""

import signal
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from functools import partial
from pathlib import Path

from pi_regress.cli import options
from pi_regress.config.load import load
from pi_regress.config.values import Config
from pi_regress.errors import ConfigError, PiRegressError
from pi_regress.hardware.board import Board
from pi_regress.hardware.i2c import BusUnavailable
from pi_regress.runtime.daemon import Daemon
from pi_regress.runtime.detection import BUS, SensorFinder
from pi_regress.runtime.notice import leave_notice
from pi_regress.runtime.scheduler import Scheduler

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


def add_arguments(parser: ArgumentParser) -> None:
    options.add_config(parser)
    options.add_duration(parser)


def run(arguments: Namespace) -> None:
    board = Board()
    serve(arguments.config, board, Scheduler(board.clock), arguments.seconds)


def serve(config_file: Path | None, board: Board, scheduler: Scheduler, seconds: float) -> None:
    """Run a daemon, and another in its place whenever a new sensor is found."""
    finder, daemons, signals = SensorFinder(board, scheduler, _journal), list[Daemon](), []

    def stop(number: int, _: object) -> None:
        signals.append(number)
        daemons[-1].stop()

    ends = None
    while not daemons or (finder.newcomers and not signals):
        config = _usable_config(config_file, board, finder)
        daemons[:] = [daemon := Daemon(config, board, scheduler, _journal)]
        ends = ends or board.clock.uptime() + seconds
        daemon.stops_at = 0 if signals else ends
        for number in STOP_SIGNALS:
            signal.signal(number, stop)
        if finder.is_in_use:
            watch = finder.watch(config, partial(daemon.stop, is_replaced=True))
            scheduler.spawn(f"i2c-{BUS}", watch)
        scheduler.finish(daemon.job)


def _journal(line: str) -> None:
    with suppress(OSError):  # stderr may be on the very disk that has failed
        print(line, file=sys.stderr, flush=True)


def _usable_config(config_file: Path | None, board: Board, finder: SensorFinder) -> Config:
    try:
        config = load(config_file, finder)
    except ConfigError as error:
        heading = f"config line {error.line}" if error.line else "config error"
        leave_notice(config_file, board, heading, error.problem)
        raise
    if not config.sensors:
        raise PiRegressError("no sensor was found; `pi-regress scan` says what to fix")
    errors = []
    for sensor in config.sensors.values():
        try:
            if sensor.driver.bus is not None:
                board.bus(sensor.driver.bus)
        except BusUnavailable as error:
            errors.append(error)
    # While any sensor can work the daemon runs, and reports the others as down.
    if len(errors) == len(config.sensors):
        raise errors[0]
    return config
