"""A plot in a terminal: points as dots, and a curve in Braille."""

from pi_regress.displays.plot import rasterise
from pi_regress.report.report import Points

_BRAILLE_BITS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))
POINT = "•"


def chart(
    points: Points, curve: Points, ends: tuple[str, str], width: int, height: int
) -> list[str]:
    """`ends` label the x axis. Empty where there is no room, or nothing to show."""
    if not points or height < 5 or width < 24:
        return []
    ys = [y for _, y in (*points, *curve)]
    labels = {0: f"{max(ys):.6g}", height - 3: f"{min(ys):.6g}"}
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
    (left, right), axis = ends, f"{' ' * margin}└{'─' * across}"
    return [*rows, axis, f"{' ' * margin} {left}{right:>{max(0, across - len(left))}}"]
