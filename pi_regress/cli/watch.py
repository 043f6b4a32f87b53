"""Plot a fit's points and fitted curve live, beside what the display shows."""

import shutil
import time
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from itertools import zip_longest
from textwrap import wrap

from pi_regress.cli import options
from pi_regress.control.client import Message, ask
from pi_regress.outputs.chart import chart
from pi_regress.report.numbers import number, r_squared
from pi_regress.report.wording import remarks_on, slope_of, time_of, value_of, warnings
from pi_regress.terminal import framed, live_screen
from pi_regress.times import format_duration


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("fit", nargs="?", help="default: the one on the display")
    options.add_config(parser)
    options.add_duration(parser)


def run(arguments: Namespace) -> None:
    log_dir, request = options.log_dir(arguments.config), {"ask": "watch", "fit": arguments.fit}
    status, ends = ask(log_dir, request), time.monotonic() + arguments.seconds
    with suppress(KeyboardInterrupt), live_screen() as show:
        while True:
            width, height = shutil.get_terminal_size()
            show(frame(status, width - 1, height))
            if time.monotonic() + 1 > ends:
                return
            time.sleep(1)
            status = ask(log_dir, request)


def frame(status: Message, width: int, height: int) -> list[str]:
    fit, display = status["fits"].get(status["plotted"]), framed(status["display"])
    if fit is None:
        return display
    facts = [
        f"{fit['fit']} ({fit['state']}): {value_of(fit)}",
        f"slope {slope_of(fit)}",
        f"R² {r_squared(fit['r2'], 4)}, n = {fit['n'] or 0}",
        *remarks_on(fit, time_of(status)),
        *(f"ALARM {name}" for name, is_on in status["alarms"].items() if is_on),
        *warnings(status),
    ]
    beside = width - len(display[0]) - 2
    if beside >= 34:
        pairs = zip_longest(
            display, (p for fact in facts for p in wrap(fact, beside)), fillvalue=""
        )
        top = [f"{left:{len(display[0])}}  {right}".rstrip() for left, right in pairs]
    else:
        top = [*display, *(part for fact in facts for part in wrap(fact, max(width, 8)))]
    return [*top, "", *_chart(fit, width, height - len(top) - 1)]


def _chart(fit: Message, width: int, height: int) -> list[str]:
    if "plot" not in fit:
        return []
    xs = [x for x, _ in fit["plot"]["points"]]
    ends = number(min(xs), 5), f"{number(max(xs), 5)} ({fit['x'][0]})"
    if fit["x"][0] == "time":
        ends = f"{format_duration(max(xs) - min(xs))} earlier", "latest"
    return chart(fit["plot"]["points"], fit["plot"]["curve"], ends, width, height)
