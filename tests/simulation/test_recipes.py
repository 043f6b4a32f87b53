"""Each recipe finds its scene's truth, through drivers, daemon and log."""

import pytest

from pi_regress.cli.demo import stage
from pi_regress.simulation.long_scenes import DAY, HOUR, MINUTE, tank_litres
from pi_regress.simulation.scenes import SCENES
from pi_regress.storage.fitlog import stored_lines
from pi_regress.times import parse_timestamp
from tests.conftest import PROJECT
from tests.simulation.power_cuts import cost_of_no_clock


@pytest.fixture
def play(tmp_path):
    worlds = []

    def advance(name, until, event=None):
        if not worlds:
            worlds.append(stage(name, tmp_path, tmp_path / "sys")[0])
        worlds[0].run_for(until + SCENES[name].pace - worlds[0].clock.elapsed)
        lines = list(stored_lines(tmp_path))
        for line in lines:
            line["at"] = (parse_timestamp(line["time"]) - parse_timestamp(lines[0]["time"])) / 1000
        return [
            line for line in lines if line["at"] <= until + 0.001 and line.get("event") == event
        ]

    yield advance
    worlds[0].kill()


def test_every_recipe_has_a_scene():
    assert {path.stem for path in PROJECT.glob("config/recipes/*")} == set(SCENES)


@pytest.mark.parametrize("name", SCENES)
def test_each_page_shows_the_recipes_own_settings_its_wiring_and_its_picture(name):
    page = (PROJECT / f"docs/recipes/{name}.md").read_text("utf-8")
    settings = (PROJECT / f"config/recipes/{name}.yaml").read_text("utf-8")
    assert f"```yaml\n{settings}```" in page
    assert "## Wiring" in page and f"](../pictures/recipe-{name}.svg)" in page


def test_room(play):
    slopes = {line["fit"]: float(line["slope"]) for line in play("room", 600)[-3:]}
    assert slopes == pytest.approx({"temperature": 1.2, "pressure": -0.9, "humidity": -3}, rel=0.1)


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


def test_tank_across_a_refill_and_false_echoes(play):
    for day in (10, 15, 20):
        line, days_left = play("tank", day * DAY)[-1], (tank_litres(day * DAY) - 100) / 40
        assert float(line["eta_s"]) / DAY == pytest.approx(days_left, rel=0.1)
        assert float(line["slope"]) == pytest.approx(-40, rel=0.05) and int(line["spikes"]) > 10
    assert [int(event["at"] / DAY) for event in play("tank", 20 * DAY, event="restart")] == [12]
    alarms = play("tank", 20 * DAY, event="alarm")
    assert [(event["state"], int(event["at"] / DAY)) for event in alarms] == [
        ("on", 8),
        ("off", 12),
    ]


def test_the_tank_neither_runs_dry_nor_overflows_in_two_years():
    assert all(50 < tank_litres(hour * HOUR) <= 1000 for hour in range(0, 2 * 365 * 24, 3))


def test_tank_through_daily_morning_power_cuts_with_no_clock(tmp_path):
    slope_error, days_late = cost_of_no_clock(tmp_path, 5 * MINUTE, at_hour=8)
    assert abs(slope_error) <= 0.05 and abs(days_late) <= 1


def test_evening_power_cuts_keep_the_alarm_but_miss_the_slope_by_up_to_a_tenth(tmp_path):
    """The aim is 5%. This is the worst of the short cuts in docs/recipes/tank.md."""
    slope_error, days_late = cost_of_no_clock(tmp_path, HOUR, at_hour=20)
    assert abs(slope_error) <= 0.1 and abs(days_late) <= 1


def test_battery_learns_the_knee_from_its_first_discharge(play):
    flat_again = (12 + 8 / 1.04) * HOUR
    for hour in (16, 17, 18, 19):
        line, wait = play("battery", hour * HOUR)[-1], flat_again - hour * HOUR
        assert float(line["eta_s"]) == pytest.approx(wait, rel=0.25)
    alarms = play("battery", 19 * HOUR, event="alarm")
    [flat] = [e["at"] for e in alarms if (e["alarm"], e["state"]) == ("flat", "on")]
    warnings = [e for e in alarms if e["alarm"] == "nearly_flat"]
    assert [event["state"] for event in warnings] == ["on", "off", "on"]
    assert flat == pytest.approx(8 * HOUR, abs=5 * MINUTE)
    assert flat_again - warnings[-1]["at"] == pytest.approx(2 * HOUR, abs=15 * MINUTE)


def test_cooking_through_a_stall_and_a_pulled_probe(play):
    lines = play("cooking", 9.2 * HOUR)
    held = [
        float(line["eta_low_s"]) < 9 * HOUR - line["at"] < float(line["eta_high_s"])
        for line in lines
        if 7 * HOUR <= line["at"] <= 8.75 * HOUR
    ]
    assert sum(held) >= 0.8 * len(held) > 0  # after the stall, four times in five
    assert float(next(line for line in lines if line["at"] >= 8 * HOUR)["eta_s"]) == pytest.approx(
        HOUR, rel=0.25
    )
    [ready] = play("cooking", 9.2 * HOUR, event="alarm")
    assert ready["at"] == pytest.approx(9 * HOUR, abs=10 * MINUTE)


def test_fermentation_is_not_finished_before_it_has_begun(play):
    lines = [line for line in play("fermentation", 12 * DAY) if line["fit"] == "final"]
    ends = [float(line["baseline"]) for line in lines if line["at"] >= 6 * DAY]
    assert ends == pytest.approx([1.010] * len(ends), abs=0.001) and ends
    [finished] = play("fermentation", 12 * DAY, event="alarm")
    assert 7 * DAY < finished["at"] < 10 * DAY


def test_calibration(play):
    coefficients = list(map(float, play("calibration", 2 * HOUR)[-1]["coefficients"].split(",")))
    for volts in (1.2, 1.7, 2.2):
        found = sum(b * volts**power for power, b in enumerate(coefficients))
        assert found == pytest.approx(6 - 8 * volts + 19 * volts**2, abs=0.05)


def test_hookes_law_from_typed_points(play):
    cell, spring = play("hookes-law", 140)[-2:]
    assert (cell["n"], float(cell["slope"])) == ("4", pytest.approx(1, rel=0.002))
    assert (spring["n"], spring["unit"]) == ("8", "N/m")
    assert abs(float(spring["slope"]) - 25) < float(spring["ci95"]) < 1


def test_cooling_finds_tau_and_the_room(play):
    line = play("cooling", 40 * MINUTE)[-1]
    assert [float(line["tau_s"]), float(line["baseline"])] == pytest.approx([1200, 21], rel=0.02)
