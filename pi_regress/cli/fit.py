"""Fit a line, a curve or several x to a table, exactly, and say how good the fit is."""

import json
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from datetime import tzinfo
from math import hypot, isfinite
from pathlib import Path
from typing import Any

import numpy as np

from pi_regress.analysis import curves, descent, figure
from pi_regress.analysis.answers import MOST_DEGREE, AnyFit, Question, answer
from pi_regress.analysis.dataset import Dataset
from pi_regress.analysis.request import Request
from pi_regress.analysis.summary import summary
from pi_regress.analysis.table_fit import TableFit
from pi_regress.cli import options, table_options
from pi_regress.errors import InputError, unknown
from pi_regress.tables.reader import series_in
from pi_regress.tables.source import Source
from pi_regress.tables.table import Table
from pi_regress.times import UNIT_NAMES, parse_duration, parse_moment


def add_arguments(parser: ArgumentParser) -> None:
    table_options.add_tables(parser)
    parser.add_argument("--by", metavar="COL", help="a fit for each value in this column")
    parser.add_argument("--model", choices=curves.NAMES, default="linear")
    parser.add_argument(
        "--baseline", type=float, metavar="N", help="an exponential's end level, if known"
    )
    parser.add_argument("--through-origin", action="store_true", help="with no constant term")
    degrees = [*map(str, range(1, MOST_DEGREE + 1)), "auto"]
    parser.add_argument("--degree", choices=degrees, default="1", metavar="N|auto", help="up to 10")
    parser.add_argument(
        "--per", metavar="UNIT", help="where x is a date: s, min, h (default), d or w"
    )
    parser.add_argument(
        "--predict",
        action="append",
        default=[],
        metavar="X[,X...]",
        help="with several x, one point; may be repeated. Write --predict=-5,3 for a minus",
    )
    parser.add_argument(
        "--cv", type=table_options.whole(2, 100), metavar="K", help="cross-validate on K blocks"
    )
    parser.add_argument("--plot", type=Path, metavar="FILE", help="a .png or .svg")
    parser.add_argument("--solver", choices=("exact", "gd", "sgd"), default="exact")
    table_options.add_descent(parser)


def run(arguments: Namespace) -> None:
    if (arguments.per or "h").lower() not in UNIT_NAMES:
        raise InputError(unknown("time unit", arguments.per, UNIT_NAMES))
    if arguments.solver == "exact" and (
        arguments.learning_rate or arguments.batch or arguments.epochs
    ):
        raise InputError("--learning-rate, --batch and --epochs need --solver gd or sgd")
    _refuse_idle_options(arguments)
    if arguments.plot:
        figure.blank_figure(arguments.plot)
    request, by = table_options.request(arguments, "number"), arguments.by
    sources = request.sources(arguments.files)
    tests = request.sources([arguments.test] if arguments.test else [])
    if by is None:
        found, text = _answer(arguments, request, sources, tests, arguments.plot)
        print(json.dumps(found) if arguments.json else text)
        return
    values = series_in(list(map(Table, sources)), by, request.selection)
    plots = _plot_paths(arguments.plot, values)

    def for_value(value: str) -> tuple[dict[str, Any], str]:
        narrowed = request._replace(selection=request.selection.narrowed(by, value))
        return _answer(arguments, narrowed, sources, tests, plots.get(value))

    answers = dict(options.for_each_value(by, values, for_value))
    if arguments.json:
        print(json.dumps({value: each and each[0] for value, each in answers.items()}))
    else:
        print(
            "\n\n".join(f"# {by}={value}\n\n{each[1]}" for value, each in answers.items() if each)
        )


def _refuse_idle_options(arguments: Namespace) -> None:
    linear_only = {
        "--degree": arguments.degree != "1",
        "--through-origin": arguments.through_origin,
        "--solver": arguments.solver != "exact",
    }
    given = [option for option, is_given in linear_only.items() if is_given]
    if given and arguments.model != "linear":
        raise InputError(f"{given[0]} cannot apply to --model {arguments.model}")
    if arguments.through_origin and (arguments.degree == "auto" or "--solver" in given):
        raise InputError("--through-origin needs a given degree and the exact solver")
    if arguments.baseline is not None and not (
        arguments.model == "exponential" and isfinite(arguments.baseline)
    ):
        raise InputError("--baseline needs a finite number, and --model exponential")


def _plot_paths(path: Path | None, values: Sequence[str]) -> dict[str, Path]:
    """A file for each value, named after it or, where such names would clash, numbered."""
    names = [re.sub(r"\W+", "_", value.lower())[:40] for value in values]
    if len(set(names)) < len(names):
        names = [f"{number}-{name}" for number, name in enumerate(names, 1)]
    pairs = zip(values, names, strict=True)
    return {value: path.with_stem(f"{path.stem}-{name}") for value, name in pairs} if path else {}


def _answer(
    arguments: Namespace,
    request: Request,
    sources: Sequence[Source],
    tests: Sequence[Source],
    plot: Path | None,
) -> tuple[dict[str, Any], str]:
    """One fit's findings, and their summary."""
    is_linear = arguments.model == "linear"
    curve = None if is_linear else curves.curve_called(arguments.model, arguments.baseline)
    request = request._replace(holds=curve.holds if curve else None)
    data, per = Dataset(sources, request), UNIT_NAMES[(arguments.per or "h").lower()]
    if arguments.per and all(x.kind != "date" for x in data.variables):
        problem = f"--per cannot apply: {data.variables[0].name!r} holds no dates"
        raise InputError(f"{problem}. Leave it out or, if these numbers are dates, give --dates")
    test = Dataset(tests, request._replace(limits=None), like=data) if tests else None
    degree = None if arguments.degree == "auto" else int(arguments.degree)
    fitted, found = answer(
        data, Question(curve, degree, arguments.through_origin, per, arguments.cv), test
    )
    found["model"] = arguments.model
    if isinstance(fitted, TableFit) and arguments.solver != "exact":
        found["descent"] = _descend(fitted, arguments)
    if texts := arguments.predict:
        points = ",".join(texts).split(",") if len(data.variables) == 2 else texts
        found["predictions"] = [_predict(fitted, point, arguments.timezone) for point in points]
    if plot:
        figure.draw(figure.blank_figure(plot), fitted, found["r2"], plot)
    return found, summary(fitted, found)


def _descend(fitted: TableFit, arguments: Namespace) -> dict[str, Any]:
    rows, terms = descent.Standardised(fitted.design, fitted.sums), fitted.solution.terms
    # Standardised, no direction is steeper than the number of terms, so these rates are stable.
    usual = (
        descent.Schedule(1 / terms, 1000, None)
        if arguments.solver == "gd"
        else descent.Schedule(0.05 / terms, 30, 32)
    )
    schedule = usual.adapted(rows.n, arguments.learning_rate, arguments.epochs, arguments.batch)
    found, losses = descent.least_squares(rows, schedule)
    errors = found - np.array(fitted.solution.coefficients, float)
    standardised = [errors[0] + errors[1:] @ rows.means[:-1], *(errors[1:] * rows.deviations[:-1])]
    return {
        "solver": arguments.solver,
        "learning_rate": schedule.rate,
        "coefficients": [
            b * factor for b, factor in zip(found.tolist(), fitted.design.factors, strict=True)
        ],
        "distance": hypot(*standardised) / float(rows.deviations[-1]),
        "loss": losses,
    }


def _predict(fitted: AnyFit, text: str, zone: tzinfo | None) -> dict[str, Any]:
    data, words = fitted.data, text.split(",")
    if len(words) != len(data.variables) - 1:
        names = ", ".join(variable.name for variable in data.variables[:-1])
        raise InputError(f"--predict needs a value for each of: {names}")
    xs = [_value(data, index, word.strip(), zone) for index, word in enumerate(words)]
    value, _, width = fitted.predict(data.expanded(np.array([[*xs, 0]]))[0].tolist())
    low, high = (None, None) if value is None or width is None else (value - width, value + width)
    is_outside = any(not data.lowest[i] <= x <= data.highest[i] for i, x in enumerate(xs))
    return {"at": text, "value": value, "low": low, "high": high, "extrapolated": is_outside}


def _value(data: Dataset, index: int, word: str, zone: tzinfo | None) -> float:
    variable = data.variables[index]
    try:
        if variable.kind == "date":
            is_relative = word.startswith("+")
            return float(
                data.highest[index] + parse_duration(word[1:])
                if is_relative
                else parse_moment(word, zone=zone)
            )
        value = float(variable.encode([word])[0] if variable.kind == "text" else word)
    except ValueError as error:
        raise InputError(f"--predict, {variable.name}: {error}") from None
    if variable.kind == "text" and value not in data.present(index):
        raise InputError(
            unknown(variable.name, word, (variable.categories[c] for c in data.present(index)))
        )
    if not isfinite(value):
        raise InputError(f"--predict, {variable.name}: {word} is not a finite number")
    return value
