"""Arguments that several commands share."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator, Sequence
from datetime import tzinfo
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pi_regress.errors import InputError, nearest
from pi_regress.times import SECOND, parse_duration, parse_moment

if TYPE_CHECKING:
    from pi_regress.tables.hints import Hints, Selection

Result = TypeVar("Result")
FOR_TABLES = ("dates", "decimal", "delimiter", "encoding", "sheet", "timezone", "where", "pool")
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
    zone = getattr(arguments, "timezone", None)
    try:
        start = parse_moment(arguments.start, zone=zone) if arguments.start else -inf
        end = parse_moment(arguments.end, is_end=True, zone=zone) if arguments.end else inf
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
    group.add_argument("--sheet", metavar="NAME", help="of a workbook")
    group.add_argument(
        "--timezone", type=_zone, metavar="ZONE", help="of local times, like Europe/London"
    )


def hints(arguments: Namespace) -> "Hints":
    from pi_regress.tables.hints import Hints

    delimiter, decimal = _DELIMITERS.get(arguments.delimiter), _DECIMAL_MARKS.get(arguments.decimal)
    return Hints(
        delimiter, decimal, arguments.dates, arguments.encoding, arguments.sheet, arguments.timezone
    )


def add_selection(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--where", action="append", type=pair, metavar="COL=VALUE", help="may be repeated"
    )
    parser.add_argument(
        "--pool", action="store_true", help="take several series, or a clock's restarts, as one"
    )


def selection(arguments: Namespace) -> "Selection":
    from pi_regress.tables.hints import Selection

    return Selection(arguments.where or (), arguments.pool)


def for_each_value(
    column: str, values: Sequence[str], make: Callable[[str], Result]
) -> Iterator[tuple[str, Result | None]]:
    """For `--by`. A value whose rows cannot be used is reported, and does not stop the others."""
    failures = 0
    for value in values:
        try:
            result = make(value)
        except InputError as error:
            if (failures := failures + 1) == len(values):
                raise InputError(f"{column}={value}: {error}") from None
            print(f"pi-regress: {column}={value} is left out: {error}", file=sys.stderr)
            result = None
        yield value, result


def pair(text: str) -> tuple[str, str]:
    left, equals, right = text.partition("=")
    if not (left.strip() and equals):
        raise ArgumentTypeError("needs a name, an equals sign and a value")
    return left.strip(), right.strip()


def log_dir(config: Path | None) -> Path:
    """Enough of the configuration to find the daemon, even if the rest has since been broken."""
    from pi_regress.config.file import open_document, read_log

    top, path = open_document(config)
    return read_log(top["log"], path).dir


def _zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo, available_timezones

    try:
        return ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        meant = nearest(name, available_timezones()) or "Europe/London"
        raise ArgumentTypeError(f"unknown zone {name[:40]!r}; write it like {meant}") from None


def _seconds(text: str) -> float:
    try:
        return parse_duration(text) / SECOND
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None
