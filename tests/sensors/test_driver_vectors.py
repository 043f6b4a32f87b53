"""Bytes in, numbers out: what the vendors' own drivers give for the same bytes."""

import pytest

from pi_regress.errors import DeviceError
from pi_regress.simulation.byte_chips import BME280, BOSCH_TRIMMING
from tests.drivers import attach_chip, measure

FRAMES = [
    ("bme280", "65 5A C0 7E ED 00 75 30", [25.0825, 1006.5326, 55.0007]),
    ("bme280", "65 5A C0 60 00 00 60 00", [-14.7882, 945.9534, 25.6889]),
    ("bmp280", "65 5A C0 7E ED 00 75 30", [25.0825, 1006.5326]),
    ("sht3x", "66 66 93 99 99 BE", [25.0, 60.0]),
    ("sht3x", "20 00 5D FF FF AC", [-23.1247, 100]),
    ("sht4x", "66 66 93 99 99 BE", [25.0, 69.0]),
    ("sht4x", "20 00 5D FF FF AC", [-23.1247, 100]),
    ("scd4x", "01 F4 33 66 67 A2 5E B9 3C", [500, 25.0027, 37.0016]),
    ("scd4x", "00 00 81 66 67 A2 5E B9 3C", [None, 25.0027, 37.0016]),
    ("aht20", "1C 80 00 06 00 00 4E", [25, 50]),
    ("aht20", "1C 6B 85 13 33 33 18", [-10, 41.9999]),
    ("bh1750", "83 90", [28066.67]),
    ("bh1750", "FF FF", [None]),
    ("mpu6050", "0000 E000 4000 F0B0 0083 FF7D 0000", [0, -4.903325, 9.80665, 25.0006, 1, -1, 0]),
    ("mpu6050", "7FFF 8000 4000 F0B0 0083 FF7D 0000", [None, None, 9.80665, 25.0006, 1, -1, 0]),
]
WORDS = [
    *((name, {0: 0x4000}, [2.048] * 4) for name in ("ads1115", "ads1015")),
    *((name, {0: 0xFFF0}, [-0.002] * 4) for name in ("ads1115", "ads1015")),
    *((name, {0: 0x8000}, [None] * 4) for name in ("ads1115", "ads1015")),
    ("ads1115", {0: 0x7FF0}, [4.094] * 4),
    ("ads1115", {0: 0x7FFF}, [None] * 4),
    ("ads1015", {0: 0x7FF0}, [None] * 4),
    ("ina219", {1: 0x07D0, 2: 0x5D9A}, [11.98, 0.2, 2.396]),
    ("ina219", {1: 0xF060, 2: 0x8022}, [16.4, -0.4, -6.56]),
    ("ina219", {1: 32000, 2: 0x8022}, [16.4, None, None]),
    ("tmp102", {0: 0x1910}, [25.0625]),
    ("tmp102", {0: 0x4B01}, [150]),
    ("tmp102", {0: 0}, [0]),
    *((name, {0: 0x1980}, [25.5]) for name in ("lm75", "tmp105")),
    ("lm75", {0: 0xE700}, [-25]),
    ("lm75", {0: 0xFF80}, [-0.5]),
    ("lm75", {0: 0}, [0]),
    ("mcp9808", {5: 0xC194}, [25.25]),
    ("mcp9808", {5: 0x1F5C}, [-10.25]),
]


@pytest.mark.parametrize(("name", "raw", "expected"), FRAMES + WORDS)
def test_vector(rig, name, raw, expected):
    chip = attach_chip(rig, name)
    if isinstance(raw, str):
        chip.frame = bytes.fromhex(raw)
    else:
        chip.words = raw
    assert measure(rig, f"driver: {name}")() == pytest.approx(expected, abs=1.1e-4)


def test_bme280_with_a_negative_humidity_coefficient(rig):
    class Other(BME280):
        trimming = BOSCH_TRIMMING[:30] + b"\xe9\xff" + BOSCH_TRIMMING[32:]
        frame = bytes.fromhex("65 5A C0 7E ED 00 75 30")

    rig.attach(0x76, Other(rig.clock))
    assert measure(rig, "driver: bme280")()[2] == 55.9118


@pytest.mark.parametrize(
    ("name", "frame", "brief"),
    [("bme280", "80 00 00 80 00 00 80 00", "bad data"), ("sht3x", "66 66 93 99 98 BE", "bad CRC")],
)
def test_frames_that_must_be_refused(rig, name, frame, brief):
    attach_chip(rig, name).frame = bytes.fromhex(frame)
    with pytest.raises(DeviceError) as caught:
        measure(rig, f"driver: {name}")()
    assert caught.value.brief == brief


REAL_85 = "50 05 4b 46 7f ff 10 10 bd"
POWER_ON_85 = "50 05 4b 46 7f ff 0c 10 1c"


@pytest.mark.parametrize(
    ("readings", "expected"),
    [
        (["5e ff 4b 46 7f ff 02 10 b6"], [-10.125]),
        ([21, POWER_ON_85, 21], [21, None, 21]),
        ([21, REAL_85], [21, 85]),
        ([84.5, POWER_ON_85], [84.5, 85]),  # a clone, really at 85
        (["ff 07 4b 46 7f ff 0c 10 a6"], [None]),
    ],
)
def test_ds18b20(rig, readings, expected):
    rig.set_ds18b20("28-000000000001", 0.5)
    rig.set_ds18b20("28-0316a2794dff", 0.5)
    read, found = measure(rig, "driver: ds18b20, id: 0316A2794DFF"), []
    for reading in readings:
        rig.set_ds18b20("28-0316a2794dff", reading)
        found += read()
    assert found == expected


def test_ds18b20_faults(rig):
    rig.set_ds18b20("28-000000000001", "00 00 00 00 00 00 00 00 00")
    with pytest.raises(DeviceError, match="CRC"):
        measure(rig, "driver: ds18b20")()
    rig.set_ds18b20("28-000000000002", 20)
    with pytest.raises(DeviceError, match="one of 28-000000000001, 28-000000000002"):
        measure(rig, "driver: ds18b20")


def test_iio_prefers_a_channels_own_files_and_converts_units(rig):
    contents = {
        "name": "combo",
        "in_temp_raw": -3920,
        "in_temp_offset": 12421,
        "in_temp_scale": 2.941,
    }
    contents |= {"in_voltage_scale": 2, "in_voltage0_raw": 10, "in_voltage1_raw": 10}
    contents |= {"in_voltage1_scale": 3, "in_pressure_input": 101.325}
    for name, value in contents.items():
        rig.write_sysfs(f"bus/iio/devices/iio:device0/{name}", f"{value}\n")
    channels = "temp: {}, voltage0: {}, voltage1: {}, pressure: {}"
    read = measure(rig, f"driver: iio, device: combo, channels: {{{channels}}}")
    assert read() == [25.001441, 0.02, 0.03, 1013.25]


@pytest.mark.parametrize(
    ("pings", "expected"),
    [
        ([1.00077] * 3, 1.00077),
        ([1.0, 0.3, 1.0], 1.0),
        ([1.0, None, 1.0], 1.0),
        ([1.0, 0.3, 0.3], None),  # two strays that happen to agree
        ([0.3, 0.3, 0.3], 0.3),
        ([99, 99, 99], None),  # nothing in range
    ],
)
def test_hcsr04(rig, pings, expected):
    rig.header.attach_hcsr04(23, 24, iter([1.0, 1.0, 1.0, *pings]).__next__)
    read = measure(rig, "driver: hcsr04, trigger: 23, echo: 24")
    assert [read(), read()] == [[1.0], [expected]]


def test_mcp3008(rig):
    rig.header.attach_mcp3008([512, 0, 1023].__getitem__)
    assert measure(rig, "driver: mcp3008, inputs: [a0, a1, a2]")() == [1.65, 0, None]
