"""What every model promises."""

import itertools
import json
import math
import random

import pytest

from pi_regress.models.base import ModelSpec
from pi_regress.models.registry import MODELS, model_for
from pi_regress.regression.terms import Terms
from pi_regress.report.fields import FIELDS

SPECS = {
    "line": ModelSpec(),
    "quadratic": ModelSpec(terms=Terms(degree=2)),
    "channel": ModelSpec(terms=Terms(times=()), x_names=("a",)),
    "channel and time": ModelSpec(terms=Terms(2, times=(1,)), x_names=("a", "time")),
    "given baseline": ModelSpec("exponential", baseline=20.0),
    "measured baseline": ModelSpec("exponential", is_baseline_measured=True),
    "fitted baseline": ModelSpec("exponential"),
    "origin": ModelSpec(terms=Terms(times=(), through_origin=True), x_names=("a",)),
    "power": ModelSpec("power", Terms(times=())),
    "thermistor": ModelSpec("thermistor", Terms(times=())),
    "classifier": ModelSpec(
        "perceptron", Terms(times=()), coefficients=(-20, 1), classes=("a", "b")
    ),
}
WINDOWS = [{}, {"samples": 100}, {"span": 150_000}]
COUNT = 400


@pytest.fixture(params=[(name, size) for name in SPECS for size in WINDOWS], ids=str)
def spec(request):
    name, size = request.param
    return SPECS[name]._replace(**size)


def updated(spec, cuts=(0, COUNT), model=None):
    rng, model = random.Random(1), model_for(spec)(spec) if model is None else model
    times = [1000 * index + rng.randrange(50) for index in range(COUNT)]
    ys = [20 + 80 * math.exp(-time / 300_000) + rng.gauss(0, 0.05) for time in times]
    other = [20 + rng.gauss(0, 0.1) for _ in times]
    count = spec.terms.columns - len(spec.terms.times) + spec.is_baseline_measured
    for part in map(slice, cuts, cuts[1:]):
        model.update(times[part], ys[part], [other[part]] * count)
    return model


def values(model):
    return model.estimate(1000 * COUNT).values


def test_every_model_is_tried():
    assert set(map(model_for, SPECS.values())) == set(MODELS)


def test_it_fills_the_fields_that_it_declares(spec):
    found, keys = values(updated(spec)), model_for(spec).keys(spec)
    assert set(keys) <= FIELDS.keys() and found[keys[0]] is not None
    assert found.keys() <= {*keys, "n", "segments"} and json.dumps(found, allow_nan=False)


@pytest.mark.parametrize("count", [0, 1, 2, 3])
def test_too_few_rows_are_no_error(spec, count):
    model = updated(spec, (0, count) if count else ())
    estimate = model.estimate(5000)
    assert estimate.values["n"] == count and model.plot(20, 5000, estimate)


def test_neither_batches_nor_estimates_change_its_answer(spec):
    model, cuts = updated(spec, ()), [0, 1, 2, 7, 150, 151, 333, COUNT]
    for pair in itertools.pairwise(cuts):
        values(updated(spec, pair, model))
    assert values(model) == values(model) == values(updated(spec))


@pytest.mark.parametrize("segments", [1, 2])
def test_leaving_out_the_intervals_changes_nothing_that_an_alarm_reads(spec, segments):
    model = updated(spec, (0, COUNT - 50))
    if segments > 1:
        model.begin_segment(1000 * (COUNT - 50))
    updated(spec, (COUNT - 50, COUNT), model)
    quick, full = (model.estimate(1000 * COUNT, with_intervals=each) for each in (False, True))
    assert quick.scatter == full.scatter
    for key in ("slope", "class", "n"):
        assert quick.values.get(key) == full.values.get(key)


def test_it_comes_back_from_its_saved_state(spec):
    before, after = updated(spec, (0, 120)), updated(spec, ())
    before.begin_segment(120_000)
    updated(spec, (120, 200), before)
    after.load(json.loads(json.dumps(before.save())))
    if spec.length:
        updated(spec, (int(before.oldest_time() // 1000), 200), after)
    for part in ((200, 201), (201, COUNT)):
        assert values(updated(spec, part, after)) == values(updated(spec, part, before))


def test_its_path_begins_at_its_fitted_value(spec):
    estimate = updated(spec).estimate(1000 * COUNT)
    assert bool(estimate.path) == bool(spec.terms.times)
    if estimate.path and spec.terms.columns == 1:
        assert estimate.path(0) == pytest.approx(estimate.values["intercept"])
        assert estimate.path(1) - estimate.path(0) == pytest.approx(
            estimate.values["slope"], rel=1e-3
        )


@pytest.mark.parametrize("xs", ["a,b", "b,a", "a,time"])
def test_the_daemon_and_fit_agree_on_the_slope(rig, cli, tmp_path, xs):
    rng, table = random.Random(1), tmp_path / "t.csv"
    rows = [(t, rng.random(), rng.random()) for t in range(50)]
    lines = [
        f"2027-01-02T00:{t:02}:00Z,{a},{b},{t + 2 * a - 3 * b + rng.random()}\n" for t, a, b in rows
    ]
    table.write_text("time,a,b,y\n" + "".join(lines))
    channels = ", ".join(x if x == "time" else f"s.{x}" for x in xs.split(","))
    rig.configure(
        "sensors: {s: {driver: command, command: [cat], channels: {a: {}, b: {}, y: {}}}}\n"
        f"fits: {{f: {{y: s.y, x: [{channels}], window: 1d}}}}"
    )
    line = cli("replay", f"s={table}", "--config", rig.config_file).out.splitlines()[-1]
    found = json.loads(cli("fit", table, "--x", xs, "--y", "y", "--json").out)
    assert f" slope={found['slope']:.7g} " in line and f" ci95={found['ci95']:.7g} " in line
