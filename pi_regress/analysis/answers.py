"""What `fit` works out for one dataset: the model, and how well it holds on other rows."""

import re
from collections.abc import Sequence
from math import sqrt
from typing import Any, NamedTuple

from pi_regress.analysis import validation
from pi_regress.analysis.curve_fit import CurveFit
from pi_regress.analysis.curves import Curve
from pi_regress.analysis.dataset import Dataset
from pi_regress.analysis.degree import choose_degree
from pi_regress.analysis.influence import Findings, influential_row
from pi_regress.analysis.table_fit import Design, TableFit
from pi_regress.errors import InputError
from pi_regress.formula import MOST_CHARACTERS
from pi_regress.times import timestamp

MOST_DEGREE = 10
AnyFit = TableFit | CurveFit


class Question(NamedTuple):
    """The model that is asked for."""

    curve: Curve | None
    degree: int | None
    """None where it is to be chosen."""
    through_origin: bool
    per: str
    folds: int | None


def answer(data: Dataset, question: Question, test: Dataset | None) -> tuple[AnyFit, Findings]:
    _refuse_contradictions(data, question)
    extras: Findings = {}
    if question.curve:
        question.curve.prepare(data, question.per)
        if data.variables[0].kind == "date":
            extras = {"per": question.per, "time_origin": timestamp(round(data.lowest[0]))}
    elif question.degree is None:
        chosen, scores = choose_degree(data, MOST_DEGREE, question.folds)
        rows = [{"degree": d, "mse": s.mse, "std_error": s.std_error} for d, s in scores.items()]
        question, extras = question._replace(degree=chosen), {"degrees": rows}
    fitted = _fit(data, question)
    found = fitted.statistics() | extras
    found["influential_row"] = influential_row(
        data, found, fitted.residuals, lambda rest: _fit(rest, question).statistics()
    )
    found["calibrate"] = _calibration(data, found)
    if question.folds:
        found["cv"] = _cross_validation(fitted, data.stretches(question.folds))
    if test:
        if isinstance(fitted, CurveFit):
            score = fitted.score_on(test.rows())
        else:
            [[sums]] = fitted.design.sums(test, test.stretches(1))
            score = validation.score_on(fitted.solution, sums)
        found["test"] = score | {"skipped": test.skipped}
    return fitted, found


def _refuse_contradictions(data: Dataset, question: Question) -> None:
    has_one_x = len(data.variables) == 2 and data.variables[0].kind != "text"
    if not has_one_x and (question.curve or question.degree != 1):
        option = "this model" if question.curve else "--degree"
        raise InputError(f"{option} works with one x, of numbers or dates")
    if question.through_origin and any(x.kind == "date" for x in data.variables):
        raise InputError("--through-origin cannot apply: dates have no zero")
    if (question.folds or 0) > data.n:
        raise InputError(f"{question.folds} folds need that many rows, not {data.n}")


def _fit(data: Dataset, question: Question) -> AnyFit:
    if question.curve:
        return CurveFit(data, question.curve)
    design = Design(data, question.degree or 1, question.per, question.through_origin)
    [blocks] = design.sums(data, TableFit.blocks_of(data))
    return TableFit(design, blocks)


def _cross_validation(fitted: AnyFit, stretches: Sequence[tuple[int, int]]) -> Findings:
    data = fitted.data
    if isinstance(fitted, CurveFit):
        rests = (CurveFit(data, fitted.curve, without=each) for each in stretches)
        mses = [
            r.score_on(data.rows(*each))["mse"] for r, each in zip(rests, stretches, strict=True)
        ]
        score = None if None in mses else validation.Score(mses)
    else:
        [folds] = fitted.design.sums(data, stretches)
        score = validation.cross_validate(folds, fitted.design.terms)
    if not score:
        raise InputError("without one of the folds, some x no longer varies; try a larger --cv")
    each = zip(stretches, score.fold_mses, strict=True)
    rows = [
        {"first_row": a + 1, "last_row": b, "mse": mse, "rmse": sqrt(mse)} for (a, b), mse in each
    ]
    return {"mse": score.mse, "rmse": sqrt(score.mse), "folds": rows}


def _calibration(data: Dataset, found: Findings) -> dict[str, Any] | None:
    """The settings that turn a channel's reading into y, where there is one x of numbers."""
    x, coefficients = data.variables[0], found["coefficients"]
    if len(data.variables) > 2 or x.kind != "number" or None in coefficients:
        return None
    text, ends = found.get("formula"), [float(data.lowest[0]), float(data.highest[0])]
    if x.formula:
        if len(x.formula.variables) > 1:
            return None
        nested = "".join(f"{b!r} + x * (" for b in coefficients[:-1]) + repr(coefficients[-1])
        outer, inner = text or nested + ")" * (len(coefficients) - 1), x.formula.in_x()
        text, ends = re.sub(r"\bx\b", lambda _: f"({inner})", outer), x.input_range
        if len(text) > MOST_CHARACTERS:
            return None
    return ({"formula": text} if text else {"coefficients": coefficients}) | {"range": ends}
