"""The fit log's format: one logfmt line for each fit or event."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from pi_regress.report.fields import FIELDS, TEXT
from pi_regress.report.report import Event, Report
from pi_regress.storage import damage, files
from pi_regress.storage.rows import ClockState
from pi_regress.times import parse_timestamp, timestamp

FIT_LOG = "fits.log"
ROTATED = "fits-[0-9]*.log"
_BARE = re.compile(r"""[^\s"'=\\\x00-\x1f\x7f]+""")
_FIELD = re.compile(rf'(\w+)=("(?:[^"\\]|\\.)*"|{_BARE.pattern})(?: |$)')
_LINE = re.compile(rf"(?=time=\S{{24}} (?:fit|event)=)(?:{_FIELD.pattern})+")
_NUMBERS = {key for key, field in FIELDS.items() if field.unit is not TEXT}


def format_lines(item: Report | Event, clock: ClockState) -> str:
    start = f"time={timestamp(item.time + clock.offset)} "
    end = "\n" if clock.is_trusted else " clock=unset\n"
    if isinstance(item, Report):
        return "".join([start + logfmt(report.fields()) + end for report in item.fits])
    return start + logfmt({"event": item.name, **item.fields}) + end


def logfmt(fields: Mapping[str, object]) -> str:
    """
    >>> print(logfmt({"slope": 1 / 3, "r2": None, "unit": 'in "Hg"/h'}))
    slope=0.3333333 unit="in \\"Hg\\"/h"
    """
    pairs = []
    for key, value in fields.items():
        if type(value) is float:
            pairs.append(f"{key}={value + 0.0:.7g}")
        elif type(value) is int:
            pairs.append(f"{key}={value}")
        elif isinstance(value, list):  # coefficients, whose every digit can matter
            pairs.append(f"{key}={','.join('' if item is None else repr(item) for item in value)}")
        elif value is not None:
            pairs.append(f"{key}={_quoted(str(value))}")
    return " ".join(pairs)


def as_texts(fields: Mapping[str, object]) -> dict[str, str]:
    """The fields as a reader of the log would get them."""
    return _unquoted(_FIELD.findall(logfmt(fields)))


def _unquoted(pairs: list[tuple[str, str]]) -> dict[str, str]:
    return {key: json.loads(text) if text[0] == '"' else text for key, text in pairs}


@lru_cache(1024)
def _quoted(text: str) -> str:
    return text if _BARE.fullmatch(text) else json.dumps(text, ensure_ascii=False)


def parse_line(line: str) -> dict[str, str]:
    """Raise ValueError for a damaged line."""
    if not _LINE.fullmatch(line):
        raise ValueError("not a line of the fit log")
    pairs = _FIELD.findall(line)
    fields = _unquoted(pairs)
    parse_timestamp(fields["time"])
    for key in fields.keys() & _NUMBERS:
        float(fields[key])
    if len(fields) < len(pairs):
        raise ValueError("two lines run into each other")
    return fields


def fit_logs(log_dir: Path) -> list[Path]:
    """Oldest first."""
    return [*files.listed(log_dir, ROTATED), log_dir / FIT_LOG]


def stored_lines(
    log_dir: Path, first: str = "", last: str = "~", containing: str = ""
) -> Iterator[dict[str, str]]:
    """The whole lines between two time stamps. Those sort as text, which saves parsing the rest."""
    for path in fit_logs(log_dir):
        for text in files.chunks(path):
            for line in text.split("\n")[:-1]:
                if first <= line[5:29] <= last and containing in line:
                    try:
                        yield parse_line(line.removesuffix("\r"))
                    except ValueError:
                        damage.report(path, "passing over its damaged lines")
