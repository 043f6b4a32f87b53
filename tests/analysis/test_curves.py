import math
import random
from fractions import Fraction

import numpy as np
import pytest
import yaml

from pi_regress.config.load import load
from pi_regress.formula import Formula


def curve_fit(*arguments):
    return pytest.importorskip("scipy.optimize").curve_fit(*arguments)


def thermistor(ohms):
    return 1 / (1.13e-3 + 2.34e-4 * math.log(ohms) + 8.8e-8 * math.log(ohms) ** 3) - 273.15


MODELS = {
    "--model exponential": lambda x: 20 + 60 * math.exp(-x / 3000),
    "--model exponential --baseline 20": lambda x: 20 + 60 * math.exp(-x / 3000),
    "--model exponential --baseline 90": lambda x: 90 - 60 * math.exp(-x / 3000),
    "--model power": lambda x: 3 * x**0.5,
    "--model thermistor": thermistor,
    "--through-origin": lambda x: x / 40,
    "--through-origin --degree 2": lambda x: x / 40 + (x / 2000) ** 2,
}


def rows_of(curve, seed, noise=0.01, n=120):
    rng = random.Random(seed)
    return [(x, curve(x) + rng.gauss(0, noise)) for x in sorted(rng.sample(range(700, 9000), n))]


@pytest.mark.parametrize("options", MODELS)
def test_each_model_predicts_validates_and_plots_in_the_unit_of_y(fit, table, tmp_path, options):
    pytest.importorskip("matplotlib")
    curve = MODELS[options]
    found = fit(
        table(rows_of(curve, 1)),
        *options.split(),
        *("--predict", 2500, "--cv", 4, "--plot", tmp_path / "p.svg"),
        *("--test", table(rows_of(curve, 2), name="test.csv")),
    )
    [at] = found["predictions"]
    assert at["value"] == pytest.approx(curve(2500), abs=0.01)
    assert at["low"] < curve(2500) < at["high"] < at["low"] + 0.1
    assert [found["rmse"], found["test"]["rmse"]] == pytest.approx([0.01, 0.01], rel=0.25)
    assert 0.008 < found["cv"]["rmse"] < 0.05
    assert "<svg" in (tmp_path / "p.svg").read_text()


@pytest.mark.parametrize(
    ("options", "x"), [*((options, "x") for options in MODELS), ("--degree 2", "log(x)")]
)
def test_the_calibrate_line_can_be_pasted(cli, table, tmp_path, options, x):
    curve = MODELS.get(options, lambda x: math.log(x) ** 2)
    path = table(rows_of(curve, 3, noise=0))
    line = cli("fit", path, "--x", x, "--y", "y", *options.split()).out.splitlines()[-1].strip()
    settings = {"sensors": {"adc": {"driver": "ads1115", "channels": {"a0": yaml.safe_load(line)}}}}
    (tmp_path / "c.yaml").write_text(yaml.safe_dump(settings))
    assert load(tmp_path / "c.yaml")
    pasted = yaml.safe_load(line)["calibrate"]
    text = pasted.get("formula") or "+".join(
        f"{b} * x^{power}" for power, b in enumerate(pasted["coefficients"])
    )
    assert Formula(text)(x=2500) == pytest.approx(curve(2500), rel=1e-5)
    assert 700 <= pasted["range"][0] < pasted["range"][1] < 9000


@pytest.mark.parametrize(
    "name", ["lab_trial_1", "lab_trial_2", "lab_trial_3", "water_fan", "water_still"]
)
def test_real_cooling_curves_agree_with_scipy(fit, shared_data, name):
    path = shared_data / f"runs/cooling/{name}.csv"
    rows = [line.split(",") for line in path.read_text().splitlines()[1:]]
    times = np.array([np.datetime64(row[0].rstrip("Z"), "ms") for row in rows])
    xs, ys = (times - times[0]) / np.timedelta64(1, "m"), [float(row[1]) for row in rows]
    (end, _, tau), _ = curve_fit(lambda x, c, a, t: c + a * np.exp(-x / t), xs, ys, (20, 50, 20))
    found = fit(path, "--model", "exponential", "--per", "min", x="time")
    assert [found["tau"], found["baseline"]] == pytest.approx([tau, end], rel=1e-4)
    assert found["half_life"] == pytest.approx(found["tau"] * math.log(2))


@pytest.mark.parametrize("seed", range(12))
def test_an_exponential_is_found_at_any_scale_and_offset(fit, table, seed):
    rng = random.Random(seed)
    start, span = rng.choice([0, -50, 1.7e9]), 10 ** rng.uniform(0, 5)
    rate = rng.choice([-1, 1, 1, 8]) * rng.uniform(0.5, 4) / span
    end, size = rng.uniform(-1e3, 1e3), rng.choice([-1, 1]) * 10 ** rng.uniform(-2, 3)
    xs = (start + np.linspace(0, span, 80)).tolist()
    rows = [(x, end + size * math.exp(-rate * (x - start))) for x in xs]
    found = fit(table(rows), "--model", "exponential", "--dates", "none")
    assert [found["rate"], found["baseline"]] == pytest.approx([rate, end], rel=1e-5)
    assert (found["tau"] is None) == (rate < 0)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([(x, 2 * x) for x in range(9)], "--model exponential", "straight line"),
        ([(x, 5) for x in range(9)], "--model exponential", "a y that changes"),
        ([(1, 1), (2, 3)], "--model exponential", "three different x"),
        ([(x, x) for x in range(9)], "--baseline 3", "--baseline"),
        ([(x, x) for x in range(9)], "--model power --degree 2", "--degree"),
        ([(x, x) for x in range(9)], "--model power --through-origin", "--through-origin"),
    ],
)
def test_what_cannot_be_fitted_is_refused(fit, table, rows, options, message):
    assert message in fit(table(rows), *options.split())


def test_rows_outside_a_domain_are_skipped(fit, table):
    path = table([(x, 4 * x * x) for x in range(-2, 9)])
    for found in (fit(path, "--model", "power"), fit(path, x="log(x)", y="log(y / 4)")):
        assert (found["n"], found["skipped"], found["first_skipped_line"]) == (8, 3, 2)
        assert found["coefficients"][1] == pytest.approx(2)


def test_a_formula_may_use_several_columns_and_names_with_spaces(fit, table):
    path = table([(v, v / 50, 2 * v * v) for v in range(1, 9)], "U (V),the current,heat")
    found = fit(path, x='U * "the current"', y="max(heat, 0)")
    assert (found["slope"], found["calibrate"]) == (pytest.approx(100), None)


@pytest.mark.parametrize(
    "text", ["__import__('os').getcwd()", "x.real + 1", "(lambda: 1)()", "x" + "+x" * 400, "1/z"]
)
def test_only_arithmetic_on_columns_runs(fit, table, text):
    assert fit(table([(1, 2), (2, 3), (3, 5)]), x=text).startswith("pi-regress: ")


def test_the_bench_cases(fit, shared_data):
    cases = shared_data.parent / "cases"
    volts, ohms, celsius = np.loadtxt(cases / "thermistor.csv", delimiter=",", skiprows=1).T
    found = fit(cases / "thermistor.csv", "--degree", "auto", x="volts", y="celsius")
    assert abs(np.polyval(found["coefficients"][::-1], volts) - celsius).max() < 1
    found = fit(cases / "thermistor.csv", "--model", "thermistor", x="ohms", y="celsius")
    assert abs(Formula(found["formula"]).of_columns({"x": ohms}) - celsius).max() < 0.05
    found = fit(cases / "capacitor.csv", "--model", "exponential", x="time", y="a0")
    assert [found["tau"], found["baseline"]] == pytest.approx([4.7, 0.01], abs=0.001)
    found = fit(cases / "capacitor.csv", "--model=exponential", "--baseline=0", x="time", y="a0")
    decay = np.loadtxt(cases / "capacitor.csv", delimiter=",", skiprows=1).T
    (_, tau), _ = curve_fit(lambda x, a, tau: a * np.exp(-x / tau), *decay, (3, 5))
    assert found["tau"] == pytest.approx(tau, rel=1e-4)
    found = fit(cases / "boyle.csv", x="1/volume", y="pressure")
    assert found["slope"] == pytest.approx(2026, abs=1)


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_the_degree_of_a_sorted_table_is_mostly_found(fit, table, degree):
    def curve(x):
        return sum((x / 3000 - 1.5) ** power for power in range(degree + 1))

    chosen = [
        len(fit(table(rows_of(curve, seed, n=15)), "--degree", "auto")["coefficients"]) - 1
        for seed in range(10)
    ]
    assert min(chosen) == degree
    assert chosen.count(degree) >= 8


def test_a_polynomial_through_the_origin_is_exact(fit, table):
    rows = [(x / 10, x * x * 0.37 + x % 3) for x in range(1, 30)]
    found = fit(table(rows), "--through-origin")
    exact = sum(Fraction(x) * Fraction(y) for x, y in rows) / sum(Fraction(x) ** 2 for x, _ in rows)
    assert found["slope"] == float(exact)


def test_a_prediction_names_the_formula_that_it_is_at_and_says_where_there_is_none(cli, table):
    path = table([(1, 12), (2, 6), (3, 4), (4, 3)])
    inverse = cli("fit", path, "--x", "1/x", "--y", "y", "--predict", "0.5").out
    assert "At 1/x = 0.5: 6, and" in inverse
    power = cli("fit", path, "--x", "x", "--y", "y", "--model", "power", "--predict=-1,2").out
    assert "At -1: the model has no value there\nAt 2: 6, and" in power


@pytest.mark.parametrize("options", [("--x", "x", "--model", "power"), ("--x", "1/x")])
def test_rows_outside_a_domain_are_not_called_broken(cli, table, options):
    rows, undefined = [(0, 9), (1, 12), (2, 6), (3, 4), (4, 3)], "a value at which the curve"
    assert f"1 skipped for {undefined}" in cli("fit", table(rows), "--y", "y", *options).out
    both = cli("fit", table([*rows, (5, "")]), "--y", "y", *options).out
    assert f"2 skipped for a missing or broken value or {undefined}" in both


def test_an_interval_of_hundreds_has_no_exponent(cli, table):
    path = table([(x, 1000 * x + 900 * (x % 3)) for x in range(12)])
    margin = cli("fit", path, "--x", "x", "--y", "y").out.split("± ")[1].split()[0]
    assert margin.isdigit() and len(margin) == 3


def test_a_formula_with_an_awkward_name_is_told_to_quote_it(fit, tmp_path):
    (path := tmp_path / "probes.csv").write_text("x,probe 1\n1,3\n2,6\n3,9\n")
    refusal = fit(path, y="probe 1*2")
    assert "double quotes" in refusal and "?." not in refusal
    assert fit(path, y='"probe 1"*2')["slope"] == 6
