"""Drivers by name. Each is imported only when a configuration uses it."""

import re
from importlib import import_module

from pi_regress.sensors.base import Sensor
from pi_regress.settings.setting import Setting

ENTRY_POINTS = "pi_regress.sensors"
BUILT_IN = {
    "ads1015": "ads1x15.ADS1015",
    "ads1115": "ads1x15.ADS1115",
    "aht20": "aht20.AHT20",
    "bh1750": "bh1750.BH1750",
    "bme280": "bme280.BME280",
    "bmp280": "bme280.BMP280",
    "command": "command.Command",
    "cpu": "cpu.CPU",
    "ds18b20": "ds18b20.DS18B20",
    "gpio": "gpio.Level",
    "hcsr04": "hcsr04.HCSR04",
    "hwmon": "kernel.Hwmon",
    "iio": "kernel.IIO",
    "ina219": "ina219.INA219",
    "lm75": "lm75.LM75",
    "mcp3008": "mcp3008.MCP3008",
    "mcp9808": "mcp9808.MCP9808",
    "mpu6050": "mpu6050.MPU6050",
    "nau7802": "nau7802.NAU7802",
    "pulses": "gpio.Pulses",
    "scd4x": "scd4x.SCD4x",
    "sht3x": "sht.SHT3x",
    "sht4x": "sht.SHT4x",
    "tmp102": "tmp102.TMP102",
    "tmp105": "lm75.TMP105",
}
IDENTIFIABLE = (
    "aht20",
    "bme280",
    "bmp280",
    "mcp9808",
    "mpu6050",
    "scd4x",
    "sht3x",
    "sht4x",
    "tmp102",
)


def built_in(name: str) -> type[Sensor]:
    module, _, attribute = BUILT_IN[name].partition(".")
    driver: type[Sensor] = getattr(import_module(f"pi_regress.sensors.{module}"), attribute)
    return driver


def driver_class(setting: Setting) -> type[Sensor]:
    if (name := setting.text().lower()) in BUILT_IN:
        return built_in(name)
    from importlib.metadata import entry_points

    plugins = entry_points(group=ENTRY_POINTS)
    name = setting.choice("driver", [*BUILT_IN, *plugins.names])
    try:
        driver = plugins[name].load()
    except Exception as error:
        setting.fail(f"the plug-in {plugins[name].value} cannot be loaded: {error}")
    if not (isinstance(driver, type) and issubclass(driver, Sensor)):
        setting.fail(f"the plug-in {plugins[name].value} is not a subclass of Sensor")
    return driver


def implied_entry(name: str) -> str | None:
    """The configuration that a detected sensor's name stands for.

    >>> implied_entry("bme280_77")
    '{driver: bme280, address: 0x77}'
    """
    if match := re.fullmatch(rf"({'|'.join(IDENTIFIABLE)})(?:_([0-7][0-9a-f]))?", name):
        address = f", address: 0x{match[2]}" if match[2] else ""
        return f"{{driver: {match[1]}{address}}}"
    if match := re.fullmatch(r"ds18b20_([0-9a-f]{12})", name):
        return f"{{driver: ds18b20, id: 28-{match[1]}}}"
    if name == "dht11":
        return "{driver: iio, device: dht11}"
    return "{driver: cpu}" if name == "cpu" else None
