"""Arguments that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError
from math import inf
from pathlib import Path

from pi_regress.times import SECOND, parse_duration


def add_config(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help="default: the one that the service uses"
    )


def add_duration(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--for", dest="seconds", type=_seconds, default=inf, metavar="DURATION", help="such as 30s"
    )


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
