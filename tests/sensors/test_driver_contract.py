"""What every driver promises, tested through the whole daemon."""

import random
import time

import pytest

from pi_regress.sensors.registry import BUILT_IN
from tests.drivers import I2C_CHIPS, attach, attach_chip
from tests.rig import wait_until

CANNOT_BE_ABSENT = ("command", "gpio", "pulses")


@pytest.fixture(autouse=True)
def no_driver_sleeps(request, monkeypatch):
    if request.node.callspec.params["name"] != "command":  # which has a thread of its own
        monkeypatch.setattr(time, "sleep", lambda _: pytest.fail("slept on a shared thread"))


def begin(rig, name):
    attached = attach(rig, name)
    return attached, f"sensors: {{it: {{driver: {name}, {attached.settings}}}}}\ndisplay: none"


def assert_only_truth_is_stored(rig, truth):
    rows = rig.rows("it")
    assert rows and all(rows[-1][channel] for channel in truth)
    for row in rows:
        stored = {channel: float(row[channel]) for channel in truth if row[channel]}
        assert stored == pytest.approx({channel: truth[channel] for channel in stored}, rel=3e-3)


@pytest.mark.parametrize("name", BUILT_IN)
def test_it_reads_the_truth_from_the_first_sample_on(rig, name):
    attached, config = begin(rig, name)
    rig.begin(config)
    if name == "command":
        wait_until(lambda: rig.run_for(0.2) or rig.rows("it"))
    rig.run_for(15)
    assert_only_truth_is_stored(rig, attached.truth)
    assert list(rig.daemon.config.sensors["it"].channels) == list(attached.truth)
    assert name == "command" or not rig.logged(event="sensor_down")


@pytest.mark.parametrize("name", sorted(BUILT_IN.keys() - CANNOT_BE_ABSENT))
def test_it_is_missed_once_and_found_again(rig, name):
    attached, config = begin(rig, name)
    attached.plug(False)
    rig.begin(config)
    for round_ in (1, 2):
        stored = len(rig.rows("it"))
        rig.run_for(40)
        assert len(rig.rows("it")) <= stored + (round_ == 2)
        assert {line["state"] for line in rig.logged(event=None)[-1:]} == {"stale"}
        attached.plug(True)
        rig.run_for(90)
        assert len(rig.logged(event="sensor_down")) == len(rig.logged(event="sensor_up")) == round_
        attached.plug(False)
    assert_only_truth_is_stored(rig, attached.truth)


@pytest.mark.parametrize("name", I2C_CHIPS)
def test_a_power_dip_at_any_moment_never_becomes_a_sample(rig, name):
    chip, rng = attach_chip(rig, name), random.Random(1)
    every = (
        rig.begin(f"sensors: {{it: {{driver: {name}}}}}\ndisplay: none").config.sensors["it"].every
    )
    for _ in range(60):
        rig.run_for(3 * every / 1000)
        rows = rig.rows("it")
        # Aim just before a reading is collected, where it does the most harm.
        due = float(rows[-1]["uptime"]) + 3 * every / 1000 if rows else rig.clock.now
        rig.run_for(max(0, due - rig.clock.now - rng.choice([0.0005, 0.005, 0.02, 0.15, 0.5])))
        chip.power_on()
    rig.run_for(30)
    assert_only_truth_is_stored(rig, I2C_CHIPS[name][2])


# A BH1750 has no ID, no CRC and no spare bit: any two bytes are a brightness.
@pytest.mark.parametrize("name", sorted(I2C_CHIPS.keys() - {"bh1750"}))
@pytest.mark.parametrize("fault", ["garbage", "zeros", "ones", "hang"])
def test_nonsense_on_the_bus_never_becomes_a_sample(rig, name, fault):
    attached, config = begin(rig, name)
    rig.begin(config)
    rig.run_for(12.3)
    rig.bus().faults = {I2C_CHIPS[name][0]: fault}
    rig.run_for(40)
    assert rig.logged(event=None)[-1]["state"] == "stale"
    rig.bus().faults = {}
    rig.run_for(30)
    assert_only_truth_is_stored(rig, attached.truth)
