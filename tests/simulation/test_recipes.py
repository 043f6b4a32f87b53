"""Each recipe finds its scene's truth, through drivers, daemon and log."""

import math

import pytest

from pi_regress.cli.demo import stage
from pi_regress.simulation.scenes import DAY, HOUR, SCENES, tank_litres
from pi_regress.storage.fitlog import stored_lines
from pi_regress.times import parse_timestamp
from tests.conftest import PROJECT


@pytest.fixture
def play(tmp_path):
    worlds = []

    def advance(name, until, event=None):
        if not worlds:
            worlds.append(stage(name, tmp_path, tmp_path / "sys")[0])
        worlds[0].run_for(until + SCENES[name].pace - worlds[0].clock.elapsed)
        lines = list(stored_lines(tmp_path))
        last = parse_timestamp(lines[0]["time"]) + 1000 * until + 1
        lines = [line for line in lines if parse_timestamp(line["time"]) <= last]
        return [line for line in lines if line.get("event") == event]

    yield advance
    worlds[0].kill()


def test_every_recipe_has_a_scene():
    assert {path.stem for path in PROJECT.glob("config/recipes/*")} == set(SCENES)


def test_barometer(play):
    assert not play("barometer", 4 * HOUR, event="alarm")
    assert float(play("barometer", 8 * HOUR)[-1]["slope"]) == pytest.approx(-1.5, rel=0.02)
    assert [event["state"] for event in play("barometer", 8 * HOUR, event="alarm")] == ["on"]


def test_leak_test_while_the_vessel_cools(play):
    results = play("leak-test", 660, event="result")
    assert [(line["run"], line["verdict"]) for line in results] == [("1", "PASS"), ("2", "FAIL")]
    assert [float(line["slope"]) for line in results] == pytest.approx([-2, -6], rel=0.05)


def test_air_changes_left_running(play):
    line = play("air-changes", 6 * HOUR)[-1]
    assert (line["state"], float(line["rate"])) == ("done", pytest.approx(1, rel=0.02))


def test_tank_across_a_refill(play):
    for day in (10, 15, 20):
        days_left = (tank_litres(day * DAY) - 100) / 40
        assert float(play("tank", day * DAY)[-1]["eta_s"]) / DAY == pytest.approx(
            days_left, rel=0.1
        )
    assert [event["state"] for event in play("tank", 20 * DAY, event="alarm")] == ["on", "off"]


def test_battery(play):
    assert float(play("battery", 5 * HOUR)[-1]["eta_s"]) == pytest.approx(10 * HOUR, rel=0.02)


def test_cooking(play):
    assert float(play("cooking", HOUR)[-1]["eta_s"]) == pytest.approx(
        2 * HOUR * math.log(5) - HOUR, rel=0.02
    )


def test_calibration(play):
    coefficients = list(map(float, play("calibration", 2 * HOUR)[-1]["coefficients"].split(",")))
    for volts in (1.2, 1.7, 2.2):
        found = sum(b * volts**power for power, b in enumerate(coefficients))
        assert found == pytest.approx(6 - 8 * volts + 19 * volts**2, abs=0.05)
