"""A short from SDA to ground is named, and nothing is made of the zeros."""

import pytest

from pi_regress.cli.scan import survey
from pi_regress.hardware.i2c import BusFault
from pi_regress.sensors.detect import identify_chips
from pi_regress.simulation import oled, word_chips
from pi_regress.simulation.lcd import LCD
from tests.drivers import I2C_CHIPS, attach_chip, measure

SHORTS = pytest.mark.parametrize("short", ["sda low", "sda low on a pi 5"])


@SHORTS
def test_scan_names_it_and_invents_nothing(rig, short):
    rig.bus().faults = {0: short}
    lines, problem = survey(rig, rig.simulator, 1)
    assert lines == ["sensors:"] and problem.startswith("SDA is held low")


@SHORTS
def test_detection_names_it_and_takes_no_address_for_a_stranger(rig, short):
    rig.bus().faults, strangers = {0: short}, set()
    with pytest.raises(BusFault, match="SDA is held low"):
        rig.simulator.call(identify_chips(rig, 1, (), strangers))
    assert not strangers


@SHORTS
@pytest.mark.parametrize("name", I2C_CHIPS)
def test_every_sensor_names_it_stores_nothing_and_recovers(rig, name, short):
    attach_chip(rig, name)
    rig.begin(f"sensors: {{it: {{driver: {name}}}}}\ndisplay: none")
    rig.run_for(12.3)
    rig.bus().faults, began = {0: short}, rig.clock.now
    rig.run_for(40)
    rig.bus().faults, ended = {}, rig.clock.now
    rig.run_for(30)
    times = [float(row["uptime"]) for row in rig.rows("it")]
    assert times[0] < began and times[-1] > ended
    assert not [time for time in times if began + 0.01 < time < ended]
    assert [line["cause"][:15] for line in rig.logged(event="sensor_down")] == ["SDA is held low"]


@SHORTS
@pytest.mark.parametrize(
    ("name", "address", "model"),
    [("hd44780", 0x27, LCD), ("ssd1306", 0x3C, oled.SSD1306), ("sh1106", 0x3C, oled.SH1106)],
)
def test_every_display_names_it_and_recovers(rig, name, address, model, short):
    rig.attach(address, model(rig.clock)), attach_chip(rig, "tmp102")
    rig.begin(f"sensors: {{it: {{driver: tmp102}}}}\ndisplay: {{driver: {name}}}")
    for faults in ({}, {0: short}, {}):
        rig.bus().faults = faults
        rig.run_for(15)
    assert [line["cause"][:15] for line in rig.logged(event="display_down")] == ["SDA is held low"]
    assert len(rig.logged(event="display_up")) == 1


def test_darkness_is_no_short_even_beside_a_chip_at_a_reserved_address(rig):
    attach_chip(rig, "bh1750").truth["light"] = 0
    rig.attach(0x03, word_chips.TMP102(rig.clock, temperature=0))
    assert measure(rig, "driver: bh1750")() == [0]
