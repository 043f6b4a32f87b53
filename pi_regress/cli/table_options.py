"""Arguments that `fit` and `classify` share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from math import inf

from pi_regress.analysis.request import Request
from pi_regress.cli import options
from pi_regress.errors import InputError
from pi_regress.tables.table import Kind


def add_tables(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="a table, perhaps compressed; - is standard input"
    )
    parser.add_argument(
        "--x",
        required=True,
        action="append",
        metavar="COL[,COL...]",
        help="names, or numbers from 1",
    )
    parser.add_argument("--y", required=True, metavar="COL")
    parser.add_argument("--test", metavar="FILE", help="score the model on this table")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    options.add_range(parser)
    options.add_selection(parser)
    options.add_hints(parser)


def add_descent(parser: ArgumentParser) -> None:
    parser.add_argument("--learning-rate", type=_positive, metavar="RATE")
    parser.add_argument("--batch", type=whole(1, 32_768), metavar="ROWS")
    parser.add_argument("--epochs", type=whole(1, 1_000_000), metavar="N")


def request(arguments: Namespace, y_kind: Kind) -> Request:
    def limits(kind: Kind) -> tuple[float, float]:
        if kind == "date":
            return options.time_range(arguments)
        try:
            if kind == "number":
                return float(arguments.start or -inf), float(arguments.end or inf)
        except ValueError:
            pass
        raise InputError(
            "the table has no dates, so --from and --to need numbers, for a numeric first x"
        )

    is_limited = arguments.start or arguments.end
    hints, selection = options.hints(arguments), options.selection(arguments)
    return Request(
        arguments.x, arguments.y, hints, selection, y_kind, limits if is_limited else None
    )


def whole(least: int, most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise ArgumentTypeError(f"needs a whole number from {least} to {most}")
        return int(text)

    return read


def _positive(text: str) -> float:
    try:
        if 0 < float(text) < inf:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError("needs a number above 0")
