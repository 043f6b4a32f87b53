"""Start a new run, or empty a sliding window. The stored samples stay."""

from argparse import ArgumentParser, Namespace

from pi_regress.cli import options
from pi_regress.control.client import ask


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("fit", nargs="?", help="default: each `window: run`, or if none, every fit")
    options.add_config(parser)


def run(arguments: Namespace) -> None:
    answer = ask(options.log_dir(arguments.config), {"ask": "reset", "fit": arguments.fit})
    print(f"Reset {', '.join(answer['reset'])}.")
