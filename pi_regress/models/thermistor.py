"""A thermistor's temperature from its resistance."""

from pi_regress.models.base import TO_KELVIN, ModelSpec
from pi_regress.models.straightened import Form, Straightened


class Thermistor(Straightened):
    """Steinhart and Hart's 1/T = A + B·ln R + C·ln³R. y is in °C unless it has a unit."""

    kind = word = "thermistor"

    @staticmethod
    def form(spec: ModelSpec) -> Form:
        zero, degree = TO_KELVIN.get(spec.y_unit, TO_KELVIN["°C"])
        scale = f"{1 / degree:g}"
        return Form(
            ("log(x)", "log(x)^3"),
            f"{scale} / sqrt(y + {zero})^2",  # the root leaves out what is below absolute zero
            f"(y + {zero})^2 / {scale}",
            f"{scale} / ({{A}} + {{B}} * log(x) + {{C}} * log(x)^3)" + f" - {zero}" * bool(zero),
            {"A": "c0", "B": "c1", "C": "c2"},
        )
