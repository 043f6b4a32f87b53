"""What every model has: a window of rows, and a way to say when a target will be met."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any

from pi_regress.config.fits import TO_KELVIN
from pi_regress.config.values import Channel, FitConfig
from pi_regress.engine.messages import Estimate, Eta
from pi_regress.regression.window import Window
from pi_regress.times import SECOND, UNITS, Millis

Others = Mapping[Channel, Sequence[float]]
"""The fit's other channels, at the times of y."""

ROOM_KELVIN = 293.15


class Model(ABC):
    window: Window

    def __init__(self, config: FitConfig, every: Millis) -> None:
        self.config, self._every, self._per = config, every, UNITS[config.per]
        self._first: Sequence[float] = ()
        self._latest: Sequence[float] = ()
        self._kelvin = ROOM_KELVIN if config.is_sliding else None

    def add(self, times: Sequence[Millis], ys: Sequence[float], others: Others) -> None:
        if gas := self.config.gas:
            zero, degree = TO_KELVIN[gas.temperature.unit]
            kelvins = [max(1.0, (reading + zero) * degree) for reading in others[gas.temperature]]
            self._kelvin = reference = self._kelvin or kelvins[0]
            ys = [
                (y + gas.ambient) * reference / kelvin - gas.ambient
                for y, kelvin in zip(ys, kelvins, strict=True)
            ]
        self._add(times, ys, others)

    @abstractmethod
    def _add(self, times: Sequence[Millis], ys: Sequence[float], others: Others) -> None: ...

    @abstractmethod
    def estimate(self, now: Millis, value: float) -> Estimate:
        """`value` is the latest reading of y."""

    @abstractmethod
    def plot(self, most: int) -> tuple[list[tuple[float, float]], list[tuple[float, float]]]:
        """Up to about `most` of the window's points, and points along the fitted curve."""

    @property
    def skipped(self) -> int | None:
        return None

    def covered(self, n: int) -> float:
        """How long a stretch the window's `n` rows stand for. Two far apart stand for little."""
        by_count = n * self._every
        if not by_count or not self.config.span:
            return by_count
        return min(self._latest[0] - self.window.oldest(0) + self._every, 2 * by_count)

    def save(self) -> dict[str, Any]:
        rows = {"first": self._first, "latest": self._latest}
        return {"window": self.window.save(), "kelvin": self._kelvin, **rows}

    def load(self, saved: dict[str, Any]) -> None:
        self.window.load(saved["window"])
        self._first, self._latest, self._kelvin = saved["first"], saved["latest"], saved["kelvin"]

    def _store(self, columns: Sequence[Sequence[float]]) -> None:
        self.window.extend(columns)
        self._first = self._first or [column[0] for column in columns]
        self._latest = [column[-1] for column in columns]

    def _oldest_y(self) -> float:
        return self.window.oldest(-1) if self.config.is_sliding else self._first[-1]

    def _eta(self, first: float, value: float, wait: float | None) -> Eta:
        """`first` and `value` are the window's end readings; `wait` is the model's forecast."""
        assert self.config.target is not None
        _, side, level = self.config.target
        side = side or (level > first) - (level < first)
        if value == level or side * (value - level) > 0:
            return "reached"
        return "never" if wait is None or not isfinite(wait) else max(0.0, wait) / SECOND


def scaled(value: float | None, factor: float) -> float | None:
    return value * factor if value is not None and isfinite(value * factor) else None


def spread(points: Sequence[tuple[float, float]], count: int = 25) -> list[float]:
    """Evenly spaced x across some points."""
    low, high = min(points)[0], max(points)[0]
    return [low + (high - low) * step / (count - 1) for step in range(count)]
