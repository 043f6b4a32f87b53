"""A fitted curve's equation and parameters, for people."""

import re
from collections.abc import Iterator
from typing import Any

from pi_regress.analysis.curve_fit import CurveFit
from pi_regress.terminal import columns


def equation(fitted: CurveFit, found: dict[str, Any]) -> str:
    x, y = fitted.data.variables
    shorter = re.sub(
        r"[\d.]+(e[-+]?\d+)?", lambda number: f"{float(number[0]):.7g}", found["formula"]
    )
    name = x.name if re.fullmatch(r"[\w.]+", x.name) else f"({x.name})"
    return f"{y.name} = " + re.sub(r"\bx\b", lambda _: name, shorter).replace(" * ", " × ")


def description(fitted: CurveFit, found: dict[str, Any]) -> Iterator[str]:
    x, y = fitted.data.variables
    per = found.get("per") or x.unit
    if found.get("tau"):
        tau, life = _within(found["tau"], found["tau_ci95"], per), f"{found['half_life']:.4g} {per}"
        end = _within(found["baseline"], found["baseline_ci95"] or None, y.unit)
        yield f"τ = {tau}, half-life {life.strip()}; {y.name} levels off at {end}\n"
    yield equation(fitted, found)
    if y.unit:
        yield f"  {y.name} in {y.unit}"
    if per:
        since = f", counted from {found['time_origin']}" if x.kind == "date" else ""
        yield f"  {x.name} in {per}{since}"


def parameters(fitted: CurveFit, found: dict[str, Any]) -> list[str]:
    x, y = fitted.data.variables
    per = found.get("per") or x.unit
    units = {"baseline": y.unit, "a": y.unit * ("rate" in found), "rate": f"/{per}" * bool(per)}
    each = zip(found["terms"], found["coefficients"], found["coefficients_ci95"], strict=True)
    rows = [
        [name, f"{value:.8g}", "--" if ci95 is None else margin(ci95), units.get(name, "")]
        for name, value, ci95 in each
    ]
    table = columns([["", "value", "± 95%", ""], *rows], right=(1, 2))
    if found["rmse"] is None:
        return table
    r2 = "--" if found["r2"] is None else f"{found['r2']:.8g}"
    return [*table, "", f"RMSE {found['rmse']:.4g} {y.unit}".rstrip() + f", R² {r2}"]


def margin(ci95: float) -> str:
    """To two digits, and with no exponent where a person would write none.

    >>> margin(0.0234), margin(134.0), margin(2.5e7)
    ('0.023', '130', '2.5e+07')
    """
    return f"{float(f'{ci95:.2g}'):g}"


def _within(value: float, ci95: float | None, unit: str) -> str:
    return f"{value:.5g}{'' if ci95 is None else f' ± {margin(ci95)}'} {unit}".rstrip()
