"""What the recipes score on real records. With `-s`, this prints the figures of their pages."""

import csv
import json
from statistics import mean

import pytest

from pi_regress.cli.demo import RECIPES
from pi_regress.storage.fitlog import parse_line
from pi_regress.times import DAY, HOUR, MINUTE, parse_timestamp

PIT = "  pit: {driver: iio, device: maxim_thermocouple, parent: spi0.1, channels: {temp: {}}}\n"
COOKS = {  # the target, and the pit's temperature to assume where it was not logged
    "overnight_smoke": (195, None),
    "combustion_stall": (93, None),
    "combustion_chicken": (68, None),
    "combustion_quick": (46.1, None),
    "pork_shoulder_a": (185, 250),
    "turkey_breast": (165, 250),
}


@pytest.fixture
def on_record(cli, shared_data, tmp_path):
    def run(command, recipe, record, tables, changes=()):
        """`tables` has, for each sensor.channel, what makes its reading from a row."""
        text = (RECIPES / f"{recipe}.yaml").read_text("utf-8")
        for old, new in dict(changes).items():
            assert old in text
            text = text.replace(old, new)
        (config := tmp_path / "recipe.yaml").write_text(text, "utf-8")
        rows = list(csv.DictReader((shared_data / f"runs/{record}.csv").read_text().splitlines()))
        arguments = []
        for name, reading in tables.items():
            sensor, channel = name.split(".")
            lines = [f"time,{channel}", *(f"{row['time']},{reading(row)}" for row in rows)]
            (tmp_path / f"{sensor}.csv").write_text("\n".join(lines))
            arguments.append(f"{sensor}={tmp_path}/{sensor}.csv")
        return cli(*command.split(), "--config", config, *arguments).out

    return run


@pytest.fixture
def backtest(on_record, capsys):
    def run(recipe, record, *arguments, note=""):
        found = json.loads(on_record("backtest --json", recipe, record, *arguments))
        [fit] = found["fits"].values()
        shares = (f"{key} {fit[key]:.0%}" for key in ("within_25", "slope_within_25", "in_range"))
        with capsys.disabled():
            print(f"\n{record}{note}:", *shares, f"high/low {fit['high_over_low']:.1f}", end=" ")
        return fit, found["alarms"]

    return run


def y(row):
    return float(row["y"])


def test_tank(backtest):
    metres = {"tank.distance": lambda row: (1200 - 3.785 * y(row)) / 1000}
    fit, alarms = backtest("tank", "records/heating_oil", metres, {"below: 100": "below: 340"})
    assert fit["within_25"] > fit["slope_within_25"] and fit["in_range"] >= 0.8
    assert len(fit["restarts"]) == 4
    # Five low tanks, and on 17 July 2024 a gauge that read empty for most of a day.
    months = ["2024-01", "2024-05", "2024-07", "2024-12", "2025-03", "2025-12"]
    assert [spell["on"][:7] for spell in alarms["order_oil"]] == months


def test_cooking_does_better_with_a_plain_target_than_with_an_exponential(backtest):
    plain, exponential = [], []
    for cook, (target, assumed) in COOKS.items():
        record, tables = f"cooking/{cook}", {"meat.temp": y}
        changes = {"above: 90": f"above: {target}", "every: 1min": "every: 10s"}
        fit, alarms = backtest("cooking", record, tables, changes)
        assert len(alarms["ready"]) <= 1
        plain.append(fit["within_25"])
        changes["window: 1h"] = f"window: 30min, model: exponential, baseline: {assumed or 'pit'}"
        if not assumed:
            changes["\nfits:"] = f"{PIT}\nfits:"
            changes["every: 10s, channels"] = "parent: spi0.0, channels"
            tables["pit.temp"] = lambda row: row["ambient"]
        fit, _ = backtest("cooking", record, tables, changes, note=", exponential")
        exponential.append(fit["within_25"])
    assert mean(plain) >= 0.4 and mean(plain) > mean(exponential)


def test_battery_of_lead_acid(backtest):
    arguments = ("battery", "battery/lead_acid_100ah", {"supply.voltage": y})
    fit, alarms = backtest(*arguments)
    [warning], [flat] = alarms["nearly_flat"], alarms["flat"]
    notice = parse_timestamp(flat["on"]) - parse_timestamp(warning["on"])
    assert fit["within_25"] >= 0.8 and notice == pytest.approx(2 * HOUR, abs=20 * MINUTE)
    _, alarms = backtest(*arguments, {"11.8": "10.5"}, note=", past the knee")
    assert alarms["nearly_flat"]


@pytest.mark.parametrize("cell", ["B0005", "B0006", "B0018", "B0029"])
def test_battery_discharged_five_times(backtest, cell):
    changes = {"11.8": "3.0", "every: 1min": "every: 10s"}
    fit, _ = backtest("battery", f"repeats/nasa_{cell}", {"supply.voltage": y}, changes)
    assert (fit["reached"], len(fit["restarts"])) == (5, 4) and fit["within_25"] >= 0.7


@pytest.mark.parametrize(
    ("record", "gravity", "step"),
    [("tilt_ale", y, 0.001), ("mead_brix", lambda row: 1 + 0.004 * y(row), 0.002)],
)
def test_fermentation(on_record, capsys, record, gravity, step):
    tables = {"hydrometer.gravity": gravity}
    out = on_record("replay", "fermentation", f"fermentation/{record}", tables)
    lines = list(map(parse_line, out.splitlines()))
    for line in lines:
        line["day"] = (parse_timestamp(line["time"]) - parse_timestamp(lines[0]["time"])) / DAY
    alarms = [line for line in lines if line.get("event") == "alarm"]
    ends = [(round(line["day"], 1), line["baseline"]) for line in lines if "baseline" in line]
    readings = [
        (line["day"], float(line["value"]))
        for line in lines
        if "rmse" in line and "event" not in line
    ]
    then, last = [v for day, v in readings if day <= alarms[0]["day"]][-1], readings[-1][1]
    with capsys.disabled():
        print(f"\n{record}: finished", *(f"{a['state']} {a['day']:.1f}," for a in alarms), end=" ")
        print(f"first at {then:.3f}; end level {ends[0]} to {ends[-1]}; last {last:.3f}", end=" ")
    assert alarms[-1]["state"] == "on" and round((then - last) / step) <= 2
    assert all(0 < float(level) - last < 5 * step for _, level in ends)
