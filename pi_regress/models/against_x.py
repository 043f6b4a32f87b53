"""What the models share whose x may be another quantity than time."""

from abc import ABC
from collections.abc import Callable, Iterable
from math import isfinite
from typing import Any

from pi_regress.models.base import Model, ModelSpec, across
from pi_regress.report.report import Plot, Points


class AgainstX(Model, ABC):
    """A model that knows the range of x that it was fitted on, even where it keeps no rows."""

    def __init__(self, spec: ModelSpec) -> None:
        self._extremes: list[float] = []
        super().__init__(spec)

    def save(self) -> dict[str, Any]:
        return super().save() | {"extremes": self._extremes}

    def load(self, saved: dict[str, Any]) -> None:
        super().load(saved)
        self._extremes = saved["extremes"]

    def _note_xs(self, xs: Iterable[float]) -> None:
        seen = [*xs, *self._extremes]
        self._extremes = [min(seen), max(seen)]

    def _plot_of(self, points: Points, curve: Callable[[float], float], x_column: int) -> Plot:
        rows = self.window.rows
        xs = rows.column(x_column) if rows.is_bounded else self._extremes
        along = [(x, curve(x)) for x in across(points)]
        return Plot(points, [(x, y) for x, y in along if isfinite(y)], (min(xs), max(xs)))
