"""Every driver, attached to a simulated device."""

import sys
from collections.abc import Callable
from typing import NamedTuple

from pi_regress.simulation import byte_chips, command_chips, word_chips
from pi_regress.steps import as_steps

CLIMATE = {"temperature": 23.5, "humidity": 41.0}
I2C_CHIPS = {
    "bme280": (0x76, byte_chips.BME280, {"temperature": 23.5, "pressure": 987.6, "humidity": 41.0}),
    "bmp280": (0x76, byte_chips.BMP280, {"temperature": 23.5, "pressure": 987.6}),
    "tmp102": (0x48, word_chips.TMP102, {"temperature": -3.25}),
    "lm75": (0x48, word_chips.LM75, {"temperature": 23.5}),
    "tmp105": (0x48, word_chips.TMP105, {"temperature": 23.3125}),
    "scd4x": (0x62, command_chips.SCD4x, {"co2": 812, **CLIMATE}),
    "sht3x": (0x44, command_chips.SHT3x, CLIMATE),
    "sht4x": (0x44, command_chips.SHT4x, CLIMATE),
    "aht20": (0x38, command_chips.AHT20, CLIMATE),
    "ads1115": (0x48, word_chips.ADS1115, {"a0": 0.5, "a1": 1.25, "a2": 2.0, "a3": 3.0}),
    "ads1015": (0x48, word_chips.ADS1015, {"a0": 0.5, "a1": 1.25, "a2": 2.0, "a3": 3.0}),
    "ina219": (0x40, word_chips.INA219, {"voltage": 12.0, "current": -0.25, "power": -3.0}),
    "bh1750": (0x23, command_chips.BH1750, {"light": 340}),
    "mcp9808": (0x18, word_chips.MCP9808, {"temperature": -3.25}),
    "nau7802": (0x2A, byte_chips.NAU7802, {"load": -123_456}),
    "mpu6050": (
        0x68,
        byte_chips.MPU6050,
        {"accel_x": 1, "accel_y": -2, "accel_z": 9.8, "temperature": 23.5}
        | {"gyro_x": 3, "gyro_y": -4, "gyro_z": 5},
    ),
}


class Attached(NamedTuple):
    settings: str
    truth: dict[str, float]
    plug: Callable[[bool], None] | None
    """Connects the device, fresh from power-up, or takes it away. A bare pin cannot be absent."""


def attach_chip(rig, name):
    address, model, truth = I2C_CHIPS[name]
    return rig.attach(address, model(rig.clock, **truth))


def attach(rig, name):
    if name not in I2C_CHIPS:
        return OTHERS[name](rig)
    address, _, truth = I2C_CHIPS[name]
    chip = attach_chip(rig, name)

    def plug(is_present):
        rig.bus().faults = {} if is_present else {address: "absent"}
        chip.power_on()

    return Attached("", truth, plug)


def measure(rig, settings):
    """Set a driver up, and return a function that takes one reading."""
    driver = rig.configure(f"sensors: {{it: {{{settings}}}}}").sensors["it"].driver
    rig.simulator.call(as_steps(driver.set_up(rig)))
    return lambda: list(rig.simulator.call(as_steps(driver.measure())))


def _in_sysfs(settings, truth, contents):
    def attach(rig):
        def plug(is_present):
            for path, text in contents.items():
                rig.write_sysfs(path, text) if is_present else (rig.sysfs / path).unlink()

        plug(True)
        return Attached(settings, truth, plug)

    return attach


def _hcsr04(rig):
    present = [True]
    rig.header.attach_hcsr04(23, 24, lambda: 0.8 if present[-1] else None)
    return Attached("trigger: 23, echo: 24", {"distance": 0.8}, present.append)


def _mcp3008(rig):
    present = [True]
    rig.header.attach_mcp3008(lambda channel: 128 * channel if present[-1] else 0)
    return Attached("inputs: [a1, a4]", {"a1": 0.4125, "a4": 1.65}, present.append)


def _command(rig):
    script = rig.sysfs.with_name("program.py")
    script.write_text("import time\nwhile True: print(7.5); time.sleep(0.001)")
    return Attached(f"command: [{sys.executable}, {script}]", {"value": 7.5}, None)


IIO, HWMON = "bus/iio/devices/iio:device3", "class/hwmon/hwmon2"
OTHERS = {
    "cpu": _in_sysfs("", {"temperature": 48.3}, {"class/thermal/thermal_zone0/temp": "48300\n"}),
    "ds18b20": _in_sysfs(
        "",
        {"temperature": 25.0625},
        {"bus/w1/devices/28-000000000001/w1_slave": "91 01 4b 46 7f ff 0f 10 25 : crc=25 YES\n"},
    ),
    "iio": _in_sysfs(
        "device: dht11",
        {"temp": 23.5, "humidityrelative": 41.0},
        {
            f"{IIO}/name": "dht11@4\n",
            f"{IIO}/in_temp_input": "23500\n",
            f"{IIO}/in_humidityrelative_input": "41000\n",
        },
    ),
    "hwmon": _in_sysfs(
        "device: ina226, channels: {temp1: {}, power1: {}}",
        {"temp1": -10.25, "power1": 1.5},
        {
            f"{HWMON}/name": "ina226\n",
            f"{HWMON}/temp1_input": "-10250\n",
            f"{HWMON}/power1_input": "1500000\n",
        },
    ),
    "gpio": lambda rig: Attached("pin: 5", {"level": 1}, None),
    "pulses": lambda rig: Attached("pin: 5", {"count": 0, "rate": 0}, None),
    "hcsr04": _hcsr04,
    "mcp3008": _mcp3008,
    "command": _command,
}
