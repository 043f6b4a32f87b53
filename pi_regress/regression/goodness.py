"""How well a least-squares model fits: the statistics that follow from its sums of squares."""

from abc import ABC, abstractmethod

from pi_regress.regression.exact import ratio, root


class Goodness(ABC):
    """The statistics of a fitted model. Each is rounded once, and is None where undefined."""

    __slots__ = ()
    n: int
    terms: int
    """Coefficients besides the intercept."""
    intercepts = 1

    @abstractmethod
    def _squares(self) -> tuple[int, int]:
        """The explained and the total sum of squares, both times `_scale()`."""

    @abstractmethod
    def _scale(self) -> int: ...

    def _residual(self) -> int:
        explained, total = self._squares()
        return total - explained

    @property
    def freedom(self) -> int:
        """The residuals' degrees of freedom."""
        return self.n - self.terms - self.intercepts

    @property
    def r2(self) -> float | None:
        explained, total = self._squares()
        return explained / total if total else None

    @property
    def adj_r2(self) -> float | None:
        total = self._squares()[1] * self.freedom
        return ratio(total - self._residual() * (self.n - self.intercepts), total)

    @property
    def sst(self) -> float | None:
        """The sum of squares of y about its mean."""
        return ratio(self._squares()[1], self._scale())

    @property
    def ssr(self) -> float | None:
        """The part of `sst` that the model explains."""
        return ratio(self._squares()[0], self._scale())

    @property
    def sse(self) -> float | None:
        """The sum of squared residuals."""
        return ratio(self._residual(), self._scale())

    @property
    def mse(self) -> float | None:
        """`sse / n`."""
        return ratio(self._residual(), self._scale() * self.n)

    @property
    def rmse(self) -> float | None:
        return root(self._residual(), self._scale() * self.n)

    @property
    def f(self) -> float | None:
        return ratio(self._squares()[0] * self.freedom, self._residual() * self.terms)
