"""Run the stored samples, or tables standing in for sensors, through the fits at full speed."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from itertools import starmap

from pi_regress.cli import replay_options
from pi_regress.storage.fitlog import format_lines, logfmt


def add_arguments(parser: ArgumentParser) -> None:
    replay_options.add_arguments(parser)
    parser.add_argument("--by", metavar="COL", help="a replay for each value in this column")


def run(arguments: Namespace) -> None:
    for value, replay, first in replay_options.chosen_replays(arguments, arguments.by):
        texts: Iterable[str] = starmap(
            format_lines, replay_options.items_in_range(replay, first, arguments)
        )
        if value is not None:
            ending = f" {logfmt({'series': value})}\n"
            texts = (text.replace("\n", ending) for text in texts)
        sys.stdout.writelines(texts)
