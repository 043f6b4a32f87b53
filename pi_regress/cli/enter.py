"""Keep a point: the typed value as x, beside the sensor's latest readings as y."""

from argparse import ArgumentParser, Namespace

from pi_regress.cli import options
from pi_regress.control.client import ask
from pi_regress.errors import InputError
from pi_regress.report.numbers import r_squared
from pi_regress.report.wording import calibration, equation_of, point_kept, slope_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("value", nargs="?", help="in the unit that the fit's `x` gives")
    parser.add_argument("--fit", help="where several take typed points")
    parser.add_argument("--undo", action="store_true", help="take the last point back")
    options.add_config(parser)


def run(arguments: Namespace) -> None:
    if arguments.undo == (arguments.value is not None):
        raise InputError("give either a value or --undo")
    request = {"ask": "enter", "fit": arguments.fit, "undo": arguments.undo}
    if not arguments.undo:
        try:
            request["value"] = float(arguments.value.replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            cure = "write just the number, with a decimal point"
            raise InputError(f"{arguments.value[:40]!r} is not a number; {cure}") from None
    answer = ask(options.log_dir(arguments.config), request)
    fit = answer["fit"]
    print(point_kept(fit, answer["point"], is_undone=arguments.undo))
    if not (equation := equation_of(fit)):
        print("There is no fit yet: it needs more points, at different values.")
        return
    slope = f"slope {slope_of(fit)}, " if fit["slope"] is not None else ""
    print(equation, f"{slope}R² {r_squared(fit['r2'], 4)}, from {fit['n']} points", sep="\n")
    if fit["state"] == "ok" and (lines := calibration(fit)):
        print("", *lines, sep="\n")
