"""A chart as SVG, for the report. Its style sheet gives each role its look."""

from collections.abc import Callable, Iterator
from datetime import datetime
from html import escape
from math import ceil, floor, log10

from pi_regress.times import DAY, HOUR, SECOND
from pi_regress.web.charts import Chart, Series

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 720, 270, 64, 670, 26, 226
MOST_NAMED_MARKS = 16
Scale = Callable[[float], float]


def svg(chart: Chart) -> str:
    xs, ys = ([v for s in chart["series"] for v in s[axis] if v is not None] for axis in "xy")
    across, up = _scale(xs, LEFT, RIGHT), _scale(ys, BOTTOM - 6, TOP + 6)
    parts = [_text(4, 12, chart["y_title"], "start"), _text(370, 264, chart["x_title"])]
    for y in _ticks(min(ys), max(ys)):
        parts.append(f'<path class="grid" d="M{LEFT} {up(y):.1f}H{RIGHT}"/>')
        parts.append(_text(LEFT - 6, up(y) + 4, f"{y:.9g}", "end"))
    parts += [_text(across(x), BOTTOM + 18, text) for x, text in _x_labels(chart, min(xs), max(xs))]
    for x, kind, _ in chart["marks"]:
        x = min(max(x, min(xs)), max(xs))
        parts.append(f'<path class="mark" d="M{across(x):.1f} {TOP}V{BOTTOM}"/>')
        if len(chart["marks"]) <= MOST_NAMED_MARKS:
            parts.append(_text(across(x), TOP - 3 + 12 * (kind == "alarm"), kind))
    parts += [_path(each, across, up) for each in chart["series"]]
    name = escape(f"Chart of {chart['y_title']}")
    return (
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{name}">{"".join(parts)}</svg>'
    )


def _path(series: Series, across: Scale, up: Scale) -> str:
    steps, pen, are_dots = [], "M", series["role"] in ("points", "untrusted")
    for x, y in zip(series["x"], series["y"], strict=True):
        if x is not None:
            steps.append(f"{pen}{across(x):.1f} {up(y):.1f}" + "h0" * are_dots)
        pen = "M" if x is None or are_dots else "L"
    return f'<path class="{series["role"]}" d="{"".join(steps)}"/>'


def _scale(values: list[float], first: float, last: float) -> Scale:
    low, span = min(values), max(values) - min(values)
    return lambda value: first + (last - first) * ((value - low) / span if span else 0.5)


def _ticks(low: float, high: float) -> list[float]:
    """
    >>> _ticks(93, 1010), _ticks(5, 5)
    ([200, 400, 600, 800, 1000], [5])
    """
    if high - low < 1e-300:
        return [low]
    power = 10 ** floor(log10((high - low) / 6))
    step = next(power * size for size in (1, 2, 5, 10, 20) if power * size * 6 >= high - low)
    return [step * count for count in range(ceil(low / step), floor(high / step) + 1)]


def _x_labels(chart: Chart, low: float, high: float) -> Iterator[tuple[float, str]]:
    if chart["x_title"]:
        yield from ((x, f"{x:.9g}") for x in _ticks(low, high))
        return
    span = high - low
    form = "%Y-%m-%d" if span > 10 * DAY else "%Y-%m-%d %H:%M" if span > HOUR else "%d %b %H:%M:%S"
    for x in {low + span * quarter / 4: None for quarter in range(5)}:
        yield x, datetime.fromtimestamp(x / SECOND).strftime(form)


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'
