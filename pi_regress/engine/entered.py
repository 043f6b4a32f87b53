"""The rows of a fit whose x is typed."""

from typing import Any

from pi_regress.config.values import FitConfig
from pi_regress.inputs import Command, Kind
from pi_regress.models.base import Estimate
from pi_regress.report.report import Plot
from pi_regress.times import Millis


class EnteredPoints:
    """The points that have been kept since the last reset, and a model of them."""

    def __init__(self, config: FitConfig) -> None:
        self._config, self._points = config, list[tuple[Millis, float, float]]()
        self.model = config.model_class(config.spec)

    def __len__(self) -> int:
        return len(self._points)

    def obey(self, command: Command) -> dict[str, Any] | None:
        """Keep a point or take the last one back. Return its fields, if there was one."""
        if command.kind is Kind.ENTER:
            if not (point := point_of(command, self._config)):
                return None
            self._points.append((command.time, *point))
            self._fit(self._points[-1:])
        elif self._points:
            point = self._points.pop()[1:]
            self.model = self._config.model_class(self._config.spec)
            self._fit(self._points)
        else:
            return None
        return {"fit": self._config.name, "x": point[0], "y": point[1], "points": len(self)}

    def estimate(self, now: Millis, *, with_intervals: bool = True) -> Estimate:
        return self.model.estimate(now, with_intervals=with_intervals)

    def plot(self, most: int, now: Millis, estimate: Estimate) -> Plot:
        points = [(x, y) for _, x, y in self._points[-most:]]
        return self.model.plot(most, now, estimate)._replace(points=points)

    def _fit(self, points: list[tuple[Millis, float, float]]) -> None:
        if points:
            times, xs, ys = zip(*points, strict=True)
            self.model.update(times, ys, [xs])


def point_of(command: Command, fit: FitConfig) -> tuple[float, float] | None:
    """An `enter` command's x, and its y as now calibrated. None if that is not valid."""
    try:
        x, y = float(command.details["x"]), fit.y.calibrated(float(command.details["reading"]))
    except (KeyError, ValueError):
        return None
    return (x, y) if fit.y.is_valid(y) and abs(x) <= 1e100 else None
