"""Arguments that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

from pi_regress.errors import InputError
from pi_regress.times import SECOND, parse_duration, parse_moment

if TYPE_CHECKING:
    from pi_regress.tables.table import Hints

_DECIMAL_MARKS = {"point": ".", "comma": ","}
_DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "bar": "|"}


def add_config(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help="default: the one that the service uses"
    )


def add_duration(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--for", dest="seconds", type=_seconds, default=inf, metavar="DURATION", help="such as 30s"
    )


def add_range(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--from", dest="start", metavar="TIME", help="like 2027-01-02T05:45 (UTC), or 7d (ago)"
    )
    parser.add_argument(
        "--to", dest="end", metavar="TIME", help="likewise; a date takes in its whole day"
    )


def time_range(arguments: Namespace) -> tuple[float, float]:
    """In Unix milliseconds, both ends included."""
    try:
        start = parse_moment(arguments.start) if arguments.start else -inf
        end = parse_moment(arguments.end, is_end=True) if arguments.end else inf
    except ValueError as error:
        raise InputError(str(error)) from None
    if start > end:
        raise InputError("--from is later than --to")
    return start, end


def add_hints(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("where a table is ambiguous")
    styles = (
        "day-first",
        "month-first",
        "year-first",
        "hh:mm",
        "mm:ss",
        "unix",
        "compact",
        "excel",
        "none",
    )
    group.add_argument("--dates", choices=styles, metavar="STYLE", help=", ".join(styles))
    group.add_argument("--decimal", choices=_DECIMAL_MARKS)
    group.add_argument("--delimiter", choices=_DELIMITERS)
    group.add_argument("--encoding", metavar="NAME", help="if not UTF-8, UTF-16 or Windows-1252")


def hints(arguments: Namespace) -> "Hints":
    from pi_regress.tables.table import Hints

    delimiter, decimal = _DELIMITERS.get(arguments.delimiter), _DECIMAL_MARKS.get(arguments.decimal)
    return Hints(delimiter, decimal, arguments.dates, arguments.encoding)


def log_dir(config: Path | None) -> Path:
    """Enough of the configuration to find the daemon, even if the rest has since been broken."""
    from pi_regress.config.file import open_document, read_log

    top, path = open_document(config)
    return read_log(top["log"], path).dir


def _seconds(text: str) -> float:
    try:
        return parse_duration(text) / SECOND
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None
