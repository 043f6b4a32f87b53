"""A power law."""

from pi_regress.models.base import ModelSpec
from pi_regress.models.straightened import Form, Straightened


class Power(Straightened):
    """y = a·xᵇ, as a line through the logarithms of both."""

    kind = word = "power"

    @staticmethod
    def form(spec: ModelSpec) -> Form:
        return Form(("log(x)",), "log(y)", "y", "{a} * x^{b}", {"a": "exp(c0)", "b": "c1"})
