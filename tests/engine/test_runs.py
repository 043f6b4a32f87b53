import random

import pytest

from tests.rig import GAUGE

LEAK = (
    GAUGE
    + """
fits:
  leak: {y: gauge, start: button, settle: 20s, length: 60s, per: min,
         pass: {slope_above: -3, value_above: 2000}}
button: {pin: 27}
"""
)


def begin_run(rig, signal):
    rig.gauge(signal)
    rig.begin(LEAK)
    rig.run_for(15)
    rig.script(rig.press(27, 1.5))


def verdicts(rig):
    return [
        (line["run"], line["verdict"], line.get("reason")) for line in rig.logged(event="result")
    ]


def test_a_run_goes_through_its_states_and_its_result_is_frozen(rig):
    begin_run(rig, lambda t: 3000 - t * 2 / 60 if t < 100 else 0)
    screens = rig.screens(600)
    states = [line["state"] for line in rig.logged(fit="leak", event=None)]
    assert list(dict.fromkeys(states)) == ["idle", "settling", "warming", "ok", "done"]
    assert screens[-1].startswith("Leak PASS     #1|-2.0")
    [result] = rig.logged(event="result")
    assert (result["n"], rig.last("leak")["slope"]) == ("60", result["slope"])
    assert float(result["slope"]) == pytest.approx(-2, rel=0.01)


@pytest.mark.parametrize(
    ("signal", "verdict", "reason"),
    [
        (lambda t: 3000 - t / 10, "FAIL", "slope below -3"),
        (lambda t: 3000 - t / 20 + random.Random(t // 1).gauss(0, 1), "UNSURE", "slope near -3"),
        (lambda t: 0, "INVALID", "never above 2000"),
        (lambda t: 3000 if t < 25 else 0, "FAIL", "went below 2000"),
    ],
)
def test_verdicts(rig, signal, verdict, reason):
    begin_run(rig, signal)
    rig.run_for(100)
    assert verdicts(rig) == [("1", verdict, reason)]
    assert ("slope" in rig.last("leak")) == (verdict != "INVALID")


def test_a_dead_sensor_does_not_pass(rig):
    begin_run(rig, lambda t: 3000)
    rig.run_for(40)
    rig.bus().faults = {0x48: "absent"}
    assert rig.screens(60)[-1] == "Leak INVALID  #1|samples missing"


def test_runs_are_numbered_across_restarts_and_logged_once(rig):
    begin_run(rig, lambda t: 3000)
    rig.run_for(100)
    rig.reboot(60)
    rig.begin()
    assert rig.screens(5)[-1].startswith("Leak PASS     #1")
    rig.daemon.actions.reset()
    rig.run_for(40)
    rig.stop()
    rig.begin()
    rig.run_for(100)
    assert verdicts(rig) == [("1", "PASS", None), ("2", "PASS", None)]


@pytest.mark.parametrize(
    ("trusted", "reason"), [(False, "cut by a restart"), (True, "samples missing")]
)
def test_a_run_cut_by_a_reboot_is_invalid(rig, trusted, reason):
    begin_run(rig, lambda t: 3000)
    rig.run_for(50)
    rig.reboot(5)
    rig.clock.trusted = trusted
    rig.begin()
    rig.run_for(100)
    assert verdicts(rig) == [("1", "INVALID", reason)]


def test_until_ends_a_run(rig):
    rig.gauge(lambda t: max(600 - t, 400))
    rig.begin(GAUGE + "fits: {f: {y: gauge, until: {below: 520}, per: s}}")
    rig.run_for(1000)
    [result] = rig.logged(event="result")
    assert (result["n"], round(float(result["slope"]), 3), "verdict" in result) == ("81", -1, False)


def test_holding_the_button_never_empties_a_sliding_window(rig):
    rig.gauge(lambda t: t)
    rig.begin(GAUGE + "fits: {f: {y: gauge}}\nbutton: {pin: 27}")
    rig.run_for(15)
    rig.script(rig.press(27, 3))
    rig.run_for(15.1)
    assert rig.last("f")["n"] == "30"


def test_a_frozen_result_outlasts_new_settings(rig):
    begin_run(rig, lambda t: 3000)
    rig.run_for(100)
    rig.stop()
    rig.begin(LEAK.replace("inputs", "every: 500ms\n    inputs").replace("2000", "3500"))
    rig.run_for(20)
    assert rig.last("leak")["verdict"] == "PASS" and len(verdicts(rig)) == 1


def test_a_clock_that_comes_soon_after_a_reboot_leaves_one_verdict(rig):
    rig.gauge(lambda t: 3000)
    rig.begin(GAUGE + "fits: {f: {y: gauge, length: 20min, pass: {slope_above: -3}}}")
    rig.run_for(300)
    rig.reboot(10)
    rig.clock.trusted = False
    rig.begin()
    rig.run_for(30)
    rig.clock.trusted = True
    rig.run_for(900)
    assert verdicts(rig) == [("1", "PASS", None)]


def test_a_shorter_interval_does_not_make_the_samples_so_far_too_few(rig):
    begin_run(rig, lambda t: 3000)
    rig.run_for(70)
    rig.stop()
    rig.begin(LEAK.replace("inputs", "every: 100ms\n    inputs"))
    rig.run_for(30)
    assert verdicts(rig) == [("1", "PASS", None)]
