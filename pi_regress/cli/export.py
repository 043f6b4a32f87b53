"""Write one CSV: the samples with sensors side by side, the fits, the runs or the typed points."""

import sys
from argparse import ArgumentParser, Namespace
from math import inf

from pi_regress.cli import options
from pi_regress.config.load import load
from pi_regress.errors import InputError
from pi_regress.outputs.csv_text import write_csv
from pi_regress.outputs.runs import POINT_COLUMNS, run_columns, stored_runs
from pi_regress.outputs.side_by_side import side_by_side
from pi_regress.report.fields import FIELDS
from pi_regress.storage import fitlog
from pi_regress.times import timestamp


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "what", nargs="?", choices=("samples", "fits", "runs", "points"), default="samples"
    )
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
    if arguments.what == "samples":
        sys.stdout.writelines(side_by_side(config, first, last, raw=arguments.raw))
    elif arguments.what == "fits":
        used = {key for fit in config.fits.values() for key in fit.info.keys}
        header = ["time", "fit", "state", *(key for key in FIELDS if key in used), "clock"]
        lines = fitlog.stored_lines(config.log.dir, first, last)
        write_csv(sys.stdout, header, (line for line in lines if "event" not in line))
    elif arguments.what == "runs":
        runs = [run for run in stored_runs(config) if first <= run["start"] <= last]
        write_csv(sys.stdout, run_columns(runs), runs)
    else:
        points = (run | point for run in stored_runs(config) for point in run["points"])
        write_csv(sys.stdout, POINT_COLUMNS, (p for p in points if first <= p["time"] <= last))
