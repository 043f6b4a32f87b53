"""Trends, forecasts and models, through the whole pipeline."""

import json
import math
import random

import pytest

from tests.rig import GAUGE

TWO = (
    GAUGE
    + """\
  other: {driver: ads1115, address: 0x49, inputs: [a0], channels: {a0: {calibrate: [0, 1000]}}}
"""
)


def fit(rig, signal, settings, seconds, sensors=GAUGE):
    rig.gauge(signal)
    rig.begin(f"{sensors}fits: {{f: {{y: gauge, {settings}}}}}")
    rig.run_for(seconds + 0.1)
    return rig.last("f")


def numbers(line, *keys):
    return [float(line[key]) for key in keys]


def test_the_log_line_counts_time_from_its_own_stamp(rig):
    line = fit(rig, lambda t: 100 + t / 2, "window: 1min, per: min", 120)
    assert list(line) == [
        "time",
        "fit",
        "state",
        "slope",
        "unit",
        "intercept",
        "r2",
        "ci95",
        "rmse",
        "n",
        "value",
    ]
    assert [line[key] for key in ("time", "state", "unit", "n")] == [
        "2027-01-02T12:02:00.000Z",
        "ok",
        "L/min",
        "60",
    ]
    assert numbers(line, "slope", "intercept", "r2") == pytest.approx([30, 160, 1], rel=1e-4)


def test_a_constant_has_slope_zero_and_no_r2(rig):
    line = fit(rig, lambda t: min(t, 50), "window: 1min", 120)
    assert line["slope"] == "0" and "r2" not in line


@pytest.mark.parametrize(
    ("settings", "ready"),
    [
        ("window: 100s", 50),
        ("window: 80 samples", 40),
        ("min_span: 20s", 20),
        ("min_span: 30 samples", 30),
    ],
)
def test_it_warms_up_with_its_numbers_showing(rig, settings, ready):
    fit(rig, lambda t: t, settings, 60)
    lines = rig.logged(fit="f")[1:]
    assert [line["state"] == "ok" for line in lines] == [t >= ready for t in range(10, 70, 10)]
    assert all("slope" in line for line in lines)


def test_a_long_silence_is_stale_and_the_old_samples_go(rig):
    fit(rig, lambda t: t if t < 1000 else 4000 - t, "window: 240s, per: s", 300)
    rig.bus().faults = {0x48: "absent"}
    rig.run_for(43 * 60)
    assert list(rig.last("f").items())[1:] == [
        ("fit", "f"),
        ("state", "stale"),
        ("waiting_for", "gauge"),
    ]
    rig.bus().faults = {}
    rig.run_for(20)
    line = rig.last("f")
    assert (line["state"], float(line["slope"])) == ("warming", pytest.approx(-1, rel=1e-2))
    assert int(line["n"]) <= 20


def test_the_arrow_waits_for_the_interval_and_does_not_flutter(rig):
    noise = random.Random(3)
    fit(
        rig,
        lambda t: 100 + noise.gauss(0, 1) + max(0, t - 200) * 0.04,
        "window: 200s, per: min",
        150,
    )
    arrows = [rig.screens(2)[-1].split("|")[1][0] == "↑" for _ in range(200)]
    assert not any(arrows[:20]) and arrows == sorted(arrows) and arrows[-1]


@pytest.mark.parametrize(
    ("signal", "target", "expected", "shown"),
    [
        (lambda t: 500 - t, "100", 300, "100 L in 2-9 min"),
        (lambda t: 30 - t / 8, "38", "never", "not nearing 38 L"),
        (lambda t: 170 - t, "100", "reached", "100 L reached"),
        (lambda t: 90 - t, "{below: 100}", "reached", "100 L reached"),
        (lambda t: 500 + (int(t) * 7 % 5), "100", None, None),
    ],
)
def test_time_to_target(rig, signal, target, expected, shown):
    line = fit(rig, signal, f"window: 1min, target: {target}", 100)
    eta = round(float(line["eta_s"])) if "eta_s" in line else line.get("eta")
    assert eta == expected
    screens = rig.screens(6)
    assert shown is None or any(screen.endswith(shown) for screen in screens)
    assert ("eta_low_s" in line) == ("eta_high_s" in line) == (expected == 300)


@pytest.mark.parametrize("side", [1, -1])
def test_an_exponential_from_either_side(rig, side):
    settings = (
        f"model: exponential, baseline: other, window: 5min, per: min, target: {1000 + side * 50}"
    )
    rig.gauge(lambda t: 1000, 0x49)
    line = fit(rig, lambda t: 1000 + side * 800 * math.exp(-t / 600), settings, 400, TWO)
    expected = [0.1, 600 * math.log(2), 600 * math.log(16) - 400, 1000, 0]
    assert numbers(line, "rate", "half_life_s", "eta_s", "baseline", "skipped") == pytest.approx(
        expected, rel=1e-3
    )
    assert float(line["slope"]) == pytest.approx(-side * 80 * math.exp(-400 / 600), rel=1e-3)


def test_a_target_beyond_the_baseline_is_never_reached(rig):
    settings = "model: exponential, baseline: 20, window: 5min, target: 10"
    assert fit(rig, lambda t: 20 + 800 * math.exp(-t / 600), settings, 200)["eta"] == "never"


def test_samples_at_or_beyond_the_baseline_are_skipped(rig):
    def signal(t):
        return {30: 500, 31: 480, 32: 0}.get(int(t), 500 + 800 * math.exp(-t / 60))

    line = fit(
        rig, signal, "model: exponential, baseline: 500, window: run, per: min, spikes: keep", 100
    )
    assert numbers(line, "skipped", "n", "rate") == pytest.approx([3, 97, 1], rel=1e-3)


def test_a_sliding_exponential_follows_y_to_the_other_side(rig):
    def signal(t):
        return 499 if t < 5 else 500 + 800 * math.exp(-t / 60)

    line = fit(rig, signal, "model: exponential, baseline: 500, window: 1min, per: min", 100)
    assert float(line["rate"]) == pytest.approx(1, rel=1e-2)


def test_time_and_another_sensor_as_x(rig):
    def other(t):
        return 10 * (int(t + 0.5) * 7 % 11)

    rig.gauge(other, 0x49)
    line = fit(
        rig,
        lambda t: 50 + t + 2 * other(t - 1),
        "x: [time, other], window: 2min, per: min, target: 1000",
        200,
        TWO + "display: none\n",
    )
    coefficients = list(map(float, line["coefficients"].split(",")))
    assert coefficients == pytest.approx([250, 60, 2], rel=1e-3)
    assert numbers(line, "slope", "eta_s") == pytest.approx([60, 750 - 2 * other(198)], rel=1e-3)


def test_a_polynomial_in_time(rig):
    line = fit(rig, lambda t: t * t / 8, "degree: 2, window: 1min, per: s, target: 5000", 100)
    coefficients = list(map(float, line["coefficients"].split(",")))
    assert [*coefficients, float(line["eta_s"])] == pytest.approx([1250, 25, 0.125, 100], rel=5e-3)


def test_collinear_columns_are_named_and_give_no_answer(rig):
    rig.gauge(lambda t: round(t), 0x49)
    line = fit(rig, lambda t: t % 7, "x: [time, other], window: 1min", 100, TWO + "display: none\n")
    assert line["collinear"] == "time,other.a0" and "slope" not in line


def test_an_x_that_has_gone_quiet_makes_the_fit_stale(rig):
    rig.gauge(lambda t: t, 0x49)
    before = int(fit(rig, lambda t: 2 * t, "x: other, window: run", 30, TWO)["n"])
    rig.bus().faults = {0x49: "absent"}
    rig.run_for(60)
    assert rig.last("f")["waiting_for"] == "other"
    rig.bus().faults = {}
    rig.run_for(10)
    assert int(rig.last("f")["n"]) <= before + 4 + 10


@pytest.mark.parametrize("side", [1, -1])
def test_a_refill_restarts_the_fit_but_a_spike_does_not(rig, side):
    def signal(t):
        refill = min(max(t - 300, 0), 60) * 12
        return 2000 + side * (-t / 4 + refill + 900 * (100 < t < 102))

    line = fit(
        rig,
        signal,
        f"window: 1h, per: s, restart_on: {{{'rise' if side > 0 else 'fall'}: 100}}",
        500,
    )
    assert float(line["slope"]) == pytest.approx(-side / 4, rel=1e-2)
    assert [event["time"][11:16] for event in rig.logged(event="restart")] == ["12:05"]


def test_a_reading_outside_its_calibration_is_flagged(rig):
    sensors = GAUGE.replace("[0, 1000]", "{coefficients: [0, 1000], range: [0.021, 0.080]}")
    assert "extrapolated" not in fit(rig, lambda t: 60 - t, "window: 1min", 20, sensors)
    assert "?" in rig.screens(30)[-1] and rig.last("f")["extrapolated"] == "yes"


def test_awkward_units_cannot_break_a_line_or_become_a_formula(rig, cli):
    line = fit(
        rig, lambda t: t, "window: 1min", 20, GAUGE.replace("unit: L", """unit: '=a "b" n=1 \\'""")
    )
    assert (line["unit"], line["n"]) == ('=a "b" n=1 \\/h', "20")
    assert ""","'=a ""b"" n=1 \\/h",""" in cli("export", "fits", "--config", rig.config_file).out


@pytest.mark.parametrize(
    "settings",
    [
        "degree: 2, target: 5",
        "x: other, degree: 3",
        "x: [time, other], target: 5",
        "model: exponential, baseline: other, target: 5",
        "compensate: {gas: other, ambient: 1e100}, restart_on: {rise: 1}",
    ],
)
def test_no_reading_however_wild_breaks_the_daemon(rig, settings):
    rng = random.Random(1)
    sensors = "{gauge: {driver: cpu, every: 100ms}, other: {driver: cpu, every: 100ms}}"
    config = rig.configure(f"sensors: {sensors}\nfits: {{f: {{y: gauge, window: 1s, {settings}}}}}")
    for sensor in config.sensors.values():
        sensor.driver.measure = lambda: [
            rng.choice([-1, 1]) * rng.choice([5e-324, 1e-300, 1, 1e99, 1e308])
        ]
    rig.start(config)
    for _ in range(150):
        rig.run_for(0.5)
        assert json.dumps(rig.daemon.status("f"), allow_nan=False)
