"""Fit a line, a curve or several x to a table, exactly, and say how good the fit is."""

import json
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from datetime import tzinfo
from math import hypot, isfinite, sqrt
from pathlib import Path
from typing import Any

import numpy as np

from pi_regress.analysis import descent, figure, validation
from pi_regress.analysis.dataset import Dataset
from pi_regress.analysis.influence import influential_row
from pi_regress.analysis.request import Request
from pi_regress.analysis.summary import summary
from pi_regress.analysis.table_fit import Design, TableFit
from pi_regress.cli import options, table_options
from pi_regress.errors import InputError, unknown
from pi_regress.regression.sums import Sums
from pi_regress.tables.reader import series_in
from pi_regress.tables.source import Source
from pi_regress.tables.table import Table
from pi_regress.times import UNIT_NAMES, parse_duration, parse_moment

MOST_DEGREE = 10
USUAL_FOLDS = 5


def add_arguments(parser: ArgumentParser) -> None:
    table_options.add_tables(parser)
    parser.add_argument("--by", metavar="COL", help="a fit for each value in this column")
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

    def answer(value: str) -> tuple[dict[str, Any], str]:
        narrowed = request._replace(selection=request.selection.narrowed(by, value))
        return _answer(arguments, narrowed, sources, tests, plots.get(value))

    answers = dict(options.for_each_value(by, values, answer))
    if arguments.json:
        print(json.dumps({value: each and each[0] for value, each in answers.items()}))
    else:
        print(
            "\n\n".join(f"# {by}={value}\n\n{each[1]}" for value, each in answers.items() if each)
        )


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
    data, per = Dataset(sources, request), UNIT_NAMES[(arguments.per or "h").lower()]
    if arguments.per and all(x.kind != "date" for x in data.variables):
        problem = f"--per cannot apply: {data.variables[0].name!r} holds no dates"
        raise InputError(f"{problem}. Leave it out or, if these numbers are dates, give --dates")
    fitted, found = _fit(data, arguments.degree, per, arguments.cv)
    found["influential_row"] = influential_row(
        data, found, fitted.residuals, lambda rest: _fit(rest, str(found["degree"]), per, None)[1]
    )
    if tests:
        test = Dataset(tests, request._replace(limits=None), like=data)
        [[sums]] = fitted.design.sums(test, test.stretches(1))
        found["test"] = validation.score_on(fitted.solution, sums) | {"skipped": test.skipped}
    if arguments.solver != "exact":
        found["descent"] = _descend(fitted, arguments)
    if texts := arguments.predict:
        points = ",".join(texts).split(",") if len(data.variables) == 2 else texts
        found["predictions"] = [_predict(fitted, point, arguments.timezone) for point in points]
    if plot:
        figure.draw(figure.blank_figure(plot), fitted, plot)
    return found, summary(fitted, found)


def _fit(data: Dataset, degree: str, per: str, cv: int | None) -> tuple[TableFit, dict[str, Any]]:
    is_auto = degree == "auto"
    if degree != "1" and (len(data.variables) > 2 or data.variables[0].kind == "text"):
        raise InputError("--degree works with one x, of numbers or dates")
    count = cv or (USUAL_FOLDS if is_auto else 1)
    if count > data.n:
        raise InputError(f"{count} folds need that many rows, not {data.n}")
    design = Design(data, MOST_DEGREE if is_auto else int(degree), per)
    blocks, folds = design.sums(data, TableFit.blocks_of(data), data.stretches(count))
    extras: dict[str, Any] = {}
    if is_auto:
        chosen, scores = validation.choose_degree(folds, MOST_DEGREE)
        extras["degrees"] = [
            {"degree": d, "mse": s.mse, "std_error": s.std_error} for d, s in scores.items()
        ]
        design = Design(data, chosen, per)
        blocks, folds = ([sums.select(range(chosen)) for sums in each] for each in (blocks, folds))
    fitted = TableFit(design, blocks)
    if cv:
        extras["cv"] = _cross_validation(data, folds)
    return fitted, fitted.statistics() | extras


def _cross_validation(data: Dataset, folds: Sequence[Sums]) -> dict[str, Any]:
    if not (score := validation.cross_validate(folds)):
        raise InputError("without one of the folds, some x no longer varies; try a larger --cv")
    each = zip(data.stretches(len(folds)), score.fold_mses, strict=True)
    rows = [
        {"first_row": a + 1, "last_row": b, "mse": mse, "rmse": sqrt(mse)} for (a, b), mse in each
    ]
    return {"mse": score.mse, "rmse": sqrt(score.mse), "folds": rows}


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


def _predict(fitted: TableFit, text: str, zone: tzinfo | None) -> dict[str, Any]:
    data, words = fitted.design.data, text.split(",")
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
