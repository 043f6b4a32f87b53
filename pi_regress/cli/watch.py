"""Plot a fit's points and fitted curve live, beside what the display shows."""

import shutil
import time
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from itertools import zip_longest
from textwrap import wrap

from pi_regress.cli import options
from pi_regress.cli.status import remarks_on, slope_of, value_of, warnings
from pi_regress.control.client import Message, ask
from pi_regress.displays.numbers import number, r_squared
from pi_regress.displays.plot import rasterise
from pi_regress.terminal import framed, live_screen
from pi_regress.times import format_duration

_BRAILLE_BITS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))
POINT = "•"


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
        *remarks_on(fit),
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
    if not fit.get("plot") or not fit["plot"]["points"] or height < 5 or width < 24:
        return []
    points, curve = fit["plot"]["points"], fit["plot"]["curve"]
    xs, ys = zip(*points, *curve, strict=True)
    labels = {0: number(max(ys), 6, 9), height - 3: number(min(ys), 6, 9)}
    margin = max(map(len, labels.values()))
    across, down = width - margin - 1, height - 2
    dots, line = rasterise(points, curve, 2 * across, 4 * down)
    cells = [[0] * across for _ in range(down)]
    for x, y in line:
        cells[y // 4][x // 2] |= _BRAILLE_BITS[x % 2][y % 4]
    marked = {(x // 2, y // 4) for x, y in dots}
    rows = [
        f"{labels.get(row, ''):>{margin}}{'┤' if row in labels else '│'}"
        + "".join(
            chr(0x2800 + bits) if bits else POINT if (column, row) in marked else " "
            for column, bits in enumerate(cells[row])
        ).rstrip()
        for row in range(down)
    ]
    left, right = number(min(xs), 5), f"{number(max(xs), 5)} ({fit['x'][0]})"
    if fit["x"][0] == "time":
        left, right = f"{format_duration(max(xs) - min(xs))} earlier", "latest"
    axis = f"{' ' * margin}└{'─' * across}"
    return [*rows, axis, f"{' ' * margin} {left}{right:>{max(0, across - len(left))}}"]
