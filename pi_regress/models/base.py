"""What a model is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from math import inf, isfinite
from typing import Any, ClassVar, NamedTuple

from pi_regress.regression.rolling_line import RollingLine
from pi_regress.regression.segments import Block, SegmentedWindow
from pi_regress.regression.terms import Terms
from pi_regress.regression.window import Window
from pi_regress.report.report import Plot, Points
from pi_regress.times import Millis

Column = Sequence[float]
LINE_KEYS = ("slope", "unit", "intercept", "r2", "ci95", "rmse", "n", "value")
TO_KELVIN = {"°C": (273.15, 1), "C": (273.15, 1), "K": (0, 1), "°F": (459.67, 5 / 9)}
"""By unit: what to add to a temperature, and what to multiply it by then."""


class ModelSpec(NamedTuple):
    """A fit's settings, as far as they concern its model."""

    name: str = "linear"
    """The word after `model:`."""
    terms: Terms = Terms()
    x_names: tuple[str, ...] = ("time",)
    samples: int | None = None
    span: Millis | None = None
    y_unit: str = ""
    every: Millis = 1000
    """The usual time between readings."""
    baseline: float | None = None
    is_baseline_measured: bool = False
    coefficients: tuple[float, ...] = ()
    classes: tuple[str, ...] = ()

    @property
    def is_trend(self) -> bool:
        """Whether time is the only x, to the first power."""
        return self.terms[:3] == (1, 1, (0,))

    @property
    def length(self) -> Millis | None:
        """The time that a sliding window covers when it is full."""
        return self.span or (self.samples and self.samples * self.every)


class Estimate(NamedTuple):
    """What a model makes of its rows, at one moment."""

    values: dict[str, Any]
    """By the model's `keys`."""
    path: Callable[[float], float] | None = None
    """The value that it expects after so many milliseconds."""
    scatter: float | None = None
    """The readings' spread about the fitted curve, in y's unit."""


class Model(ABC):
    """A way of fitting the rows in a window. The first column of each row is its time."""

    kind: ClassVar[str]
    """Its name in reports and checkpoints."""
    word: ClassVar[str]
    """What `model:` calls it. Models that share a word differ in what they `accept`."""
    is_declared = True
    """Whether the user chose this curve, so that it also gives the forecast."""

    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec
        self.window = SegmentedWindow(self._new_window())
        self._first: Column = ()
        self._latest: Column = ()

    @staticmethod
    def accepts(spec: ModelSpec) -> bool:
        return spec.is_trend

    @staticmethod
    def keys(spec: ModelSpec) -> Sequence[str]:
        """The report fields that it fills, the one that answers the fit's question first."""
        return LINE_KEYS

    @abstractmethod
    def update(self, times: Sequence[Millis], ys: Column, others: Sequence[Column]) -> None:
        """Add rows. `others` are the x besides time, and then a measured baseline."""

    @abstractmethod
    def _estimate(self, now: Millis, blocks: Sequence[Block]) -> Estimate:
        """The model's own part of `estimate`, for a window that is not empty."""

    def estimate(self, now: Millis, *, with_intervals: bool = True) -> Estimate:
        """What the rows say now. It changes nothing.

        The intervals are most of the work. Without them, the slope and the scatter are the same.
        """
        if not (segments := self.window.segments()):
            return Estimate({"n": 0})
        estimate = self._estimate(now, self.window.blocks(segments, as_one=not with_intervals))
        estimate.values["n"] = sum(map(len, segments))
        estimate.values["segments"] = len(segments) if segments[1:] else None
        return estimate

    def plot(self, most: int, now: Millis, estimate: Estimate) -> Plot:
        """Up to about `most` of the window's points, and the curve across the last segment."""
        points, path = self._points(most), estimate.path
        latest = [point for point in points if point[0] >= self.window.last_break]
        curve = [(x, path(x - now)) for x in across(latest)] if path and latest else []
        return Plot(points, [(x, y) for x, y in curve if isfinite(y)], path=path)

    def begin_segment(self, time: Millis, left_out_from: float = inf) -> None:
        self.window.begin_segment(time, left_out_from)

    def __len__(self) -> int:
        return len(self.window.rows)

    def oldest_time(self) -> float:
        """From when on a sliding window needs its rows again after a `load`."""
        return self._oldest(0) if len(self) else inf

    def newest_time(self) -> float:
        return self._latest[0]

    def time_spanned(self) -> float:
        """From the first row of a window that is not empty to the last."""
        return self._latest[0] - self._oldest(0)

    def reach(self) -> float:
        """The time from which on a row would be in a sliding window."""
        if self.spec.span and self._latest:
            return self._latest[0] - self.spec.span + 1
        return self._oldest(0) if len(self) == self.spec.samples else -inf

    def oldest_y(self) -> float:
        return self._oldest(-1)

    def covered(self) -> float:
        """How long a stretch the rows stand for. Two that are far apart stand for little."""
        by_count = len(self) * self.spec.every
        if not by_count or not self.spec.span:
            return by_count
        return min(self.time_spanned() + self.spec.every, 2 * by_count)

    def save(self) -> dict[str, Any]:
        """Plain data. A sliding window's rows are not in it: `update` must get them again."""
        return {"window": self.window.save(), "first": self._first, "latest": self._latest}

    def load(self, saved: dict[str, Any]) -> None:
        self.window.load(saved["window"])
        self._first, self._latest = saved["first"], saved["latest"]

    def _new_window(self) -> Window:
        return RollingLine(self.spec.samples, self.spec.span)

    def _store(self, columns: Sequence[Column]) -> None:
        self.window.rows.extend(columns)
        self._first = self._first or [column[0] for column in columns]
        self._latest = [column[-1] for column in columns]

    def _oldest(self, column: int) -> float:
        rows = self.window.rows
        return rows.oldest(column) if rows.is_bounded else self._first[column]

    def _points(self, most: int) -> Points:
        return self.window.rows.points(most)


def scaled(value: float | None, factor: float) -> float | None:
    return value * factor if value is not None and isfinite(value * factor) else None


def across(points: Points, count: int = 25) -> list[float]:
    """Evenly spaced x across some points."""
    low, high = min(points)[0], max(points)[0]
    return [low + (high - low) * step / (count - 1) for step in range(count)]
