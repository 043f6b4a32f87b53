"""Other people's drivers read the same simulated chips, and must agree with ours."""

import math
import sys
import time
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from tests.drivers import I2C_CHIPS, attach_chip, measure


class BusIO:
    """CircuitPython's I2C, on the simulated bus."""

    def __init__(self, bus):
        self._bus = bus

    def try_lock(self):
        return True

    def unlock(self):
        pass

    def writeto(self, address, buffer, *, start=0, end=None):
        self._bus.transfer(address, bytes(buffer[start:end]), 0)

    def readfrom_into(self, address, buffer, *, start=0, end=None):
        buffer[start:end] = self._bus.transfer(address, b"", len(buffer[start:end]))

    def writeto_then_readfrom(
        self, address, out, into, *, out_start=0, out_end=None, in_start=0, in_end=None
    ):
        count = len(into[in_start:in_end])
        into[in_start:in_end] = self._bus.transfer(address, bytes(out[out_start:out_end]), count)


def _ads(module, name, i2c):
    from adafruit_ads1x15.analog_in import AnalogIn

    chip = getattr(module, name)(i2c)
    return [AnalogIn(chip, pin).voltage for pin in range(4)]


def _scd4x(chip):
    chip.start_periodic_measurement()
    time.sleep(5)
    return [chip.CO2, chip.temperature, chip.relative_humidity]


def _mpu(chip):
    time.sleep(0.1)
    return [*chip.acceleration, chip.temperature, *map(math.degrees, chip.gyro)]


def _get(chip, *names):
    time.sleep(0.3)
    return [getattr(chip, name) for name in names]


CLIMATE = ("temperature", "relative_humidity")
ADAFRUIT = {
    "bme280": (
        "bme280.basic",
        lambda m, i2c: _get(
            m.Adafruit_BME280_I2C(i2c, 0x76), "temperature", "pressure", "humidity"
        ),
    ),
    "lm75": ("pct2075", lambda m, i2c: _get(m.PCT2075(i2c, 0x48), "temperature")),
    "scd4x": ("scd4x", lambda m, i2c: _scd4x(m.SCD4X(i2c))),
    "sht3x": ("sht31d", lambda m, i2c: _get(m.SHT31D(i2c), *CLIMATE)),
    "sht4x": ("sht4x", lambda m, i2c: list(m.SHT4x(i2c).measurements)),
    "aht20": ("ahtx0", lambda m, i2c: _get(m.AHTx0(i2c), *CLIMATE)),
    "ads1115": ("ads1x15.ads1115", lambda m, i2c: _ads(m, "ADS1115", i2c)),
    "ads1015": ("ads1x15.ads1015", lambda m, i2c: _ads(m, "ADS1015", i2c)),
    "ina219": (
        "ina219",
        lambda m, i2c: [(v := _get(m.INA219(i2c), "bus_voltage", "shunt_voltage"))[0], v[1] / 0.1],
    ),
    "bh1750": ("bh1750", lambda m, i2c: _get(m.BH1750(i2c), "lux")),
    "mcp9808": ("mcp9808", lambda m, i2c: _get(m.MCP9808(i2c), "temperature")),
    "mpu6050": ("mpu6050", lambda m, i2c: _mpu(m.MPU6050(i2c))),
}


@pytest.fixture(autouse=True)
def simulated_sleep(rig, monkeypatch):
    monkeypatch.setattr(time, "sleep", rig.run_for)
    for name in ("board", "busio", "digitalio", "microcontroller"):  # imported for type hints only
        monkeypatch.setitem(sys.modules, name, MagicMock())


@pytest.mark.parametrize("name", ADAFRUIT)
def test_adafruit_agrees(rig, name, monkeypatch):
    module_name, read = ADAFRUIT[name]
    module = pytest.importorskip(f"adafruit_{module_name}")
    monkeypatch.setattr(module, "sleep", rig.run_for, raising=False)
    chip = attach_chip(rig, name)
    theirs = read(module, BusIO(rig.bus()))
    chip.power_on()
    ours = measure(rig, f"driver: {name}")()
    assert ours[: len(theirs)] == pytest.approx(theirs, rel=1e-3, abs=1e-2 * (name == "mpu6050"))
    assert ours == pytest.approx(list(I2C_CHIPS[name][2].values()), rel=3e-3)


def test_sparkfun_agrees_on_the_tmp102(rig):
    module = pytest.importorskip("qwiic_tmp102")
    attach_chip(rig, "tmp102").truth["temperature"] = 23.3125
    ours = measure(rig, "driver: tmp102")()
    bus = SimpleNamespace(
        writeCommand=lambda *_: None,
        readBlock=lambda a, register, n: list(rig.bus().transfer(a, bytes([register]), n)),
    )
    assert ours == [module.QwiicTmp102Sensor(i2c_driver=bus).read_temp_c()]


def test_w1thermsensor_agrees_on_the_ds18b20(rig, monkeypatch):
    monkeypatch.setenv("W1THERMSENSOR_NO_KERNEL_MODULE", "1")
    module = pytest.importorskip("w1thermsensor")
    monkeypatch.setattr(module.W1ThermSensor, "BASE_DIRECTORY", rig.sysfs / "bus/w1/devices")
    scratchpad = "5e ff 4b 46 7f ff 02 10 b6"
    text = f"{scratchpad} : crc=b6 YES\n{scratchpad} t=-10125\n"
    rig.write_sysfs("bus/w1/devices/28-000000000001/w1_slave", text)
    assert measure(rig, "driver: ds18b20")() == [module.W1ThermSensor().get_temperature()]
