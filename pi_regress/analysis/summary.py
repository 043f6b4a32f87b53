"""`fit`'s findings, for people."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from math import log10
from typing import Any

import numpy as np

from pi_regress.analysis import curve_summary
from pi_regress.analysis.answers import AnyFit
from pi_regress.analysis.curve_fit import CurveFit
from pi_regress.analysis.table_fit import TableFit
from pi_regress.report.wording import calibrate_lines
from pi_regress.terminal import columns

Findings = dict[str, Any]
STANDS_OUT = 3  # times the median fold's RMSE
CLOSE_TO_ONE = ("r", "r2", "adj_r2")
BARS = "▁▂▃▄▅▆▇█"


def summary(fitted: AnyFit, found: Findings) -> str:
    sections: list[Iterable[str]]
    if isinstance(fitted, CurveFit):
        opening = curve_summary.description(fitted, found)
        sections = [curve_summary.parameters(fitted, found)]
    else:
        opening = _headline(fitted, found)
        sections = [_coefficients(found), _goodness(found), _variance(fitted, found)]
    if found["influential_row"]:
        sections.insert(0, _influence(fitted, found["influential_row"]))
    data = fitted.data
    sections.insert(
        0, [*opening, f"  {data.n:,} rows" + f"; {data.skipped_note}" * bool(data.skipped)]
    )
    extras: dict[str, Callable[[Findings], list[str]]] = {
        "degrees": _degrees,
        "cv": _folds,
        "test": _test,
        "descent": _descent,
        "predictions": partial(_predictions, fitted),
    }
    sections += [section(found) for key, section in extras.items() if key in found]
    if found["calibrate"]:
        heading = f"To make a channel's reading into {data.y.name}, put this under that channel:"
        sections.append([heading, *calibrate_lines(found["calibrate"], data.y.unit)])
    return "\n\n".join("\n".join(section) for section in sections)


def _g(value: float | None, digits: int = 6) -> str:
    return "--" if value is None else f"{value + 0.0:.{digits}g}"


def _headline(fitted: TableFit, found: Findings) -> Iterator[str]:
    design, data = fitted.design, fitted.design.data
    y, term = data.y, design.terms.slope_term
    if term is not None and found["ci95"] is not None:
        index = data.terms[term][0]
        x, slope = data.variables[index], _slope(fitted, found, term)
        if x.kind == "date" and data.is_ordered_by(index):
            is_certain = abs(found["slope"]) > found["ci95"]
            verdict = (
                ("is rising" if found["slope"] > 0 else "is falling")
                if is_certain
                else "has no certain trend"
            )
            verdict += " at the end" * (design.degree > 1)
            yield f"{y.name} {verdict}: {slope} (95%, allowing for noise that wanders)\n"
        elif x.kind == "number":
            yield f"Slope: {slope} (95%, from blocks of consecutive rows)\n"
    yield _equation(fitted, found)
    for variable in (y, *data.variables[:-1]):
        if variable.kind == "date":
            yield (
                f"  {variable.name} in {design.per}, counted from its latest value"
                + f", {found['time_origin']}" * (len(design.origins) == 1)
            )
        elif variable.unit:
            yield f"  {variable.name} in {variable.unit}"


def _slope(fitted: TableFit, found: Findings, term: int) -> str:
    design, data = fitted.design, fitted.design.data
    x, unit = data.variables[data.terms[term][0]], data.y.unit
    per = design.per if x.kind == "date" else x.unit or design.names[term]
    margin = "" if found["ci95"] is None else f" ± {curve_summary.margin(found['ci95'])}"
    if per.startswith("1/") and x.unit:
        return f"{_g(found['slope'])}{margin} {f'{unit}·' * bool(unit)}{per[2:]}"
    return f"{_g(found['slope'])}{margin} {f'{unit} ' * bool(unit)}per {per}"


def _equation(fitted: TableFit, found: Findings) -> str:
    design = fitted.design
    digits = 7 if design.degree == 1 else 12  # a polynomial's terms nearly cancel
    terms = zip(found["coefficients"][1:], design.names, strict=True)
    sum_text = "".join(
        f" {'-' if (b or 0) < 0 else '+'} {_g(b and abs(b), digits)} × {name}" for b, name in terms
    )
    return f"{design.data.y.name} = {_g(found['intercept'], digits)}{sum_text}"


def _influence(fitted: AnyFit, row: Findings) -> Iterator[str]:
    data = fitted.data
    place = f"{row['file']}, line" if len(data.files) > 1 else "The row on line"
    reading = f"{data.y.name} is {_g(row['y'])}"
    yield f"{place} {row['line']}, where {reading}, alone changes the answer. Without it:"
    if isinstance(fitted, CurveFit):
        yield f"  {curve_summary.equation(fitted, row['without'])}"
        return
    if (term := fitted.design.terms.slope_term) is not None:
        yield f"  {_slope(fitted, row['without'], term)}"
    yield f"  {_equation(fitted, row['without'])}"


def _coefficients(found: Findings) -> list[str]:
    rows = zip(
        found["terms"], found["coefficients"], found["std_errors"], found["p_values"], strict=True
    )
    table = [[name, _g(b, 8), _g(error, 4), _p(p)] for name, b, error, p in rows]
    note = (
        "Standard errors and p-values assume independent noise, which logged readings rarely have."
    )
    return [*columns([["", "coefficient", "std error", "p"], *table], right=(1, 2, 3)), note]


def _p(value: float | None) -> str:
    return "<1e-300" if value is not None and value < 1e-300 else _g(value, 2)


def _goodness(found: Findings) -> list[str]:
    names = (
        (("R²", "r2"), ("MSE", "mse"), ("AIC", "aic")),
        (("adjusted R²", "adj_r2"), ("RMSE", "rmse"), ("BIC", "bic")),
        (("r", "r"), ("σ (max. likelihood)", "sigma")),
    )
    return columns(
        [
            [
                cell
                for name, key in row
                for cell in (name, f"{_g(found[key], 10 if key in CLOSE_TO_ONE else 6)}  ")
            ]
            for row in names
        ]
    )


def _variance(fitted: TableFit, found: Findings) -> list[str]:
    terms, freedom = fitted.solution.terms, fitted.solution.freedom
    rows = [
        ["", "sum of squares", "df", "F", "p"],
        [
            "explained (SSR)",
            _g(found["ssr"], 8),
            str(terms),
            _g(found["f"]),
            _p(found["f_p_value"]),
        ],
        ["residual (SSE)", _g(found["sse"], 8), str(freedom)],
        ["total (SST)", _g(found["sst"], 8), str(terms + freedom)],
    ]
    return columns(rows, right=(1, 2, 3, 4))


def _degrees(found: Findings) -> list[str]:
    rows = [
        [
            str(each["degree"]),
            _g(each["mse"], 4),
            _g(each["std_error"], 2),
            "← chosen" * (each["degree"] == found["degree"]),
        ]
        for each in found["degrees"]
    ]
    heading = "The lowest degree within one standard error of the best, by cross-validation:"
    return [heading, *columns([["degree", "MSE", "±", ""], *rows], right=(0, 1, 2))]


def _folds(found: Findings) -> list[str]:
    folds = found["cv"]["folds"]
    typical = float(np.median([fold["rmse"] for fold in folds]))
    rows = [
        [
            str(number),
            f"{fold['first_row']:,} to {fold['last_row']:,}",
            _g(fold["rmse"], 4),
            "← stands out" * (fold["rmse"] > STANDS_OUT * typical),
        ]
        for number, fold in enumerate(folds, 1)
    ]
    heading = f"Cross-validation on consecutive blocks: RMSE {_g(found['cv']['rmse'], 4)}"
    return [heading, *columns([["fold", "rows", "RMSE", ""], *rows], right=(0, 2))]


def _test(found: Findings) -> list[str]:
    test = found["test"]
    skipped = f" ({test['skipped']:,} skipped)" * bool(test["skipped"])
    return [f"On {test['n']:,} test rows{skipped}: RMSE {_g(test['rmse'])}, R² {_g(test['r2'])}"]


def _descent(found: Findings) -> list[str]:
    descent = found["descent"]
    losses = descent["loss"]
    curve = _curve(losses, found["mse"] or 0)
    rows = zip(found["terms"], descent["coefficients"], found["coefficients"], strict=True)
    return [
        f"{descent['solver']}: {len(losses)} epochs, learning rate {descent['learning_rate']:g}",
        f"MSE {_g(losses[0], 4)} {curve} {_g(losses[-1])} (exact: {_g(found['mse'])})",
        *columns(
            [["", "descent", "exact"], *([name, _g(a, 8), _g(b, 8)] for name, a, b in rows)],
            right=(1, 2),
        ),
        f"Distance from the exact answer: {_g(descent['distance'], 2)} (standardised)",
    ]


def _curve(losses: Sequence[float], floor: float) -> str:
    """The excess over the exact answer, on a logarithmic scale."""
    shown = losses[:: -(-len(losses) // 40)]
    heights = [log10(max(loss - floor, max(shown) * 1e-12, 1e-300)) for loss in shown]
    low, spread = min(heights), max(heights) - min(heights)
    return "".join(BARS[round(7 * (height - low) / (spread or 1))] for height in heights)


def _predictions(fitted: AnyFit, found: Findings) -> list[str]:
    # After `--x 1/volume`, a bare "At 10" would be taken for a volume.
    xs = fitted.data.variables[:-1]
    names = f"{','.join(x.name for x in xs)} = " * any(x.formula for x in xs)
    return [f"At {names}{each['at']}: {_prediction(each)}" for each in found["predictions"]]


def _prediction(found: Findings) -> str:
    if found["value"] is None:
        return "the model has no value there"
    text = _g(found["value"], 7)
    if found["low"] is not None:
        text += f", and 95% of readings from {_g(found['low'], 7)} to {_g(found['high'], 7)}"
    return text + " (outside the data's range)" * bool(found["extrapolated"])
