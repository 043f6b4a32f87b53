"""A chart as plain data, which the page's script and the report both draw."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from pi_regress.history.query import Bucket

Chart = dict[str, Any]
Series = dict[str, Any]
Role = Literal["range", "points", "mean", "untrusted", "curve", "forecast", "target"]
Point = tuple[float | None, float | None]
GAP = (None, None)


def chart(y_title: str, lines: Iterable[Series], x_title: str = "") -> Chart:
    """Without an `x_title`, x is Unix time in milliseconds."""
    drawn = [each for each in lines if each["x"]]
    return {"x_title": x_title, "y_title": y_title, "series": drawn, "marks": []}


def series(role: Role, name: str, points: Sequence[Point]) -> Series:
    """A `range` is an outline to fill. A GAP breaks a line, or begins another outline."""
    return {"role": role, "name": name, "x": [x for x, _ in points], "y": [y for _, y in points]}


def title(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def readings(buckets: Sequence[Bucket]) -> list[Series]:
    """The means, within a band from the lowest reading to the highest."""
    stretches: list[list[Bucket]] = []
    for bucket in buckets:
        if bucket.follows_gap or not stretches:
            stretches.append([])
        stretches[-1].append(bucket)
    means: list[Point] = []
    band: list[Point] = []
    for stretch in stretches:
        means += [*((b.time, b.mean) for b in stretch), GAP]
        band += [(b.time, b.high) for b in stretch]
        band += [*((b.time, b.low) for b in reversed(stretch)), GAP]
    are_single = all(bucket.n == 1 for bucket in buckets)
    return [
        series("range", "lowest to highest", [] if are_single else band),
        series("mean", "readings" if are_single else "mean", means),
        series("points", "", [(s[0].time, s[0].mean) for s in stretches if len(s) == 1]),
        series(
            "untrusted", "clock not set", [(b.time, b.mean) for b in buckets if not b.is_trusted]
        ),
    ]
