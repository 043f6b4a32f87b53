"""The curves that `fit --model` offers, each as a `Form` for one dataset."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from math import log
from typing import Any

import numpy as np

from pi_regress.analysis.dataset import Dataset
from pi_regress.errors import InputError
from pi_regress.formula import formula
from pi_regress.models.base import ModelSpec
from pi_regress.models.registry import MODELS
from pi_regress.models.straightened import Form, Straightened
from pi_regress.tables.cells import Floats
from pi_regress.times import UNITS

STRAIGHTENED = {model.word: model for model in MODELS if issubclass(model, Straightened)}
NAMES = ("linear", "exponential", *STRAIGHTENED)
SAMPLE_ROWS = 4000  # from which the search for a rate starts
SLOWEST, FASTEST = 1e-3, 1e4  # time constants across the table
SETTLED = 1e-3  # a last step of this share of the rate leaves an error of about its square
_EXPONENTIAL = "{baseline} + {a} * exp(-{rate} * x)"


class Curve(ABC):
    """A kind of curve. Its x is the table's, less `origin` and over `scale`."""

    origin, scale = 0.0, 1.0

    @abstractmethod
    def form(self, y_unit: str, sample: Iterable[Floats]) -> Form:
        """`sample` has some of the rows, in case it needs a first guess."""

    def prepare(self, data: Dataset, per: str) -> None:
        if data.variables[0].kind == "date":
            raise InputError("this model needs numbers as x, not dates")

    def refined(self, form: Form, parameters: list[float]) -> Form | None:
        """A better form to fit again with, or None if this one will do."""
        return None

    def holds(self, rows: Floats, y_unit: str) -> Any:
        """Which rows lie within its domain."""
        form, columns = self.form(y_unit, [rows]), {"x": rows[:, 0], "y": rows[:, -1]}
        return np.isfinite(sum(formula(text).of_columns(columns) for text in (*form.terms, form.z)))

    def findings(self, values: dict[str, float], ci95: dict[str, float | None]) -> dict[str, Any]:
        """What it adds to the findings, from its parameters."""
        return {}


class Registered(Curve):
    """A model of the daemon's that has a form."""

    def __init__(self, name: str) -> None:
        self._model = STRAIGHTENED[name]

    def form(self, y_unit: str, sample: Iterable[Floats]) -> Form:
        return self._model.form(ModelSpec(y_unit=y_unit))


class Exponential(Curve):
    """y = baseline + a·exp(−rate·x), by least squares in y.

    Near a rate, the curve is linear in that rate's change, so a few linear fits find it.
    """

    def __init__(self, baseline: float | None) -> None:
        self._baseline = baseline

    def prepare(self, data: Dataset, per: str) -> None:
        lowest, is_date = float(data.lowest[0]), data.variables[0].kind == "date"
        self.origin = lowest if is_date or abs(lowest) > (data.highest[0] - lowest) / 20 else 0.0
        self.scale = UNITS[per] if is_date else 1

    def findings(self, values: dict[str, float], ci95: dict[str, float | None]) -> dict[str, Any]:
        rate, error = values["rate"], ci95["rate"]
        found = {"rate": rate, "rate_ci95": error, "tau": None, "tau_ci95": None, "half_life": None}
        if rate > 0:
            found |= {
                "tau": 1 / rate,
                "tau_ci95": error and error / rate**2,
                "half_life": log(2) / rate,
            }
        return found | {"baseline": values["baseline"], "baseline_ci95": ci95["baseline"]}

    def form(self, y_unit: str, sample: Iterable[Floats]) -> Form:
        x, y = np.concatenate(list(sample)).T
        span = float(np.ptp(x))
        if len(set(x[:SAMPLE_ROWS].tolist())) < 3 or not np.ptp(y):
            raise InputError("an exponential needs three different x, and a y that changes")
        level = y.mean() if self._baseline is None else self._baseline
        along, y = (x - x.min()) / span, (y - level) / np.ptp(y)

        def explained(rate: float) -> float:
            curve = np.exp(-rate * (along - (rate < 0)))
            curve -= curve.mean() if self._baseline is None else 0
            return float((curve @ y) ** 2 / (curve @ curve or 1))

        grid = np.geomspace(SLOWEST, FASTEST, 60)
        best = max((*grid, *-grid[grid < 300]), key=explained)
        for width in (1.4, 1.05, 1.006, 1.0007, 1.0001):
            best = max(best * np.geomspace(1 / width, width, 17), key=explained)
        if not SLOWEST < abs(best) < FASTEST:
            shape = "lie on a straight line" if abs(best) < 1 else "jump, and show no curve"
            raise InputError(f"no exponential fits: the rows {shape}")
        return self._near(float(best / span))

    def refined(self, form: Form, parameters: list[float]) -> Form | None:
        rate = formula(form.parameters["rate"])(c1=1, c2=0)
        step = min(max(parameters[-1] / rate, 0.5), 2)
        return self._near(rate * step) if abs(step - 1) > SETTLED else None

    def holds(self, rows: Floats, y_unit: str) -> Any:
        return np.ones(len(rows), bool)

    def _near(self, rate: float) -> Form:
        curve = f"exp({-rate!r} * x)"
        parameters = {"baseline": "c0", "a": "c1", "rate": f"{rate!r} - c2 / c1"}
        terms = curve, f"x * {curve}"
        if self._baseline is None:
            return Form(terms, "y", "1", _EXPONENTIAL, parameters)
        parameters["baseline"] = repr(self._baseline)
        return Form(terms, f"y - {self._baseline!r}", "1", _EXPONENTIAL, parameters, True)


def curve_called(name: str, baseline: float | None) -> Curve:
    return Exponential(baseline) if name == "exponential" else Registered(name)
