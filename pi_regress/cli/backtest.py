"""Say how the forecasts and alarms would have done, on the stored samples or on tables."""

import json
import shutil
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from pi_regress.analysis.backtest import Scorecard
from pi_regress.cli import replay_options
from pi_regress.errors import InputError
from pi_regress.outputs.chart import POINT, chart
from pi_regress.report.report import FitInfo, Report
from pi_regress.report.wording import quantity
from pi_regress.terminal import columns
from pi_regress.times import SECOND, UNITS, format_duration, parse_timestamp, timestamp

MOST_LISTED = 12
PLOT_ROWS = 12


def add_arguments(parser: ArgumentParser) -> None:
    replay_options.add_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object instead")


def run(arguments: Namespace) -> None:
    replay, first = replay_options.chosen_replay(arguments)
    engine = replay.stepper.engine
    infos = {name: fit.info for name, fit in engine.fits.items()}
    cards = {
        name: Scorecard(info.target) for name, info in infos.items() if info.target is not None
    }
    if not cards and not engine.alarms:
        raise InputError("there is nothing to test: give a fit a `target`, or add an alarm")
    for name in infos.keys() - cards.keys() - {each.config.fit for each in engine.alarms.values()}:
        engine.drop_fit(name)
    restarts: dict[str, list[str]] = {name: [] for name in infos}
    alarms: dict[str, list[dict[str, str | None]]] = {name: [] for name in engine.alarms}
    for item, clock in replay_options.items_in_range(replay, first, arguments):
        if isinstance(item, Report):
            for report in item.fits:
                if card := cards.get(report.fit.name):
                    card.update(item.time + replay.stepper.shift, report)
            continue
        when, fields = timestamp(item.time + clock.offset), item.fields
        if item.name == "alarm" and fields["state"] == "on":
            alarms[fields["alarm"]].append({"on": when, "off": None})
        elif item.name == "alarm" and alarms[fields["alarm"]]:
            alarms[fields["alarm"]][-1]["off"] = when
        elif item.name == "restart":
            restarts[fields["fit"]].append(when)
        if item.name in ("restart", "reset") and fields["fit"] in cards:
            cards[fields["fit"]].cut_short()
    for card in cards.values():
        card.cut_short()
    fits = {name: card.findings() | {"restarts": restarts[name]} for name, card in cards.items()}
    if arguments.json:
        print(json.dumps({"fits": fits, "alarms": alarms}, indent=2))
        return
    sections = [[*_forecasts(infos[n], fits[n]), *_plot(card)] for n, card in cards.items()]
    sections += [list(_alarm(name, spells)) for name, spells in alarms.items()]
    print("\n\n".join("\n".join(section) for section in sections))


def _forecasts(fit: FitInfo, found: dict[str, Any]) -> Iterator[str]:
    target = quantity(fit.target, fit.value_unit)
    yield f"{fit.name}: {target} was {_times('reached', found['reached'])}"
    if found["moments"]:
        error, ratio = found["median_error"] or 0, found["high_over_low"]
        rows = [
            ["had a forecast", f"{found['with_forecast']:.0%}", f"of {found['moments']:,} moments"],
            [
                "within 25%",
                f"{found['within_25']:.0%}",
                f"(the slope alone: {found['slope_within_25']:.0%})",
            ],
            [
                "range held the truth",
                f"{found['in_range']:.0%}",
                f"(high/low typically {ratio:.1f})" if ratio else "(mostly with no high end)",
            ],
            ["typical forecast", f"{abs(error):.0%}", "too long" if error > 0 else "too short"],
        ]
        yield from (
            f"  {line}"
            for line in columns(rows if found["with_forecast"] else rows[:1], right=(1,))
        )
    if found["cut_short"]:
        cause = "a refill, a reset or the end"
        yield f"  {found['cut_short']:,} moments cannot be judged, as {cause} came first;"
        yield f"  for {found['overdue']:,} of them, the range had run out by then"
    if restarts := found["restarts"]:
        yield f"  {_times('restarted', len(restarts))}: " + ", ".join(
            map(_minute, restarts[-MOST_LISTED:])
        )


def _plot(card: Scorecard) -> list[str]:
    """The forecasts of the last approach that reached the target, or else of the last one."""
    if not card.approaches:
        return []
    approach = max(reversed(card.approaches), key=lambda each: each.was_reached)
    first, last = approach.moments[0], approach.moments[-1]
    longest = max(approach.truth(first), 1)
    unit = format_duration(longest * SECOND).split()[1]
    size = UNITS.get(unit, 365.25 * UNITS["d"]) / SECOND
    ceiling = 2 * longest if approach.was_reached else 10 * longest
    points = [
        (m.time, float(f"{min(m.likely, ceiling) / size:.3g}"))
        for m in approach.moments
        if m.likely < 1e300
    ]
    truth = [
        (m.time, float(f"{approach.truth(m) / size:.3g}"))
        for m in (first, last)
        if approach.was_reached
    ]
    ends = (
        f"{format_duration(longest * SECOND)} before",
        "reached" if approach.was_reached else "cut short",
    )
    lines = chart(points, truth, ends, min(shutil.get_terminal_size().columns - 3, 76), PLOT_ROWS)
    legend = f"Time to go, in {unit}: {POINT} as forecast" + ", ⠒⠒ as it turned out" * bool(truth)
    return ["", *(f"  {line}" for line in (legend, *lines))] if lines else []


def _alarm(name: str, spells: list[dict[str, Any]]) -> Iterator[str]:
    yield f"Alarm {name} {_times('fired', len(spells))}" + ", last:" * (len(spells) > MOST_LISTED)
    for spell in spells[-MOST_LISTED:]:
        on, off = spell["on"], spell["off"]
        length = off and format_duration(parse_timestamp(off) - parse_timestamp(on))
        yield f"  {_minute(on)} " + (
            f"to {_minute(off)} ({length})" if off else "and still on at the end"
        )


def _times(verb: str, count: int) -> str:
    return {0: f"never {verb}", 1: f"{verb} once"}.get(count, f"{verb} {count:,} times")


def _minute(stamp: str) -> str:
    return f"{stamp[:16]}Z"
