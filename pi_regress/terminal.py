"""Text for a terminal: aligned columns, a framed display, a screen that redraws in place."""

import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest


def columns(rows: Sequence[Sequence[str]], right: Sequence[int] = ()) -> list[str]:
    """`right` are the columns to align on the right."""
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    return [
        "  ".join(
            cell.rjust(widths[index]) if index in right else cell.ljust(widths[index])
            for index, cell in enumerate(row)
            if widths[index]
        ).rstrip()
        for row in rows
    ]


def framed(lines: Sequence[str]) -> list[str]:
    rule = "─" * max(map(len, lines), default=0)
    return [f"┌{rule}┐", *(f"│{line}│" for line in lines), f"└{rule}┘"]


@contextmanager
def live_screen() -> Iterator[Callable[[Sequence[str]], None]]:
    """A function that shows a frame: over the last one in a terminal, after it in a pipe."""
    if not sys.stdout.isatty():
        yield lambda lines: print(*lines, "", sep="\n", flush=True)
        return

    def show(lines: Sequence[str]) -> None:
        width, height = shutil.get_terminal_size()
        visible = "\n".join(f"{line[: width - 1]}\x1b[K" for line in lines[:height])
        print(f"\x1b[H{visible}\x1b[J", end="", flush=True)

    print("\x1b[?25l\x1b[2J", end="")
    try:
        yield show
    finally:
        print("\x1b[?25h")
