"""Start a new run, or empty a sliding window. The stored samples stay."""

from argparse import ArgumentParser, Namespace

from pi_regress.cli import options
from pi_regress.control.client import ask


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("fit", nargs="?", help="default: each `window: run`, or if none, every fit")
    parser.add_argument("--label", metavar="TEXT", help="a name for the run, such as a part number")
    options.add_config(parser)


def run(arguments: Namespace) -> None:
    request = {"ask": "reset", "fit": arguments.fit, "label": arguments.label}
    answer = ask(options.log_dir(arguments.config), request)
    print(f"Reset {', '.join(answer['reset'])}.")
