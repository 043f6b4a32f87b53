"""A two-state label, from weights that `pi-regress classify` has learnt."""

from collections.abc import Sequence
from operator import mul

from pi_regress.config.values import FitConfig
from pi_regress.engine.messages import Estimate
from pi_regress.engine.model import Model, Others
from pi_regress.engine.trend import Points
from pi_regress.regression.window import Window
from pi_regress.times import Millis


class Perceptron(Model):
    """It judges the latest readings alone, so its window stays empty."""

    def __init__(self, config: FitConfig, every: Millis) -> None:
        super().__init__(config, every)
        assert config.classifier is not None
        (self._constant, *self._weights), self._classes = config.classifier
        self.window = Window(samples=config.samples)

    def _add(self, times: Sequence[Millis], ys: Sequence[float], others: Others) -> None:
        row = [others.get(x, ys)[-1] for x in self.config.xs if x]
        self._latest = [times[-1], self._constant + sum(map(mul, self._weights, row))]

    def estimate(self, now: Millis, value: float) -> Estimate:
        return Estimate(category=self._classes[self._latest[-1] > 0] if self._latest else None)

    def plot(self, most: int) -> tuple[Points, Points]:
        return [], []
