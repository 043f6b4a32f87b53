"""The table of a fit's fields, for the log, `status`, `export`, MQTT, discovery and metrics."""

from collections.abc import Mapping
from math import inf
from typing import NamedTuple

from pi_regress.report.report import FitInfo


class Field(NamedTuple):
    """One key of a fit's report, and how each output presents it."""

    help: str
    unit: str | None = ""
    """`{y}`, `{slope}` and `{per}` stand for the fit's own units. None for text."""
    metric: str = ""
    """Its name in Prometheus, if it has one. There, time is in seconds and text is a label."""
    gain_metric: str = ""
    """Its name instead where no x is time."""
    title: str = ""
    """Its name in Home Assistant, if it has one."""
    device_class: str = ""
    """A slope has none: Home Assistant would convert °C/h like a temperature."""
    is_diagnostic: bool = False
    instead: Mapping[str, float] = {}
    """The number that stands in for this field while `eta` is one of these words."""

    def unit_in(self, fit: FitInfo) -> str:
        return (self.unit or "").format(y=fit.value_unit, slope=fit.slope_unit, per=fit.per)


TEXT = None
_ETA_WORDS = {"reached": 0, "never": inf}

FIELDS = {
    "slope": Field(
        "The slope, in y's unit.", "{slope}", "fit_slope_per_second", "fit_gain", title="slope"
    ),
    "unit": Field("The slope's unit.", TEXT),
    "intercept": Field(
        "The constant term. Against time, it is the fitted value now.", "{y}", "fit_intercept"
    ),
    "r2": Field(
        "The share of y's variance that the fit explains.",
        metric="fit_r_squared",
        title="R²",
        is_diagnostic=True,
    ),
    "ci95": Field(
        "Half the width of the slope's 95% interval.",
        "{slope}",
        "fit_slope_ci95_per_second",
        "fit_gain_ci95",
        title="slope ±95%",
        is_diagnostic=True,
    ),
    "rmse": Field("The root of the mean squared residual."),
    "n": Field("Samples in the window.", metric="fit_samples"),
    "value": Field("The latest reading of y.", "{y}"),
    "coefficients": Field("The model's coefficients, the constant first.", TEXT),
    "coefficients_ci95": Field("Half the width of each one's 95% interval.", TEXT),
    "formula": Field("The fitted curve, as a formula in x.", TEXT),
    "collinear": Field("The x that are constant or follow from each other.", TEXT),
    "class": Field(
        "1 for the state that a classifier sees.", TEXT, "fit_class", "", "state", "enum"
    ),
    "rate": Field(
        "An exponential's rate, positive towards the baseline.",
        "1/{per}",
        "fit_decay_rate_per_second",
        title="rate",
    ),
    "rate_ci95": Field("Half the width of the rate's 95% interval.", "1/{per}"),
    "baseline": Field(
        "The level that an exponential approaches.", "{y}", "fit_baseline", title="end level"
    ),
    "baseline_ci95": Field("Half the width of a fitted baseline's 95% interval.", "{y}"),
    "tau_s": Field("An exponential's time constant.", "s"),
    "half_life_s": Field("The time in which the distance from the baseline halves.", "s"),
    "skipped": Field("Samples at or beyond the baseline."),
    "eta": Field("`reached` or `never`.", TEXT),
    "eta_s": Field(
        "The time to the target: 0 once reached, +Inf if never, absent while uncertain.",
        "s",
        "fit_time_to_target_seconds",
        title="time to target",
        device_class="duration",
        instead=_ETA_WORDS,
    ),
    "eta_low_s": Field(
        "The low end of the range that should hold the time to the target four times in five.",
        "s",
        "fit_time_to_target_low_seconds",
        title="time to target, at least",
        device_class="duration",
        instead=_ETA_WORDS,
    ),
    "eta_high_s": Field(
        "The high end of that range: absent where the target may never be reached.",
        "s",
        "fit_time_to_target_high_seconds",
        title="time to target, at most",
        device_class="duration",
        instead=_ETA_WORDS,
    ),
    "run": Field("A run's number."),
    "label": Field("The name that the run was given.", TEXT),
    "verdict": Field("1 for the last run's verdict.", TEXT, "run_verdict", "", "verdict", "enum"),
    "reason": Field("Why a run did not pass.", TEXT),
    "extrapolated": Field("A reading is outside the range of its calibration.", TEXT),
    "waiting_for": Field("The sensor that a stale fit is waiting for.", TEXT),
    "spikes": Field("Readings in the window that were left out as false.", metric="fit_spikes"),
    "segments": Field("Segments in the window, where there are several.", metric="fit_segments"),
    "partial": Field("The run's first samples are gone, so it covers only the rest.", TEXT),
}
