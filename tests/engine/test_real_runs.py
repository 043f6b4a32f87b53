"""The answers on real runs and records, which are read in place."""

import json
import os
import subprocess
import sys

import pytest

from pi_regress.storage.fitlog import parse_line
from pi_regress.times import HOUR, parse_timestamp
from tests.conftest import PROJECT

SENSOR = "sensors: {s: {driver: command, command: [cat], channels: {y: {}}}}\n"


@pytest.fixture
def on_record(rig, cli, shared_data):
    def run(command, name, settings):
        rig.configure(SENSOR + settings, log="every: 2h")
        table = f"s={shared_data}/runs/records/{name}.csv"
        return cli(*command.split(), table, "--config", rig.config_file).out

    return run


def test_the_forecasts_score(shared_data, tmp_path):
    program = tmp_path / "pi-regress"  # the scorer calls it by name, and it may not be installed
    program.write_text(
        f'#!/bin/sh\nPYTHONPATH="{PROJECT}" exec "{sys.executable}" -m pi_regress "$@"\n'
    )
    program.chmod(0o755)

    def score(*options):
        path = f"{tmp_path}:{os.environ['PATH']}"
        command = [sys.executable, shared_data / "runs/score", *options]
        out = subprocess.check_output(command, text=True, env=os.environ | {"PATH": path})
        return {
            row[:14].strip(): list(map(float, row[14:].split())) for row in out.splitlines()[1:]
        }

    table, sliding = score(), score("--sliding")
    close, _, held, width = table["first runs"]
    assert close >= 0.38 and held >= 0.75 and width <= 5
    assert table["cooling"][0] >= 0.85 and table["repeats"][0] >= 0.9 and table["repeats"][3] <= 1.5
    assert all(sliding[kind][0] >= table[kind][0] - 0.05 for kind in table)


def test_each_oil_delivery_is_a_refill_that_clears_the_alarm(on_record):
    fit = "y: s.y, window: 14d, min_span: 2d, target: {below: 90}, restart_on: {rise: 25}"
    settings = f"fits: {{f: {{{fit}}}}}\nalarms: {{a: {{fit: f, eta_below: 7d, for: 6h}}}}"
    found = json.loads(on_record("backtest --json", "heating_oil", settings))
    refills, cleared = (
        found["fits"]["f"]["restarts"],
        [spell["off"] for spell in found["alarms"]["a"]],
    )
    assert [time[:10] for time in refills] == [
        "2024-01-18",
        "2024-07-01",
        "2024-12-19",
        "2025-06-03",
    ]
    for refill in map(parse_timestamp, refills):
        assert any(0 <= parse_timestamp(time) - refill <= HOUR for time in filter(None, cleared))


def test_the_cisterns_false_echoes_give_no_refill_from_june_and_no_narrow_forecast_before(
    on_record,
):
    settings = "fits: {f: {y: s.y, window: 14d, min_span: 2d, target: {below: 30}, restart_on: {rise: 15}}}"
    lines = list(map(parse_line, on_record("replay", "rain_cistern", settings).splitlines()))
    assert not [line for line in lines if "event" in line and line["time"] >= "2019-06"]
    before = [line for line in lines if line["time"] < "2019-06" and "eta_high_s" in line]
    assert all(float(line["eta_high_s"]) > 2 * float(line["eta_low_s"]) for line in before)


def test_the_small_cases(cli, shared_data):
    def alarms(name):
        case = shared_data.parent / "cases" / name
        out = cli("replay", "--config", f"{case}.yaml", f"s={case}.csv").out
        lines = list(map(parse_line, out.splitlines()))
        return [parse_timestamp(e["time"]) for e in lines if e.get("event") == "alarm"], lines[-1]

    times, last = alarms("one-spike")
    assert not times and float(last["slope"]) == pytest.approx(1, rel=0.01)
    (raised, cleared), _ = alarms("one-step")
    assert cleared - raised <= HOUR / 4


def test_the_forecast_goes_on_falling_in_a_batterys_knee(rig, cli, shared_data):
    rig.configure(SENSOR + "fits: {f: {y: s.y, window: run, target: {below: 10.5}}}", "every: 5min")
    table = f"s={shared_data}/runs/battery/lead_acid_100ah.csv"
    lines = map(parse_line, cli("replay", table, "--config", rig.config_file).out.splitlines())
    waits = [float(line["eta_s"]) for line in lines if "eta_s" in line][-6:]
    assert waits == sorted(waits, reverse=True)
