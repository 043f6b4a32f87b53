import time
from types import SimpleNamespace

import pytest

from pi_regress.errors import DeviceError
from tests.drivers import attach_chip, measure


@pytest.mark.parametrize(
    ("frame", "expected"),
    [("7FFFFE", 8388606), ("FFFFFF", -1), ("000000", 0), ("7FFFFF", None), ("800000", None)],
)
def test_vector(rig, frame, expected):
    attach_chip(rig, "nau7802").frame = bytes.fromhex(frame)
    assert measure(rig, "driver: nau7802")() == [expected]


def test_it_keeps_its_fastest_rate(rig):
    attach_chip(rig, "nau7802")
    rig.begin("sensors: {scale: {driver: nau7802, every: 200ms}}")
    rig.run_for(30)
    sampler = rig.daemon.samplers["scale"]
    assert (sampler.missed, sampler.errors, rig.rows("scale")[-1]["load"]) == (0, 0, "-123456.0")


def test_a_failed_calibration_is_a_fault(rig):
    chip = attach_chip(rig, "nau7802")
    write = chip.write
    chip.write = lambda data: write(b"\x02\x0c" if data == b"\x02\x04" else data)
    with pytest.raises(DeviceError, match="could not calibrate"):
        measure(rig, "driver: nau7802")


def test_sparkfun_agrees(rig, monkeypatch):
    module = pytest.importorskip("qwiic_nau7802")
    monkeypatch.setattr(time, "sleep", rig.run_for)
    monkeypatch.setattr(time, "time", rig.clock.uptime)
    chip, transfer = attach_chip(rig, "nau7802"), rig.bus().transfer
    bus = SimpleNamespace(
        isDeviceConnected=lambda address: address in rig.bus().chips,
        readByte=lambda a, register: transfer(a, bytes([register]), 1)[0],
        readBlock=lambda a, register, count: transfer(a, bytes([register]), count),
        writeByte=lambda a, register, value: transfer(a, bytes([register, value]), 0),
    )
    scale = module.QwiicNAU7802(i2c_driver=bus)
    assert scale.begin()
    scale.set_ldo(scale.NAU7802_LDO_3V0)
    counts, settings = scale.get_average(1), [chip.registers[r] for r in (0x01, 0x15, 0x1C)]
    chip.power_on()
    assert measure(rig, "driver: nau7802")() == [counts] == [-123_456]
    assert [chip.registers[r] for r in (0x01, 0x15, 0x1C)] == settings
