"""A plot in a terminal: points with a curve in Braille, or ranges of values with a line."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from pi_regress.displays.plot import Pixels, joined, rasterise
from pi_regress.report.report import Points

_BRAILLE_BITS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))
POINT, FITTED, DOUBTFUL = "•", "·", "?"


class Band(NamedTuple):
    """The values at one x."""

    x: float
    low: float
    mean: float
    high: float
    is_doubtful: bool


def chart(
    points: Points, curve: Points, ends: tuple[str, str], width: int, height: int
) -> list[str]:
    """`ends` label the x axis. Empty where there is no room, or nothing to show."""
    if not points or height < 5 or width < 24:
        return []
    ys = [y for _, y in (*points, *curve)]
    labels, across, down = _room(min(ys), max(ys), width, height)
    dots, line = rasterise(points, curve, 2 * across, 4 * down)
    marks = {(x // 2, y // 4): POINT for x, y in dots}
    return _drawn(line, marks, labels, "─" * across, ends, down)


def band_chart(
    bands: Sequence[Sequence[Band]], line: Points, ends: tuple[str, str], width: int, height: int
) -> list[str]:
    """Each series of `bands` is drawn joined up, and `line` dotted. The axis marks doubtful x."""
    every = [band for series in bands for band in series]
    left, right = min(band.x for band in every), max(band.x for band in every)
    bottom, top = min(band.low for band in every), max(band.high for band in every)
    labels, across, down = _room(bottom, top, width, height)

    def column(x: float) -> int:
        return round(((x - left) / (right - left) if right > left else 0.5) * (2 * across - 1))

    def row(y: float) -> int:
        return round(((top - y) / (top - bottom) if top > bottom else 0.5) * (4 * down - 1))

    dots = {(column(b.x), y) for b in every for y in range(row(b.high), row(b.low) + 1)}
    for series in bands:
        dots |= joined((column(band.x), row(band.mean)) for band in series)
    fitted = joined((column(x), row(y)) for x, y in line)
    marked = {(x // 2, y // 4) for x, y in fitted if x % 4 == 0}
    doubtful = {column(band.x) // 2 for band in every if band.is_doubtful}
    for a, b in (pair for series in bands for pair in pairwise(series)):
        if a.is_doubtful and b.is_doubtful:
            doubtful.update(range(column(a.x) // 2, column(b.x) // 2))
    axis = "".join(DOUBTFUL if cell in doubtful else "─" for cell in range(across))
    return _drawn(dots, dict.fromkeys(marked, FITTED), labels, axis, ends, down)


def _room(bottom: float, top: float, width: int, height: int) -> tuple[dict[int, str], int, int]:
    """The y axis's labels by row, and the cells that are left across and down."""
    labels = {0: f"{top:.6g}", height - 3: f"{bottom:.6g}"}
    return labels, width - max(map(len, labels.values())) - 1, height - 2


def _drawn(
    dots: Pixels,
    marks: Mapping[tuple[int, int], str],
    labels: Mapping[int, str],
    axis: str,
    ends: tuple[str, str],
    down: int,
) -> list[str]:
    """A cell shows its Braille `dots`, or else its mark."""
    margin, across = max(map(len, labels.values())), len(axis)
    cells = [[0] * across for _ in range(down)]
    for x, y in dots:
        cells[y // 4][x // 2] |= _BRAILLE_BITS[x % 2][y % 4]
    rows = [
        f"{labels.get(row, ''):>{margin}}{'┤' if row in labels else '│'}"
        + "".join(
            chr(0x2800 + bits) if bits else marks.get((column, row), " ")
            for column, bits in enumerate(cells[row])
        ).rstrip()
        for row in range(down)
    ]
    (left, right), indent = ends, " " * margin
    return [*rows, f"{indent}└{axis}", f"{indent} {left}{right:>{max(0, across - len(left))}}"]
