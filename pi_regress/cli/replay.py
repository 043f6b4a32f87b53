"""Run the stored samples, or tables standing in for sensors, through the fits at full speed."""

import sys
from argparse import ArgumentParser, Namespace
from itertools import starmap

from pi_regress.cli import replay_options
from pi_regress.storage.fitlog import format_lines


def add_arguments(parser: ArgumentParser) -> None:
    replay_options.add_arguments(parser)


def run(arguments: Namespace) -> None:
    replay, first = replay_options.chosen_replay(arguments)
    items = replay_options.items_in_range(replay, first, arguments)
    sys.stdout.writelines(starmap(format_lines, items))
