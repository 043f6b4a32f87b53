"""Spikes, refills, end levels and gaps without a clock, through the whole pipeline."""

import json
import math
import random

import pytest

from pi_regress.storage.fitlog import parse_line
from pi_regress.times import parse_timestamp, timestamp
from tests.rig import GAUGE
from tests.soak import disagreements

HOUR, DAY = 3600, 86400
TANK = GAUGE.replace("inputs", "every: 10min\n    inputs") + (
    "fits: {f: {y: gauge, window: 14d, min_span: 2d, per: d, target: {below: 100}, restart_on: {rise: 100}}}\n"
    "alarms: {order: {fit: f, eta_below: 7d, for: 6h}}"
)


@pytest.fixture
def table(rig, cli, tmp_path):
    """Run a command on a table of readings, a second apart."""

    def run(ys, fit, alarm=None, command="replay", others=None):
        rows = (
            f"{timestamp(1000 * t)},{y},{others[t] if others else 0}\n" for t, y in enumerate(ys)
        )
        (tmp_path / "t.csv").write_text("time,y,b\n" + "".join(rows))
        rig.configure(
            "sensors: {s: {driver: command, command: [cat], channels: {y: {}, b: {}}}}\n"
            f"fits: {{f: {{y: s.y, per: s, {fit}}}}}\n"
            + (f"alarms: {{a: {{fit: f, {alarm}}}}}" if alarm else ""),
            log="every: 1s",
        )
        out = cli(*command.split(), f"s={tmp_path}/t.csv", "--config", rig.config_file).out
        return list(map(parse_line, out.splitlines())) if command == "replay" else out

    return run


def noisy(signal, count, sigma=0.1):
    rng = random.Random(1)
    return [signal(t) + rng.gauss(0, sigma) for t in range(count)]


def events(lines, name):
    return [
        (line.get("state"), parse_timestamp(line["time"]) // 1000)
        for line in lines
        if line.get("event") == name
    ]


@pytest.mark.parametrize("window", ["100s", "run"])
def test_a_spike_is_left_out_and_counted_unless_it_is_to_be_kept(table, window):
    ys = noisy(lambda t: t + 500 * (t in (150, 170, 171)), 200)
    line, kept = (table(ys, f"window: {window}, spikes: {word}")[-1] for word in ("drop", "keep"))
    assert (float(line["slope"]), line["spikes"]) == (pytest.approx(1, rel=1e-3), "3")
    assert int(kept["n"]) == int(line["n"]) + 3 and "spikes" not in kept


def test_a_spike_leaves_the_count_with_the_window(table):
    lines = table(noisy(lambda t: t + 500 * (t == 50), 200), "window: 100s")
    assert [t for t, line in enumerate(lines) if "spikes" in line] == list(range(51, 150))


def test_a_spike_in_x_is_left_out_too(table):
    xs = noisy(lambda t: t + 5000 * (t == 50), 100, 0.01)
    line = table(noisy(lambda t: 2 * t, 100), "x: s.b, window: run", others=xs)[-1]
    assert (float(line["slope"]), line["spikes"]) == (pytest.approx(2, rel=1e-3), "1")


def test_a_torn_first_reading_does_not_stay_in_the_fit(table):
    line = table([3.25] + [1013.25] * 11, "window: 1min")[-1]
    assert [line[key] for key in ("slope", "n", "spikes")] == ["0", "11", "1"]


def test_a_lasting_change_reaches_the_fit_by_its_third_sample(table):
    lines = table(noisy(lambda t: 300 * (t >= 50), 60), "window: run")
    assert [int(line["n"]) for line in lines[49:54]] == [50, 50, 50, 53, 54]


@pytest.mark.parametrize(
    ("alarm", "count"), [("value_below: 0", 2), ("eta_below: 20s", 0), ("slope_below: -1", 0)]
)
def test_only_a_value_alarm_sees_a_spike(table, alarm, count):
    ys = noisy(lambda t: 100 - t / 100 - 5000 * (t == 150), 200)
    assert len(events(table(ys, "window: 100s, target: {below: 0}", alarm), "alarm")) == count


def test_a_counter_has_no_spikes(rig):
    rig.begin("sensors: {rain: {driver: pulses, pin: 5}}\nfits: {f: {y: rain.rate, window: 1min}}")
    rig.run_for(30.2)
    for _ in range(50):
        rig.script(rig.press(5, 0.002))
        rig.run_for(0.005)
    rig.run_for(20)
    assert "spikes" not in rig.last("f") and float(rig.last("f")["rmse"]) > 1


def test_a_refill_keeps_the_slope_and_clears_the_alarm(table):
    ys = noisy(lambda t: 500 - t + 800 * (t >= 350), 420)
    lines = table(
        ys,
        "window: 200s, target: {below: 100}, restart_on: {rise: 100}",
        "eta_below: 100s, for: 10s",
    )
    assert events(lines, "restart") == [(None, 355)]
    assert events(lines, "alarm") == [("on", pytest.approx(310, abs=1)), ("off", 362)]
    line = next(line for line in lines if "segments" in line)
    assert (line["time"], line["state"], line["segments"]) == (timestamp(355_000), "ok", "2")
    assert [float(line[key]) for key in ("slope", "eta_s")] == pytest.approx([-1, 845], rel=2e-3)


def test_a_refill_raises_no_slope_alarm_and_a_loss_does(table):
    for change, alarm, count in ((800, "slope_above: 0", 0), (-300, "slope_below: -2", 2)):
        ys = noisy(lambda t: 900 - t + change * (t >= 150), 400)
        assert (
            len(events(table(ys, "window: 100s, restart_on: {rise: 100}", alarm), "alarm")) == count
        )


def test_a_dropout_leaves_the_window_when_it_ends(table):
    lines = table(
        noisy(lambda t: 0 if 100 <= t < 120 else 900 - t, 150),
        "window: 1h, restart_on: {rise: 100}",
    )
    assert not events(lines, "restart") and lines[-1]["n"] == "130"
    assert float(lines[-1]["slope"]) == pytest.approx(-1, rel=1e-3)


def test_a_run_starts_afresh_at_a_refill(table):
    line = table(
        noisy(lambda t: 500 - t + 800 * (t >= 350), 420), "window: run, restart_on: {rise: 100}"
    )[-1]
    assert line["n"] == "70" and "segments" not in line


@pytest.mark.parametrize("window", ["run", "300s"])
@pytest.mark.parametrize("side", [1, -1])
def test_an_end_level_is_given_once_the_data_can_tell_it(table, window, side):
    ys = noisy(lambda t: 20 + side * 60 * math.exp(-t / 200), 400)
    lines = table(ys, f"model: exponential, window: {window}, target: {20 + side * 3}")
    assert not any("baseline" in line for line in lines[:40])
    times = range(100 * (window != "run"), 400)
    (end, size, rate), _ = pytest.importorskip("scipy.optimize").curve_fit(
        lambda t, end, size, rate: end + size * math.e ** (-rate * t),
        times,
        ys[times[0] :],
        (20, side * 60, 0.005),
    )
    found = [float(lines[-1][key]) for key in ("baseline", "rate", "slope", "eta_s")]
    wait = math.log(size / (20 + side * 3 - end)) / rate - 399
    assert found == pytest.approx([end, rate, -rate * size * math.exp(-rate * 399), wait], rel=2e-3)
    assert abs(found[0] - 20) <= float(lines[-1]["baseline_ci95"]) < 0.5


@pytest.mark.parametrize("signal", [lambda t: 5, lambda t: t / 10, lambda t: math.exp(t / 100)])
def test_what_does_not_level_off_has_no_end_level(table, signal):
    lines = table(noisy(signal, 400), "model: exponential, window: run")
    assert sum("baseline" in line for line in lines) == 0


def test_the_rate_and_the_slope_are_right_against_a_baseline_that_swings(table):
    pit, meat = [100 + 60 * math.sin(t / 16) for t in range(1000)], [10.0]
    for level in pit[1:]:
        meat.append(meat[-1] + (level - meat[-1]) / 1000)
    lines = table(meat, "model: exponential, baseline: s.b, window: 400s", others=pit)
    for line in lines[400:]:
        assert float(line["rate"]) == pytest.approx(1 / 1000, rel=0.01)
        assert float(line["slope"]) == pytest.approx((100 - float(line["value"])) / 1000, rel=0.05)


def test_slope_within_fires_once_it_has_settled_and_not_on_mere_noise(table):
    ys = noisy(lambda t: 50 * math.exp(-t / 100), 1500, sigma=0.01)
    [(_, settled)] = events(table(ys, "window: 100s", "slope_within: 0.002"), "alarm")
    assert settled == pytest.approx(100 * math.log(250) + 50, abs=30)
    assert not events(
        table(noisy(lambda t: 0, 1500, 5), "window: 100s", "slope_within: 0.002"), "alarm"
    )


def knee(t):
    return 4 - t % 1000 / 2000 - (t % 1000 / 950) ** 20


@pytest.mark.parametrize("window", ["run", "250s"])
def test_an_earlier_run_foretells_a_knee_across_a_reboot_and_new_settings(rig, window):
    text = (
        GAUGE
        + f"fits: {{f: {{y: gauge, window: {window}, target: {{below: 300}}, restart_on: {{rise: 50}}}}}}"
    )
    rig.gauge(lambda t: 100 * knee(t))
    rig.begin(text, pace=10)
    rig.run_for(1100)
    rig.reboot(5)
    rig.begin(text.replace("rise: 50", "rise: 60"), pace=10)
    rig.run_for(1500 - rig.clock.elapsed)
    fit = rig.daemon.status()["fits"]["f"]
    assert fit["eta_low_s"] < 922 - 500 < fit["eta_high_s"] < 1.5 * fit["eta_low_s"]


def test_a_target_that_is_added_to_a_run_forecasts_from_all_of_it(rig):
    rig.gauge(lambda t: 200 + 800 * math.exp(-t / 1000))
    rig.begin(GAUGE + "fits: {f: {y: gauge, window: run}}", pace=10)
    rig.run_for(1000)
    rig.stop()
    rig.begin(GAUGE + "fits: {f: {y: gauge, window: run, target: 350}}")
    rig.run_for(1)
    assert rig.daemon.status()["fits"]["f"]["eta_s"] == pytest.approx(
        1000 * math.log(8 / 1.5) - 1000, rel=0.05
    )


def daily_cuts(rig, days, off_for=HOUR):
    for _ in range(days):
        rig.begin(TANK, "every: 1h", pace=1000)
        rig.run_for(DAY - off_for - 20)
        rig.reboot(off_for)


def test_a_long_window_carries_its_slope_through_daily_power_cuts(rig):
    noise, rig.clock.trusted = random.Random(1), False
    rig.gauge(lambda t: 1000 - 40 * t / DAY + noise.gauss(0, 2))
    daily_cuts(rig, 22)
    line, [alarm] = rig.last("f"), rig.logged(event="alarm")
    assert float(line["slope"]) == pytest.approx(-40, rel=0.02) and line["segments"] == "15"
    assert alarm["time"].startswith("2027-01-18")  # 15.5 days on, and its six hours
    compared, different = disagreements(rig)
    assert compared > 450 and not different


def test_a_level_that_shows_a_long_gap_starts_afresh(rig):
    rig.clock.trusted = False
    rig.gauge(lambda t: 2000 - 40 * t / DAY)
    daily_cuts(rig, 4)
    rig.clock.reboot(20 * DAY)
    daily_cuts(rig, 1)
    assert (rig.last("f")["state"], "segments" in rig.last("f")) == ("warming", False)


def test_backtest_scores_a_straight_line_as_right_and_lists_the_alarm(table):
    arguments = (
        noisy(lambda t: 500 - t, 450),
        "window: 100s, target: {below: 100}",
        "eta_below: 1min",
    )
    found = json.loads(table(*arguments, command="backtest --json"))
    fit = found["fits"]["f"]
    assert (fit["reached"], fit["moments"]) == (1, pytest.approx(351, abs=1))
    assert min(fit["within_25"], fit["in_range"]) > 0.99 and abs(fit["median_error"]) < 0.01
    [spell] = found["alarms"]["a"]
    assert parse_timestamp(spell["on"]) == pytest.approx(340_000, abs=1000) and not spell["off"]
    text = table(*arguments, command="backtest")
    assert "100 was reached once" in text and "Alarm a fired once" in text and "└──" in text


def test_backtest_keeps_a_fit_that_only_an_alarm_watches(rig, cli, tmp_path):
    rows = (f"{t},{500 - t}\n" for t in range(450))
    (file := tmp_path / "t.csv").write_text("time,temperature\n" + "".join(rows))
    fit = "y: s.temperature, window: 100s"
    rig.configure(
        "sensors: {s: {driver: tmp102}}\nalarms: {low: {fit: Watched, value_below: 200}}\n"
        f"fits: {{Idle: {{{fit}}}, Watched: {{{fit}}}, aimed: {{{fit}, target: 100}}}}"
    )
    found = json.loads(cli("backtest", "--json", "--config", rig.config_file, f"s={file}").out)
    assert [*found["fits"]] == ["aimed"] and found["fits"]["aimed"]["reached"] == 1
    assert [parse_timestamp(spell["on"]) for spell in found["alarms"]["low"]] == [301_000]


def test_backtest_does_not_judge_what_a_refill_cut_short(table):
    ys = noisy(lambda t: 500 - t + 300 * (t >= 300), 400)
    out = table(
        ys, "window: 100s, target: {below: 100}, restart_on: {rise: 100}", command="backtest --json"
    )
    fit = json.loads(out)["fits"]["f"]
    assert (fit["reached"], fit["within_25"], fit["overdue"], len(fit["restarts"])) == (
        0,
        None,
        0,
        1,
    )


def test_a_bare_target_is_not_reached_after_a_refill_from_beyond_it(table):
    ys = noisy(lambda t: 200 - t + 800 * (t >= 150), 400)
    lines = table(ys, "window: 200s, target: 100, restart_on: {rise: 100}")
    assert not [line for line in lines[160:] if "eta" in line]


@pytest.mark.parametrize("offset", [-1, 0, 1, 2])
@pytest.mark.parametrize("echo", [0, 700, 3000])
def test_a_false_echo_beside_a_refill_stays_out(table, offset, echo):
    ys = noisy(lambda t: echo if t == 100 + offset else 400 - t + 800 * (t >= 100), 130)
    line = table(ys, "window: 1h, restart_on: {rise: 100}")[-1]
    assert float(line["slope"]) == pytest.approx(-1, rel=2e-3)


@pytest.mark.parametrize("period", [4, 10])
def test_a_duty_cycle_is_signal(table, period):
    lines = table(noisy(lambda t: 20 + 100 * (t % period < 2), 1000), "window: 400s")
    assert "spikes" not in lines[-1] and float(lines[-1]["rmse"]) > 35


def test_a_drop_in_a_runs_last_two_readings_is_no_pass(table):
    lines = table(noisy(lambda t: 1000 * (t < 58), 70), "length: 60s, pass: {slope_above: -0.1}")
    assert (lines[-1]["verdict"], lines[-1]["n"]) == ("UNSURE", "60")


def test_a_refill_during_an_outage_does_not_tilt_the_slope(rig):
    rig.gauge(lambda t: 1000 - 20 * t / DAY + 200 * (t > 5 * DAY))
    for days_on, days_off in ((3, 7), (2, 0)):
        rig.begin(TANK, "every: 1h", pace=1000)
        rig.run_for(days_on * DAY)
        rig.reboot(days_off * DAY)
    assert float(rig.last("f")["slope"]) == pytest.approx(-20, rel=0.01)


def test_resets_on_a_steady_fall_do_not_clear_its_alarm(rig):
    noise = random.Random(1)
    rig.gauge(lambda t: 3000 - t / 4 + noise.gauss(0, 2))
    rig.begin(
        GAUGE
        + "fits: {f: {y: gauge, window: run, target: {below: 0}}}\nalarms: {a: {fit: f, eta_below: 1d}}"
    )
    for _ in range(20):
        rig.run_for(100)
        rig.daemon.actions.reset()
    assert len(rig.logged(event="alarm")) == 1
