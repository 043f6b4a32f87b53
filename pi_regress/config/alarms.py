"""The `alarms:` section."""

from collections.abc import Mapping

from pi_regress.config.fits import read_limit
from pi_regress.config.values import AlarmConfig, FitConfig, Limit
from pi_regress.settings.setting import Setting
from pi_regress.times import SECOND

MOST_ALARMS = 500
_LEVELS = ("slope_above", "slope_below", "value_above", "value_below")
_CONDITIONS = (*_LEVELS, "slope_within", "eta_below", "stale", "class")


def read_alarm(name: str, setting: Setting, fits: Mapping[str, FitConfig]) -> AlarmConfig:
    setting.allow("fit", "for", "hysteresis", "pin", *_CONDITIONS)
    fit = setting["fit"].pick("fit", fits, setting["fit"].text())
    key = setting.one_of(*_CONDITIONS)
    condition, slack = setting[key], setting["hysteresis"]
    limit = state = hysteresis = None
    if key == "stale":
        if not condition.flag():
            condition.fail("can only be true; remove the alarm to switch it off")
    elif (key == "class") != bool(fit.classes):
        condition.fail("`class` is the condition for a `model: perceptron`, and for no other fit")
    elif fit.classes:
        state = condition.choice("class", fit.classes)
    elif key == "eta_below":
        if fit.target is None:
            condition.fail(f"the fit {fit.name!r} has no `target`")
        limit = Limit("eta", -1, condition.duration() / SECOND)
        hysteresis = slack.duration() / SECOND if slack else None
    elif key.startswith("slope") and fit.spec.terms.slope_term is None:
        condition.fail("a curve against another channel has no one slope")
    else:
        is_within = key == "slope_within"
        limit = (
            Limit("|slope|", -1, condition.number(least=1e-100))
            if is_within
            else read_limit(setting, key)
        )
        hysteresis = slack.number(least=0) if slack else None
    if slack and limit is None:
        slack.fail(f"does not apply to `{key}`; use `for`")
    pin = setting["pin"].pin() if setting["pin"] else None
    return AlarmConfig(
        name, fit.name, key, limit, state, setting["for"].duration(0), hysteresis, pin
    )
