"""The picture behind `fit --plot`."""

from pathlib import Path
from typing import Any

import numpy as np

from pi_regress.analysis.answers import AnyFit
from pi_regress.analysis.variable import Variable
from pi_regress.errors import InputError, PiRegressError
from pi_regress.tables.cells import Floats

MOST_POINTS = 3000
CURVE_POINTS = 60
POINT_STYLE: dict[str, Any] = {"alpha": 0.55, "linewidths": 0, "color": "#1f6fb2"}
LINE_COLOUR = "#c8401f"


def blank_figure(path: Path) -> Any:
    """Called before the data is read, so that a missing library wastes no time."""
    if path.suffix.lower() not in (".png", ".svg"):
        raise InputError(f"--plot needs a name that ends in .png or .svg, not {path.name!r}")
    try:
        from matplotlib.figure import Figure
    except ImportError:
        cure = "`sudo apt install python3-matplotlib`, or `pip install '.[plot]'` in a clone"
        raise PiRegressError(f"--plot needs matplotlib: {cure}") from None
    return Figure(figsize=(10, 7), layout="constrained")


def draw(figure: Any, fitted: AnyFit, r2: float | None, path: Path) -> None:
    data = fitted.data
    step = -(-data.n // MOST_POINTS)
    rows = np.concatenate([part[::step].copy() for part in data.rows()])
    actual, x = rows[:, -1], data.variables[0]
    predicted = fitted.values_at(rows)
    axes = figure.subplot_mosaic([["fit", "fit"], ["residuals", "match"]])
    is_curve = len(data.terms) == 1 and x.kind != "text"
    along = (
        _on_axis(rows[:, 0], x) if is_curve or x.kind == "date" else np.arange(len(rows)) * step + 1
    )
    along_label = _label(x) if is_curve or x.kind == "date" else "row"

    style = POINT_STYLE | {"s": min(40, max(7, 2000 / len(rows)))}
    axes["fit"].scatter(along, actual, label="data" if step == 1 else f"1 row in {step}", **style)
    if is_curve:
        _draw_curve(axes["fit"], fitted)
    else:
        axes["fit"].scatter(along, predicted, label="fit", **style | {"color": LINE_COLOUR})
    title = f"n = {data.n:,}" + ("" if r2 is None else f",  R² = {r2:.4f}")
    axes["fit"].set(xlabel=along_label, ylabel=_label(data.y), title=title)
    axes["fit"].legend()
    axes["residuals"].scatter(along, actual - predicted, **style)
    axes["residuals"].axhline(0, color=LINE_COLOUR)
    axes["residuals"].set(xlabel=along_label, ylabel="residual", title="Residuals")
    axes["match"].scatter(actual, predicted, **style)
    axes["match"].axline((actual[0], actual[0]), slope=1, color=LINE_COLOUR)
    axes["match"].set(xlabel="actual", ylabel="predicted", title="Predicted against actual")
    if x.kind == "date":
        from matplotlib.dates import ConciseDateFormatter

        for axis in (axes["fit"].xaxis, axes["residuals"].xaxis):
            axis.set_major_formatter(ConciseDateFormatter(axis.get_major_locator()))
    try:
        figure.savefig(path, dpi=110)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _draw_curve(axes: Any, fitted: AnyFit) -> None:
    data = fitted.data
    xs = np.linspace(data.lowest[0], data.highest[0], CURVE_POINTS)
    ys, _, band = np.array([fitted.predict([x]) for x in xs.tolist()], float).T
    along = _on_axis(xs, data.variables[0])
    axes.plot(along, ys, color=LINE_COLOUR, label="fit")
    axes.fill_between(
        along, ys - band, ys + band, color=LINE_COLOUR, alpha=0.12, label="95% of readings"
    )


def _on_axis(values: Floats, variable: Variable) -> Any:
    return values.astype("datetime64[ms]") if variable.kind == "date" else values


def _label(variable: Variable) -> str:
    unit = "UTC" if variable.kind == "date" else variable.unit
    return (f"{variable.name} ({unit})" if unit else variable.name).replace("$", r"\$")
