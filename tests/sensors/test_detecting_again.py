"""Detection that is repeated while other chips are in use."""

import pytest

from pi_regress.sensors.detect import identify_chips
from tests.drivers import attach_chip


def look(rig, *arguments):
    return [chip.name for chip in rig.simulator.call(identify_chips(rig, 1, *arguments))]


def forbid(chip):
    chip.read = chip.write = lambda _: pytest.fail("it was probed")


def test_addresses_in_use_are_not_touched(rig):
    forbid(attach_chip(rig, "sht4x")), forbid(rig.attach(0x38, rig.lcd))
    attach_chip(rig, "bme280")
    assert look(rig, {0x44, 0x38}) == ["bme280"]


@pytest.mark.parametrize(("name", "address"), [("ads1115", 0x48), ("ina219", 0x44), ("lm75", 0x76)])
def test_a_stranger_is_probed_once_and_a_newcomer_is_found(rig, name, address):
    stranger, strangers = attach_chip(rig, name), set()
    rig.bus().chips = {address: stranger}
    assert (look(rig, (), strangers), strangers) == ([], {address})
    forbid(stranger)
    attach_chip(rig, "mcp9808")
    assert (look(rig, (), strangers), strangers) == (["mcp9808"], {address})
