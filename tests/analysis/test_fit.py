import json
import math
import random

import numpy as np
import pytest

from pi_regress.analysis import dataset, spool
from tests.drivers import attach_chip

NIST = ["norris", "pontius", "longley", "filip", *(f"wampler{i}" for i in range(1, 6))]


def noisy(function, n=200, noise=0.1, seed=1):
    rng = random.Random(seed)
    return [(x, function(x) + rng.gauss(0, noise)) for x in (rng.uniform(-3, 3) for _ in range(n))]


@pytest.mark.parametrize("name", NIST)
def test_nist_to_13_digits(fit, shared_data, name):
    expected = json.loads((shared_data / "nist/expected.json").read_text())[name]
    found = fit(
        shared_data / f"nist/{name}.csv", "--degree", expected["degree"], x=",".join(expected["x"])
    )
    assert found["coefficients"] == pytest.approx(expected["coefficients"], rel=1e-13, abs=0)
    errors = expected["std_errors"]
    assert found["std_errors"] == pytest.approx(errors, rel=1e-13, abs=0 if any(errors) else 1e-13)
    assert found["r2"] == pytest.approx(expected["r2"], rel=1e-13)


def test_the_known_answers_for_an_office(fit, shared_data):
    path = shared_data / "occupancy/datatest.txt"
    found = fit(path, x="date", y="co2")
    assert [found["n"], found["slope"], found["r2"]] == pytest.approx(
        [2665, 0.5970284380, 0.000684340833], rel=1e-9
    )
    found = fit(path, "--from", "2015-02-04 09:43:30", x="1", y="5")
    expected = [60, 0, 231.1330946, 1206.421007, 0.7306694388]
    assert [found[key] for key in ("n", "skipped", "slope", "intercept", "r2")] == pytest.approx(
        expected, rel=1e-9
    )


def test_everything_agrees_with_statsmodels(fit, table):
    api, rng = pytest.importorskip("statsmodels.formula.api"), random.Random(2)
    rows = [(rng.gauss(5, 2), rng.random(), rng.choice(["oak", "ash", "elm"])) for _ in range(80)]
    rows = [(a, b, wood, 1 + 0.3 * a + (wood == "oak") + rng.gauss(0, 1)) for a, b, wood in rows]
    found = fit(table(rows, "a,b,wood,y"), "--predict", "4,0.5,OAK", x="a,b,wood")
    frame = pytest.importorskip("pandas").DataFrame
    model = api.ols("y ~ a + b + wood", frame(rows, columns=["a", "b", "wood", "y"])).fit()
    order = ["Intercept", "a", "b", "wood[T.elm]", "wood[T.oak]"]
    for key, theirs in (
        ("coefficients", model.params),
        ("std_errors", model.bse),
        ("p_values", model.pvalues),
    ):
        assert found[key] == pytest.approx(list(theirs[order]), rel=1e-9)
    names = {
        "r2": "rsquared",
        "adj_r2": "rsquared_adj",
        "sse": "ssr",
        "ssr": "ess",
        "sst": "centered_tss",
    }
    names |= {"f": "fvalue", "f_p_value": "f_pvalue", "aic": "aic", "bic": "bic"}
    assert {key: found[key] for key in names} == pytest.approx(
        {k: getattr(model, v) for k, v in names.items()}, rel=1e-9
    )
    [interval] = model.get_prediction(frame({"a": [4], "b": [0.5], "wood": ["oak"]})).conf_int(
        obs=True
    )
    assert [found["predictions"][0][end] for end in ("low", "high")] == pytest.approx(
        list(interval), rel=1e-9
    )


def test_dates_count_from_the_last_row_in_the_chosen_unit(fit, table):
    path = table((f"2026-01-{day:02}", (day - 9) ** 2 + 5) for day in range(1, 10))
    found = fit(path, "--degree", 2, "--per", "days", "--predict", "+2d", "--predict", "2026-01-08")
    assert (found["coefficients"], found["time_origin"]) == ([5, 0, 1], "2026-01-09T00:00:00.000Z")
    assert [(each["value"], each["extrapolated"]) for each in found["predictions"]] == [
        (9, True),
        (6, False),
    ]
    assert fit(path, "--from", "2026-01-03", "--to", "2026-01-05")["n"] == 3


def test_undefined_statistics_are_null(fit, table):
    found = fit(table([(1, 5), (2, 5)]))
    assert [found[key] for key in ("slope", "r2", "r", "f", "ci95", "aic")] == [
        0,
        None,
        None,
        None,
        None,
        None,
    ]


def test_several_files_and_a_spool_on_disk_change_nothing(fit, table, monkeypatch):
    rows = noisy(math.sin)
    whole = fit(table(rows), "--cv", 4)
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 100)
    monkeypatch.setattr(dataset, "ROWS_AT_ONCE", 7)
    assert (
        fit(table(rows[:70]), table((row[::-1] for row in rows[70:]), "y,x", "more.csv"), "--cv", 4)
        == whole
    )


def test_cross_validation_shows_the_bad_stretch(fit, table, cli):
    rows = [
        (x, y + 2 * (-1) ** i * (120 <= i < 160)) for i, (x, y) in enumerate(noisy(lambda x: 2 * x))
    ]
    folds = fit(path := table(rows), "--cv", 5)["cv"]["folds"]
    (xs, ys), (x_test, y_test) = np.array(rows[40:]).T, np.array(rows[:40]).T
    assert folds[0]["mse"] == pytest.approx(
        np.mean((np.polyval(np.polyfit(xs, ys, 1), x_test) - y_test) ** 2)
    )
    flagged = [
        line
        for line in cli("fit", path, "--x", "x", "--y", "y", "--cv", 5).out.splitlines()
        if "stands out" in line
    ]
    assert len(flagged) == 1 and "121 to 160" in flagged[0]


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("degree", [1, 2, 4])
def test_the_degree_is_chosen(fit, table, degree, noise):
    found = fit(table(noisy(lambda x: 1 + x**degree, noise=noise)), "--degree", "auto")
    assert (found["degree"], len(found["degrees"]), len(found["coefficients"])) == (
        degree,
        10,
        degree + 1,
    )


def test_a_test_file(fit, table):
    test = table([(0, 2), (1, 2), (2, 8), (3, "")], name="test.csv")
    found = fit(table([(0, 1), (1, 3), (2, 5)]), "--test", test)["test"]
    assert (found["n"], found["skipped"], found["mse"], found["r2"]) == (
        3,
        1,
        11 / 3,
        pytest.approx(13 / 24),
    )


@pytest.mark.parametrize(("solver", "tolerance"), [("gd", 1e-6), ("sgd", 1e-2)])
def test_descent_arrives_at_the_exact_answer(fit, table, solver, tolerance):
    found = fit(
        table(noisy(lambda x: 500 + 3 * x - x * x, n=1000)), "--degree", 2, "--solver", solver
    )
    descent = found["descent"]
    assert descent["coefficients"] == pytest.approx(found["coefficients"], rel=tolerance)
    assert descent["distance"] < tolerance and descent["loss"][0] > descent["loss"][-1] >= found[
        "mse"
    ] * (1 - 1e-9)


@pytest.mark.parametrize("rate", [2.05, 1e9])
def test_divergence_is_named(fit, table, rate):
    assert "diverged" in fit(
        table(noisy(lambda x: x)), "--solver", "gd", "--learning-rate", rate, "--epochs", 20
    )


@pytest.mark.parametrize(("name", "start"), [("p.png", b"\x89PNG"), ("p.svg", b"<?xml")])
def test_plots(cli, table, tmp_path, name, start):
    pytest.importorskip("matplotlib")
    path = table((f"2026-01-{day:02}", day % 3, day * day) for day in range(1, 20))
    x = "1" if name == "p.png" else "1,2"
    path.write_text(path.read_text().replace("x,y", "t,x,y"))
    assert cli("fit", path, "--x", x, "--y", "y", "--plot", tmp_path / name).code == 0
    assert (tmp_path / name).read_bytes().startswith(start)


def test_collinear_columns_are_named(fit, table):
    path = table(((x, y, x * 1.8 + 32, x * y) for x, y in noisy(math.cos)), "c,y,f,other")
    assert "'c' and 'f' follow from each other" in fit(path, x="c,other,f")


def test_classify_an_office(fit, shared_data):
    folder, x = shared_data / "occupancy", "Temperature,Humidity,Light,CO2"
    found = fit(
        folder / "datatraining.txt",
        "--test",
        folder / "datatest.txt",
        x=x,
        y="Occupancy",
        command="classify",
    )
    assert found["accuracy"] >= 0.97 and sum(map(sum, found["confusion"])) == 2665


def test_what_classify_prints_runs_live(fit, table, rig):
    rng = random.Random(1)
    rows = [
        (co2 := rng.uniform(400, 1200), rng.gauss(21, 1), "Occupied" if co2 > 800 else "empty")
        for _ in range(400)
    ]
    found = fit(
        table(rows, "CO2,Temperature,room"),
        "--sensor",
        "air",
        x="co2,temperature",
        y="room",
        command="classify",
    )
    assert found["accuracy"] > 0.95 and found["held_out"] == 100
    attach_chip(rig, "scd4x").truth.update(
        co2=lambda: 500 if rig.clock.elapsed < 60 else 1100, temperature=21
    )
    rig.begin("sensors: {air: {driver: scd4x}}\n" + found["config"])
    screens = rig.screens(140)
    assert {"Room|empty", "Room|Occupied", "ALARM room|Occupied"} <= set(screens)
    assert (rig.last("room")["class"], rig.logged(event="alarm")[0]["state"]) == ("Occupied", "on")
