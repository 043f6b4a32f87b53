"""Typed points, labelled runs, and the models and formulas of a lab bench."""

import csv
import json
import math

import pytest
import yaml

from pi_regress.storage.fitlog import parse_line
from tests.rig import GAUGE

SCALE = """
sensors: {scale: {driver: ads1115, inputs: [a0], every: 200ms}}
fits: {cell: {y: scale, x: {entered: mass, unit: g}%s}}
"""
LEAK = (
    GAUGE
    + "fits: {leak: {y: gauge, start: button, length: 20s, per: min, pass: {slope_above: -3}}}"
)


@pytest.fixture
def ask(rig, cli):
    return lambda *words: rig.while_running(lambda: cli(*words, "--config", rig.config_file))


@pytest.fixture
def weigh(rig, ask):
    load = [0]
    rig.gauge(lambda t: 100 + 2 * load[0])

    def put_on(*masses):
        for load[0] in masses:
            rig.run_for(3)
            out = ask("enter", load[0]).out
        return out

    return put_on


def table(out):
    return list(csv.DictReader(out.splitlines()))


def test_typed_points_give_a_fit_and_a_calibration_to_paste(rig, weigh):
    rig.begin(SCALE % "")
    assert weigh(0).startswith("Point 1: mass 0 g, scale.a0 0.1 V\nThere is no fit yet")
    out = weigh(200, 500)
    assert "scale.a0 = 0.1 + 0.002 * mass  (in V, mass in g)" in out and "from 3 points" in out
    assert "Cell 1.100 V|3 points" in rig.screens(6)
    pasted = ", ".join(line.strip() for line in out.splitlines()[-2:])
    config = rig.configure((SCALE % "").replace("every: 200ms", f"channels: {{a0: {{{pasted}}}}}"))
    channel = config.sensors["scale"].channels["a0"]
    assert (channel.unit, channel.calibrated(0.7)) == ("g", pytest.approx(300))


@pytest.mark.parametrize("unit", ["g", "N"])
def test_typed_points_correct_a_calibration_in_their_own_unit(rig, weigh, unit):
    old = f"channels: {{a0: {{unit: {unit}, calibrate: [-7, 400]}}}}, every: 200ms"
    rig.begin((SCALE % "").replace("every: 200ms", old))
    out = weigh(0, 200, 500)
    assert ("calibrate:" in out) == (unit == "g")
    if unit == "g":
        pasted = yaml.safe_load(out.splitlines()[-1])["calibrate"]
        assert pasted == {
            "coefficients": pytest.approx([-50, 500]),
            "range": pytest.approx([0.1, 1.1]),
        }


@pytest.mark.parametrize(("every", "count"), [("200ms", 10), ("20ms", 50)])
def test_a_point_is_the_mean_of_ten_readings_or_of_a_second(rig, ask, every, count):
    rig.gauge(lambda t: 100 * t)
    rig.begin((SCALE % "").replace("200ms", every))
    rig.run_for(10)
    ask("enter", "-5")
    rig.run_for(1)
    [point] = rig.logged(event="point")
    readings = [float(row["a0"]) for row in rig.rows("scale") if row["time"] < point["time"]]
    assert (point["x"], float(point["y"])) == ("-5", pytest.approx(sum(readings[-count:]) / count))


@pytest.mark.parametrize("ending", ["kill", "reboot with no clock", "samples deleted"])
def test_points_are_part_of_the_record(rig, ask, weigh, ending):
    rig.begin(SCALE % "")
    weigh(0, 100, 200, 999)
    assert ask("enter", "--undo").out.startswith("Took back point 4: mass 999 g")
    rig.kill() if ending == "kill" else rig.reboot(100)
    rig.clock.trusted = ending != "reboot with no clock"
    if ending == "samples deleted":
        rig.lose_checkpoints()
        next(rig.log_dir.glob("samples/scale/*")).unlink()
    rig.begin()
    assert "from 4 points" in weigh(300)
    rig.run_for(1)
    line = parse_line(ask("replay").out.splitlines()[-1])
    assert (line["n"], float(line["slope"])) == ("4", pytest.approx(0.002))
    points = [(float(row["x"]), float(row["y"])) for row in table(ask("export", "points").out)]
    assert points == [(x, pytest.approx(0.1 + x / 500)) for x in (0, 100, 200, 300)]
    rows = [row for row in table(ask("export").out) if row["cell.mass"]]
    assert [(float(row["cell.mass"]), float(row["scale.a0"])) for row in rows] == points


@pytest.mark.parametrize(
    ("words", "message"),
    [(["1,5"], "not a number"), (["nan"], "finite"), ([], "either a value"), (["--undo"], "no point"), (["1", "--fit", "cel"], "did you mean"), (["1"], "gives no reading")],
)  # fmt: skip
def test_what_cannot_be_entered_is_refused(rig, ask, words, message):
    rig.gauge(lambda t: 0)
    rig.begin(SCALE % "")
    rig.run_for(5)
    rig.bus().faults = {0x48: "absent"}
    rig.run_for(3)
    code, _, err = ask("enter", *words)
    assert code == 2 and message in err and not rig.logged(event="point")


def test_a_line_through_the_origin(rig, ask, weigh):
    rig.begin(SCALE % ", through_origin: true")
    weigh(100, 200)
    fit = json.loads(ask("status", "--json").out)["fits"]["cell"]
    assert (fit["intercept"], fit["slope"]) == (0, pytest.approx((100 * 0.3 + 200 * 0.5) / 50_000))


def steinhart_hart(ohms):
    return 1 / (1.1e-3 + 2.4e-4 * math.log(ohms) + 8e-8 * math.log(ohms) ** 3) - 273.15


@pytest.mark.parametrize(
    ("model", "truth"), [("thermistor", steinhart_hart), ("power", lambda x: 3 * x**0.5)]
)
def test_a_live_curve_gives_its_formula_and_its_error_in_ys_unit(rig, ask, model, truth):
    def volts(t):
        return 0.5 + t / 100

    rig.gauge(lambda t: 1000 * volts(round(t)), 0x49)
    rig.gauge(lambda t: truth(10_000 * volts(round(t) - 1)) + 0.5 * (-1) ** round(t))
    rig.begin(
        GAUGE.replace("unit: L", "unit: °C")
        + "  ntc: {driver: ads1115, address: 0x49, inputs: [a0], channels: {a0: {calibrate: {formula: 1e4 * x}}}}\n"
        + f"fits: {{f: {{y: gauge, x: ntc, model: {model}, window: run}}}}"
    )
    rig.run_for(200.1)
    line = rig.last("f")
    assert (
        float(line["rmse"]) == pytest.approx(0.5, rel=0.03) and "gauge.a0 = " in ask("status").out
    )
    channel = (
        rig.configure(GAUGE.replace("[0, 1000]", f'{{formula: "{line["formula"]}"}}'))
        .sensors["gauge"]
        .channels["a0"]
    )
    assert channel.calibrated(12_000) == pytest.approx(truth(12_000), abs=0.1)


def test_a_reading_outside_a_formulas_domain_is_rejected(rig):
    rig.gauge(lambda t: 1000 * (10.5 - t))
    rig.begin(GAUGE.replace("[0, 1000]", "{formula: sqrt(x)}") + "fits: {f: {y: gauge}}")
    rig.run_for(14)
    assert rig.daemon.status()["sensors"]["gauge"]["channels"]["a0"]["rejected"] >= 3


def test_every_run_has_a_row_and_its_label_stays_text(rig, ask):
    labels = ['=1+2, "A"; 5% ü', "second", "third"]
    rig.gauge(lambda t: 3000 - t * (t > 30))
    rig.begin(LEAK, "every: 1h")
    for label, seconds in zip(labels, (25, 8, 25), strict=True):
        assert ask("reset", "--label", label).code == 0
        rig.run_for(seconds)
    ask("reset")
    rig.run_for(2)
    rows = table(ask("export", "runs").out)
    assert [(row["run"], row["label"], row["verdict"], row["reason"]) for row in rows] == [
        ("1", "'" + labels[0], "PASS", ""),
        ("2", "second", "INVALID", "aborted"),
        ("3", "third", "FAIL", "slope below -3"),
        ("4", "", "", ""),
    ]
    assert all(row["limits"] == "slope above -3" and row["start"] for row in rows)
    assert [row["start"] < row["end"] for row in rows] == [True, True, True, False]
    assert float(rows[2]["slope"]) == pytest.approx(-60, rel=0.01)
    assert rig.logged(event="result")[0]["label"] == labels[0]
    assert "label=third" in ask("replay").out and ask("reset", "--label", "a\x1b[2J").code == 2


def test_a_label_outlasts_a_reboot_and_a_plain_run_gets_its_numbers_at_the_next_reset(rig, ask):
    rig.gauge(lambda t: t)
    rig.begin(GAUGE + "fits: {f: {y: gauge, window: run, per: s}}")
    rig.run_for(5)
    ask("reset", "--label", "tea")
    for _ in range(2):
        rig.run_for(30)
        rig.reboot(10)
        rig.begin()
    rig.run_for(30)
    assert "this run is tea" in ask("status").out
    ask("reset")
    _, tea, _ = table(ask("export", "runs").out)
    assert (tea["run"], tea["label"], float(tea["slope"])) == (
        "2",
        "tea",
        pytest.approx(1, rel=1e-3),
    )
