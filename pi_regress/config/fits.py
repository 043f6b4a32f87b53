"""The `fits:` section."""

import re
from collections.abc import Collection, Mapping

from pi_regress.config.sensors import read_channel
from pi_regress.config.values import (
    Channel,
    FitConfig,
    Gas,
    Limit,
    RunConfig,
    SensorConfig,
)
from pi_regress.models.base import TO_KELVIN, ModelSpec
from pi_regress.models.registry import MODELS, model_for
from pi_regress.settings.setting import NAME, Setting
from pi_regress.times import HOUR, UNIT_NAMES, Millis, format_duration

Sensors = Mapping[str, SensorConfig]

MOST_FITS = 500
MOST_XS = 8
MOST_DEGREE = 5
_RUN_KEYS = ("start", "settle", "length", "until", "pass")
_KEYS = ("y", "x", "label", "window", "min_span", "per", "degree", "model", "baseline", "target")
_MORE_KEYS = ("compensate", "restart_on", "spikes", "through_origin", "coefficients", "classes")
_NOT_TYPED = (*_RUN_KEYS, "restart_on", "compensate")
_SHORT_LABELS = {"temperature": "Temp", "pressure": "Press", "humidity": "Humid", "co2": "CO2"}


def default_fits(sensors: Sensors) -> dict[str, FitConfig]:
    """A trend for each channel."""
    fits: dict[str, FitConfig] = {}
    for y in (channel for sensor in sensors.values() for channel in sensor.channels.values()):
        label = _SHORT_LABELS.get(y.name, y.name)
        if len(sensors[y.sensor].channels) == 1:  # the end of a probe's ID tells it from others
            label = f"T {y.sensor[-4:]}" if y.sensor.startswith("ds18b20_") else y.sensor
        elif any(fit.label == label for fit in fits.values()):
            label = f"{label} {y.sensor}"
        name, every = f"{y.sensor}_{y.name}", sensors[y.sensor].every
        while name in fits:
            name += "_"
        fits[name] = FitConfig(name, label, y, every, span=_usual_span(y, every))
    return fits


def read_fit(name: str, setting: Setting, sensors: Sensors) -> FitConfig:
    setting.allow(*_KEYS, *_MORE_KEYS, *_RUN_KEYS)
    label = setting["label"].caption(name[0].upper() + name[1:].replace("_", " "))
    model = setting["model"].choice("model", [each.word for each in MODELS], "linear")
    if model == "perceptron":
        return _classifier(name, label, setting, sensors)
    for key in ("coefficients", "classes"):
        if setting[key]:
            setting[key].fail("belongs to `model: perceptron`")
    per, y = setting["per"], read_channel(setting["y"], sensors)
    fit = FitConfig(
        name,
        label,
        y,
        sensors[y.sensor].every,
        model,
        xs=tuple(_x(x, sensors) for x in setting["x"].each(MOST_XS)),
        through_origin=setting["through_origin"].flag(),
        degree=setting["degree"].integer(1, 1, MOST_DEGREE),
        per=per.pick("time unit", UNIT_NAMES, per.text("h").removeprefix("1").strip()),
        baseline=_baseline(setting["baseline"], sensors) if setting["baseline"] else None,
        keeps_spikes=setting["spikes"].choice("answer", ("drop", "keep"), "drop") == "keep",
        gas=_gas(setting["compensate"], sensors) if setting["compensate"] else None,
        target=_target(setting["target"]) if setting["target"] else None,
        restart_on=_jumps(setting["restart_on"]) if setting["restart_on"] else (),
    )
    if fit.through_origin and (None in fit.xs or model != "linear"):
        setting["through_origin"].fail("needs a linear model, and no time among the x")
    if not model_for(fit.spec):
        needs = "time" if model_for(ModelSpec(model)) else "a channel or a typed value"
        setting["model"].fail(f"needs {needs} as its only x, and degree 1")
    if any(setting[key] for key in _RUN_KEYS):
        fit = fit._replace(run=_run(setting, fit.info.keys))
    fit = _with_window(fit, setting)
    _refuse_contradictions(fit, setting)
    return fit


def read_limit(setting: Setting, key: str) -> Limit:
    """Read a key such as `slope_above`, or plain `below`."""
    quantity, _, side = key.rpartition("_")
    return Limit(quantity or "value", 1 if side == "above" else -1, setting[key].number())


def _x(setting: Setting, sensors: Sensors) -> Channel | None:
    if not setting.is_mapping:
        return None if setting.text("time").casefold() == "time" else read_channel(setting, sensors)
    if not NAME.fullmatch(name := setting.allow("entered", "unit")["entered"].text()):
        setting["entered"].fail("needs a name, like mass")
    return Channel("", name, setting["unit"].caption(""))


def _usual_span(y: Channel, every: Millis) -> Millis:
    return max(3 * HOUR if y.name == "pressure" else HOUR, 12 * every)


def _with_window(fit: FitConfig, setting: Setting) -> FitConfig:
    window, every = setting["window"], fit.every
    if not window:
        fit = fit if fit.run or fit.entered else fit._replace(span=_usual_span(fit.y, every))
    elif window.text().casefold() != "run":
        samples, span = _extent(window)
        fewest = len(fit.xs) * fit.degree + 1
        if (samples or (span or 0) // every) < fewest:
            window.fail(
                f"must hold at least {fewest} samples, which come every {format_duration(every)}"
            )
        fit = fit._replace(samples=samples, span=span)
    if setting["min_span"]:
        samples, span = _extent(setting["min_span"])
        longest = fit.span or (fit.samples or 0) * every
        if fit.is_sliding and (span or (samples or 0) * every) > longest:
            setting["min_span"].fail("is longer than the window, so the fit would never be ready")
        fit = fit._replace(min_samples=samples, min_span=span)
    return fit


def _extent(setting: Setting) -> tuple[int | None, Millis | None]:
    text = setting.text()
    if match := re.fullmatch(r"([0-9][0-9_]{0,14})\s*(samples?|readings|points)", text.lower()):
        return int(match[1].replace("_", "")), None
    if re.fullmatch(r"[0-9.]{1,20}", text) and text != "0":
        setting.fail(f"{text} of what? Write `{text} samples`, or a duration like `{text}s`")
    return None, setting.duration()


def _baseline(setting: Setting, sensors: Sensors) -> Channel | float:
    return read_channel(setting, sensors) if setting.text()[:1].isalpha() else setting.number()


def _gas(setting: Setting, sensors: Sensors) -> Gas:
    temperature = read_channel(setting.allow("gas", "ambient")["gas"], sensors)
    if temperature.unit not in TO_KELVIN:
        setting["gas"].fail(f"needs a temperature in °C, °F or K, not in {temperature.unit!r}")
    if not setting["ambient"]:
        setting.fail("needs `ambient`: the air pressure in y's unit, or 0 if y is absolute")
    return Gas(temperature, setting["ambient"].number(least=0))


def _crossing(setting: Setting) -> Limit:
    return read_limit(setting, setting.allow("above", "below").one_of("above", "below"))


def _target(setting: Setting) -> Limit:
    return _crossing(setting) if setting.is_mapping else Limit("value", 0, setting.number())


def _jumps(setting: Setting) -> tuple[Limit, ...]:
    setting.allow("rise", "fall")
    sides = [(key, side) for key, side in (("rise", 1), ("fall", -1)) if setting[key]]
    if not sides:
        setting.fail("needs `rise` or `fall`")
    return tuple(Limit(key, side, setting[key].number(least=1e-12)) for key, side in sides)


def _run(setting: Setting, reported: Collection[str]) -> RunConfig:
    quantities = [key for key in ("slope", "value", "rate") if key in reported]
    keys = [f"{quantity}_{side}" for quantity in quantities for side in ("above", "below")]
    passing = setting["pass"].allow(*keys)
    run = RunConfig(
        waits_for_button=setting["start"].choice("start", ("button", "now"), "now") == "button",
        settle=setting["settle"].duration(0),
        length=setting["length"].duration(least=1) if setting["length"] else None,
        until=_crossing(setting["until"]) if setting["until"] else None,
        limits=tuple(read_limit(passing, key) for key in keys if passing[key]),
    )
    if passing and not run.limits:
        passing.fail(f"needs one of {', '.join(keys)}")
    for above, below in zip(keys[::2], keys[1::2], strict=True):
        if passing[above] and passing[below] and passing[above].number() >= passing[below].number():
            passing.fail(f"nothing can pass, because {above} is not less than {below}")
    if passing and not (run.length or run.until):
        passing.fail("a verdict needs the run to end; add `length` or `until`")
    return run


def _classifier(name: str, label: str, setting: Setting, sensors: Sensors) -> FitConfig:
    setting.allow("model", "label", "x", "coefficients", "classes")
    xs = tuple(read_channel(x, sensors) for x in setting["x"].each())
    coefficients = tuple(item.number() for item in setting["coefficients"].each(101))
    if len(coefficients) != len(xs) + 1:
        setting["coefficients"].fail(
            f"needs {len(xs) + 1} numbers: a constant, then one for each x"
        )
    classes = [item.caption() for item in setting["classes"].each()]
    if len(classes) != 2 or classes[0].casefold() == classes[1].casefold():
        setting["classes"].fail("needs two different names")
    fit = FitConfig(name, label, xs[0], sensors[xs[0].sensor].every, "perceptron", xs, samples=2)
    return fit._replace(
        min_samples=1, keeps_spikes=True, coefficients=coefficients, classes=tuple(classes)
    )


def _refuse_contradictions(fit: FitConfig, setting: Setting) -> None:
    has_intercept = "intercept" in fit.info.keys and not fit.through_origin
    is_temperature = fit.y.unit in ("", *TO_KELVIN)
    contradictions = (
        (len(set(fit.xs)) < len(fit.xs) or fit.y in fit.xs, "x", "names a channel twice, or y"),
        (fit.degree > 1 and len(fit.xs) > 1, "degree", "works with one x only"),
        (
            setting["baseline"] and fit.model != "exponential",
            "baseline",
            "needs `model: exponential`",
        ),
        (fit.baseline == fit.y, "baseline", "must not be y itself"),
        (fit.target and None not in fit.xs, "target", "a forecast needs time among the x"),
        (fit.run and fit.is_sliding, "window", f"must be `run` to use {', '.join(_RUN_KEYS)}"),
        (fit.xs[1:] and any(x and not x.sensor for x in fit.xs), "x", "a typed x must be alone"),
        (fit.entered and fit.is_sliding, "window", "is a run where x is typed"),
        *((fit.entered and setting[key], key, "does not apply to a typed x") for key in _NOT_TYPED),
        (fit.restart_on and not has_intercept, "restart_on", "needs a model with an intercept"),
        (fit.model == "thermistor" and not is_temperature, "y", "must be in °C, °F or K"),
        (fit.run and fit.restart_on, "restart_on", "does not apply to timed runs"),
    )
    for applies, key, problem in contradictions:
        if applies:
            setting[key].fail(problem)
