import random

import pytest

from tests.rig import GAUGE


def watch(rig, signal, condition, fit="window: 40s"):
    rig.gauge(signal)
    rig.begin(
        f"{GAUGE}fits: {{f: {{y: gauge, per: s, {fit}}}}}\nalarms: {{a: {{fit: f, pin: 17, {condition}}}}}"
    )


def changes(rig):
    """Each as (state, seconds after noon)."""
    lines = rig.logged(event="alarm")
    return [
        (line["state"], int(line["time"][14:16]) * 60 + int(line["time"][17:19])) for line in lines
    ]


def test_an_alarm_waits_shows_logs_and_drives_its_pin(rig):
    watch(rig, lambda t: 500 if 50 < t < 55 or 100 < t < 200 else 0, "value_above: 400, for: 10s")
    rig.run_for(120)
    assert rig.header.is_high(17) and "ALARM a|value > 400 L" in rig.screens(12)
    rig.run_for(120)
    assert changes(rig) == [("on", 111), ("off", 211)] and not rig.header.is_high(17)


def test_a_slope_alarm_is_never_raised_from_a_few_points(rig):
    watch(rig, lambda t: 100 - min(t, 3) * 5, "slope_below: -1")
    rig.run_for(100)
    assert changes(rig) == []


@pytest.mark.parametrize(
    ("hysteresis", "is_calm"), [("", True), ("hysteresis: 5", True), ("hysteresis: 0", False)]
)
def test_noise_at_the_limit_does_not_chatter(rig, hysteresis, is_calm):
    noise = random.Random(1)
    watch(rig, lambda t: 995 + t / 50 + noise.gauss(0, 0.5), f"value_above: 1000, {hysteresis}")
    rig.run_for(600)
    assert (len(changes(rig)) == 1) == is_calm


def test_time_to_target_stays_on_once_the_target_is_passed(rig):
    watch(
        rig, lambda t: 400 - t if t < 600 else 2000, "eta_below: 100s", "window: 40s, target: 100"
    )
    rig.run_for(700)
    (_, raised), (_, cleared) = changes(rig)
    assert raised == pytest.approx(200, abs=1) and cleared > 600


def test_a_stale_alarm(rig):
    watch(rig, lambda t: 0, "stale: true, for: 20s")
    rig.run_for(30)
    rig.bus().faults = {0x48: "absent"}
    rig.run_for(60)
    rig.bus().faults = {}
    rig.run_for(60)
    assert changes(rig) == [("on", 53), ("off", 111)]


def test_being_switched_off_is_no_stale_alarm(rig):
    watch(rig, lambda t: 0, "stale: true")
    rig.run_for(30)
    rig.stop()
    rig.run_for(600)
    rig.begin()
    rig.run_for(30)
    assert changes(rig) == []


@pytest.mark.parametrize(
    "trouble", ["dead sensor", "restart", "unknown gap", "lost checkpoint", "reset"]
)
def test_only_evidence_clears_an_alarm(rig, trouble):
    watch(rig, lambda t: -2 * t, "slope_below: -1")
    rig.run_for(60)
    rig.bus().faults = {0x48: "absent"}
    if trouble == "reset":
        rig.daemon.actions.reset()
    elif trouble != "dead sensor":
        rig.reboot(3600)
        rig.clock.trusted = trouble != "unknown gap"
        if trouble == "lost checkpoint":
            rig.lose_checkpoints()
        rig.begin()
    rig.run_for(300)
    assert rig.header.is_high(17) and {state for state, _ in changes(rig)} == {"on"}
    rig.gauge(lambda t: 0)
    rig.bus().faults = {}
    rig.run_for(60)
    assert not rig.header.is_high(17) and changes(rig)[-1][0] == "off"


@pytest.mark.parametrize("target", ["100", "{above: 100}"])
def test_time_to_target_stays_on_while_a_coarse_reading_sits_on_it(rig, target):
    watch(rig, lambda t: t // 20 * 5, "eta_below: 100s", f"window: 200s, target: {target}")
    rig.run_for(900)
    assert [state for state, _ in changes(rig)] == ["on"]


def test_time_that_the_daemon_was_off_does_not_count_towards_for(rig):
    watch(rig, lambda t: 500, "value_above: 400, for: 100s")
    rig.run_for(5)
    rig.stop()
    rig.run_for(600)
    rig.begin()
    rig.run_for(200)
    assert changes(rig) == [("on", 706)]


def test_a_late_restore_does_not_take_a_stop_for_a_silent_sensor(rig):
    rig.clock.trusted = False
    watch(rig, lambda t: 0, "stale: true, for: 5min")
    rig.run_for(30)
    rig.stop()
    rig.run_for(600)
    rig.begin()
    rig.run_for(60)
    rig.clock.trusted = True
    rig.run_for(60)
    assert changes(rig) == []


def test_part_of_a_run_raises_no_alarm_during_a_slow_restore(rig):
    watch(rig, lambda t: max(0, t - 1000), "slope_above: 0.5", "window: run")
    rig.run_for(1000)
    rig.stop()
    rig.begin()
    rig.simulator.lanes["restore"].jobs[0].due = rig.clock.now + 30
    rig.run_for(60)
    assert changes(rig) == []


def test_a_value_alarm_on_an_exponential_does_not_chatter(rig):
    noise = random.Random(1)
    fit = "window: 5min, model: exponential, baseline: 420"
    watch(rig, lambda t: 420 + 650 * 0.9997**t + noise.gauss(0, 1.5), "value_below: 1000", fit)
    rig.run_for(700)
    assert len(changes(rig)) == 1
