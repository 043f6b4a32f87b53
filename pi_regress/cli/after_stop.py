"""Run by systemd after the daemon has ended. If it could not clear the display, this does."""

import os
from argparse import ArgumentParser, Namespace

from pi_regress.cli import options
from pi_regress.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    options.add_config(parser)


def run(arguments: Namespace) -> None:
    left_its_own_notice = ("0", str(InputError.exit_code))
    if os.environ.get("EXIT_STATUS") not in left_its_own_notice:
        from pi_regress.hardware.board import Board
        from pi_regress.runtime.notice import leave_notice

        leave_notice(arguments.config, Board(), "not running", "see journalctl")
