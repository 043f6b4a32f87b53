"""Write the stored samples, sensors side by side, or the stored fits, as one CSV."""

import csv
import sys
from argparse import ArgumentParser, Namespace
from math import inf

from pi_regress.cli import options
from pi_regress.config.load import load
from pi_regress.config.values import Config
from pi_regress.errors import InputError
from pi_regress.outputs.side_by_side import side_by_side
from pi_regress.report.fields import FIELDS, TEXT
from pi_regress.storage import fitlog
from pi_regress.times import timestamp

_TEXT_KEYS = {key for key, field in FIELDS.items() if field.unit is TEXT}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("what", nargs="?", choices=("samples", "fits"), default="samples")
    parser.add_argument(
        "--raw", action="store_true", help="readings as stored, with no calibration"
    )
    options.add_range(parser)
    options.add_config(parser)


def run(arguments: Namespace) -> None:
    config, (start, end) = load(arguments.config), options.time_range(arguments)
    if not config.log.dir.is_dir():
        raise InputError(f"nothing is stored in {config.log.dir} yet")
    # These times sort as text, which saves parsing each one.
    first, last = (
        "" if start == -inf else timestamp(int(start)),
        "~" if end == inf else timestamp(int(end)),
    )
    if arguments.what == "fits":
        _export_fits(config, first, last)
    else:
        sys.stdout.writelines(side_by_side(config, first, last, raw=arguments.raw))


def _export_fits(config: Config, first: str, last: str) -> None:
    used = {key for fit in config.fits.values() for key in fit.info.keys}
    header = ["time", "fit", "state", *(key for key in FIELDS if key in used), "clock"]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(header)
    for fields in fitlog.stored_lines(config.log.dir, first, last):
        if "event" not in fields:
            for key in fields.keys() & _TEXT_KEYS:
                fields[key] = _as_text(fields[key])
            writer.writerow(map(fields.get, header))


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from taking a user's unit or label for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
