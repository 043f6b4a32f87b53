"""A fit's `target`: whether it has been reached, and when it will be."""

from collections.abc import Sequence
from math import inf
from typing import Any

from pi_regress.config.values import FitConfig
from pi_regress.models.base import Column, Estimate, Model
from pi_regress.models.forecast.crossing import time_to
from pi_regress.models.forecast.forecaster import Forecaster, Line
from pi_regress.models.forecast.wait import Wait, range_around
from pi_regress.report.report import is_certain
from pi_regress.times import SECOND, Millis


class Target:
    """The one place that forecasts. It outlasts resets, so that it can learn from earlier runs.

    A plain line forecasts by the blend, and a declared model by its own curve.
    """

    def __init__(self, config: FitConfig) -> None:
        self._limit, self._blend = config.target, None
        if config.target and not config.model_class.is_declared:
            self._blend = Forecaster(config.target.level, config.target.side, config.spec.length)

    def update(self, times: Sequence[Millis], ys: Column) -> None:
        if self._blend:
            self._blend.update(times, ys)

    def begin_run(self) -> None:
        if self._blend:
            self._blend.begin_run()

    def skip_gap(self) -> None:
        if self._blend:
            self._blend.skip_unknown_gap()

    def forecast(
        self, now: Millis, first: float, value: float, model: Model, estimate: Estimate
    ) -> tuple[Wait | None, dict[str, Any]]:
        """The seconds to the target however uncertain, and the fields that are fit to be shown.

        `first` and `value` are the readings at the two ends of the present approach.
        """
        if not (self._limit and estimate.path):
            return None, {}
        (_, side, level), values = self._limit, estimate.values
        side = side or (level > first) - (level < first)
        if value == level or side * (value - level) > 0:
            return Wait(0, 0, 0), {"eta": "reached"}
        slope, ci95, per = values["slope"], values["ci95"], model.spec.terms.per
        if slope is None:
            return None, {}
        line = Line(slope / per, ci95 and ci95 / per, values["intercept"], model.time_spanned())
        blended = self._blend.wait(now, line) if self._blend else None
        error = abs(ci95 / slope) if slope and ci95 is not None else 1
        wait = blended or range_around(time_to(level, value, estimate.path), line.length, error)
        likely, low, high = wait = Wait(*(each / SECOND for each in wait))
        if likely < inf and (blended or is_certain(values)):
            high_end = high if high < inf else None
            return wait, {"eta_s": likely, "eta_low_s": low, "eta_high_s": high_end}
        # A level that has only stalled, or whose end is not known yet, may still get there.
        is_final = slope * (level - value) < 0 or not (blended or values.get("baseline", 0) is None)
        return wait, {"eta": "never"} if likely == inf and is_certain(values) and is_final else {}

    def save(self) -> dict[str, Any] | None:
        return self._blend.save() if self._blend else None

    def load(self, saved: dict[str, Any] | None, *, with_this_run: bool) -> bool:
        """Return whether it still needs the rows of the present run."""
        if self._blend and saved:
            self._blend.load(saved)
            if not with_this_run:
                self._blend.forget_this_run()
        return bool(self._blend and not saved)
