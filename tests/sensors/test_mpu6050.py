"""The chips that are sold as an MPU-6050."""

import pytest

from pi_regress.errors import DeviceError
from pi_regress.sensors.detect import identify_chips
from tests.drivers import attach_chip, measure


def attach_relative(rig, chip_id):
    chip = attach_chip(rig, "mpu6050")
    chip.chip_id, chip.frame = chip_id, bytes.fromhex("0000 E000 4000 0400 0083 FF7D 0000")
    chip.power_on()
    return chip


# What the offsets and scales of Linux's driver give for a count of 1024.
@pytest.mark.parametrize(
    ("chip_id", "celsius"),
    [(0x68, 39.541), *((each, 24.066) for each in range(0x70, 0x75)), (0x98, 28.133)],
)
def test_each_is_found_and_has_its_own_thermometer(rig, chip_id, celsius):
    chip = attach_relative(rig, chip_id)
    assert [found.name for found in rig.simulator.call(identify_chips(rig, 1))] == ["mpu6050"]
    expected = [0, -4.903325, 9.80665, celsius, 1, -1, 0]
    assert measure(rig, "driver: mpu6050")() == pytest.approx(expected, abs=0.002)
    assert chip.registers[0x1D] == (0 if chip_id == 0x68 else 3)


def test_any_other_chip_is_refused_before_it_is_changed(rig):
    chip = attach_relative(rig, 0x00)
    before = bytes(chip.registers)
    with pytest.raises(DeviceError, match="does not answer like a mpu6050"):
        measure(rig, "driver: mpu6050")
    assert chip.registers == before
