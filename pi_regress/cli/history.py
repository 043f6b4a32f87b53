"""Plot a channel's stored readings, and fit a line to exactly those rows."""

import json
import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from time import monotonic
from typing import Any

from pi_regress.cli import options
from pi_regress.config.load import load
from pi_regress.config.values import Channel, Config
from pi_regress.errors import InputError, unknown
from pi_regress.history.paths import day_of, sample_files
from pi_regress.history.query import ChannelHistory, Overview
from pi_regress.outputs.chart import DOUBTFUL, FITTED, Band, band_chart
from pi_regress.report.numbers import number, r_squared
from pi_regress.times import DAY, UNIT_NAMES, UNITS, timestamp

PLOT_ROWS = 16
QUIET_SECONDS = 1.0


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("channel", metavar="SENSOR.CHANNEL", help="such as room.pressure")
    options.add_range(parser)
    parser.add_argument(
        "--per", metavar="UNIT", help="s, min, h, d or w; default: as the channel's fit, or h"
    )
    parser.add_argument("--json", action="store_true", help="the fit and the plot's points")
    options.add_config(parser)


def run(arguments: Namespace) -> None:
    config, (start, end) = load(arguments.config), options.time_range(arguments)
    channel = _channel(config, arguments.channel)
    usual = next((fit.per for fit in config.fits.values() if fit.y == channel), "h")
    if not (per := UNIT_NAMES.get((arguments.per or usual).lower())):
        raise InputError(f"--per: {unknown('unit', arguments.per, UNITS)}")
    history, began = ChannelHistory(config, channel), monotonic()

    def show_progress(day: str) -> None:
        if monotonic() - began > QUIET_SECONDS and sys.stderr.isatty():
            print(f"summarising {day}\r", end="", file=sys.stderr, flush=True)

    history.on_progress = show_progress
    overview = history.overview(start, end)
    if sys.stderr.isatty():
        print("\x1b[K", end="", file=sys.stderr, flush=True)
    if arguments.json:
        print(json.dumps(_message(overview, channel, per)))
    elif overview.n:
        print(*_text(overview, channel, per), sep="\n")
    elif days := sorted(map(day_of, sample_files(config, channel.sensor))):
        stored = f"its samples are from {days[0]} to {days[-1]}"
        raise InputError(f"{channel} has no valid readings in that range; {stored}")
    else:
        raise InputError(f"nothing of {channel} is stored in {config.log.dir} yet")


def _channel(config: Config, name: str) -> Channel:
    known = {str(c): c for sensor in config.sensors.values() for c in sensor.channels.values()}
    wanted = name.casefold()
    found = [c for c in known.values() if wanted in (str(c).casefold(), c.sensor.casefold())]
    if len(found) > 1:
        raise InputError(f"{name} has several channels; choose from {', '.join(map(str, found))}")
    if not found:
        raise InputError(unknown("channel", name, known))
    return found[0]


def _message(overview: Overview, channel: Channel, per: str) -> dict[str, Any]:
    n, slope, intercept, r2, ci95, low, high, buckets = overview
    points = [
        {"time": timestamp(b.time), "min": b.low, "mean": b.mean, "max": b.high, "n": b.n}
        | {"clock": "set" if b.is_trusted else "unset", "follows_gap": b.follows_gap}
        for b in buckets
    ]
    return {
        "channel": str(channel),
        "unit": f"{channel.unit}/{per}",
        "n": n,
        "slope": slope and slope * UNITS[per],
        "intercept": intercept,
        "r2": r2,
        "ci95": ci95 and ci95 * UNITS[per],
        "min": low,
        "max": high,
        "points": points,
    }


def _text(overview: Overview, channel: Channel, per: str) -> Iterator[str]:
    n, slope, _, r2, ci95, low, high, buckets = overview
    extremes = f"{low:.6g} to {high:.6g} {channel.unit}".rstrip()
    yield f"{channel}: {n:,} reading{'s' * (n > 1)}, {extremes}"
    first, last, line = buckets[0].time, buckets[-1].time, []
    if slope is not None:
        interval = "" if ci95 is None else f" ± {number(ci95 * UNITS[per], 2)}"
        rate = f"{number(slope * UNITS[per], 4)}{interval} {channel.unit}/{per}"
        yield f"slope {rate}, R² {r_squared(r2, 3)}"
        x, y = sum(b.time * b.n for b in buckets) / n, sum(b.mean * b.n for b in buckets) / n
        line = [(time, y + slope * (time - x)) for time in (first, last)]
    bands: list[list[Band]] = []
    for bucket in buckets:
        if bucket.follows_gap or not bands:
            bands.append([])
        bands[-1].append(Band(*bucket[:4], is_doubtful=not bucket.is_trusted))
    # A bucket's time is its middle, so a long range's ends are known only roughly.
    digits = len("2027-01-02" if last - first > 3 * DAY else "2027-01-02T05:45")
    left, right = (timestamp(time)[:digits].replace("T", " ") for time in (first, last))
    width = max(46, min(shutil.get_terminal_size().columns - 1, 120))
    yield ""
    yield from band_chart(bands, line, (left, f"{right} UTC"), width, PLOT_ROWS)
    keys = [f"{FITTED * 3} the fitted line"] * bool(line)
    if not all(bucket.is_trusted for bucket in buckets):
        keys.append(f"{DOUBTFUL * 3} the clock was not set, so these times may be wrong")
    if keys:
        yield "    ".join(keys)
