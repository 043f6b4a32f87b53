"""Kernel drivers whose files need more than the kernel's own rules."""

import pytest

from pi_regress.errors import ConfigError
from pi_regress.storage.rows import source_of
from tests.drivers import measure

CLIMATE = "temp: {}, humidityrelative: {}"
HTS221 = {"temp_raw": 300, "temp_offset": 1044, "temp_scale": 0.015625}
HTS221 |= {"humidityrelative_raw": 1000, "humidityrelative_offset": 10_000}
HTS221 |= {"humidityrelative_scale": 0.004}
BME680 = {"temp_input": 21500, "humidityrelative_input": 44.123, "pressure_input": 101.325}


@pytest.mark.parametrize(
    ("device", "files", "expected"),
    [
        ("bme680", BME680, [21.5, 44.123, 1013.25]),
        ("bme680", BME680 | {"pressure_input": 1013.25}, [21.5, 44.123, None]),
        ("hts221", HTS221, [21, 44]),
        ("dht11", {"temp_input": -3274500, "humidityrelative_input": 44000}, [None, 44]),
        ("dht11", {"temp_input": -40000, "humidityrelative_input": 100_000}, [-40, 100]),
        ("dht11", {"temp_input": 80000, "humidityrelative_input": 153_600}, [80, None]),
        ("maxim_thermocouple", {"temp_raw": 2601, "temp_scale": 250}, [650.25]),
        ("si7020", {"temp_input": 21500, "humidityrelative_input": 44000}, [21.5, 44]),
    ],
)
def test_units_and_spans(rig, device, files, expected):
    rig.write_sysfs("bus/iio/devices/iio:device0/name", f"{device}\n")
    for name, value in files.items():
        rig.write_sysfs(f"bus/iio/devices/iio:device0/in_{name}", f"{value}\n")
    channels = ", ".join(dict.fromkeys(f"{name.partition('_')[0]}: {{}}" for name in files))
    assert measure(rig, f"driver: iio, device: {device}, channels: {{{channels}}}")() == expected


def test_a_thermocouple_is_given_time_to_convert(rig):
    with pytest.raises(ConfigError, match="at least 250 ms"):
        measure(rig, "driver: iio, device: maxim_thermocouple, every: 100ms, channels: {temp: {}}")


@pytest.mark.parametrize(
    ("settings", "in_version_0_1", "still_means_the_same"),
    [
        (f"driver: iio, device: bme680, channels: {{{CLIMATE}}}", "iio-2bbf", False),
        ("driver: iio, device: hts221, channels: {temp: {}}", "iio-1f07", False),
        ("driver: iio, device: bme680, channels: {temp: {}, pressure: {}}", "iio-2bbf", True),
        ("driver: iio, device: dht11", "iio-167d", True),
        ("driver: bme280", "bme280-d60a", True),
        ("driver: mpu6050", "mpu6050-405e", True),
        ("driver: command, command: [cat, /dev/ttyACM0]", "command-8027", True),
    ],
)
def test_the_source_changes_only_with_the_meaning(
    rig, settings, in_version_0_1, still_means_the_same
):
    sensor = rig.configure(f"sensors: {{it: {{{settings}}}}}").sensors["it"]
    assert (source_of(sensor) == in_version_0_1) == still_means_the_same
