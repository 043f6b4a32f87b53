"""A two-state label, from weights that `pi-regress classify` has learnt."""

from collections.abc import Sequence
from operator import mul

from pi_regress.models.base import Column, Estimate, Model, ModelSpec
from pi_regress.regression.segments import Block
from pi_regress.times import Millis


class Classifier(Model):
    """The side of a plane on which the latest readings lie. Its y is its first x."""

    kind = word = "perceptron"

    @staticmethod
    def accepts(spec: ModelSpec) -> bool:
        return True

    @staticmethod
    def keys(spec: ModelSpec) -> Sequence[str]:
        return ("class",)

    def update(self, times: Sequence[Millis], ys: Column, others: Sequence[Column]) -> None:
        constant, *weights = self.spec.coefficients
        self._store(
            (times, [constant + sum(map(mul, weights, x)) for x in zip(*others, strict=True)])
        )

    def _estimate(self, now: Millis, blocks: Sequence[Block]) -> Estimate:
        return Estimate({"class": self.spec.classes[self._latest[-1] > 0]})
