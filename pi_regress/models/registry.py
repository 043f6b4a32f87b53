"""Every model. A new one needs a file, and a line here."""

from pi_regress.models import classifier, decay, exponential, line, multiple, power, thermistor
from pi_regress.models.base import Model, ModelSpec

MODELS: tuple[type[Model], ...] = (
    line.Line,
    multiple.Multiple,
    decay.Decay,
    exponential.MeasuredBaseline,
    exponential.FittedBaseline,
    power.Power,
    thermistor.Thermistor,
    classifier.Classifier,
)


def model_for(spec: ModelSpec) -> type[Model] | None:
    return next((m for m in MODELS if m.word == spec.name and m.accepts(spec)), None)
