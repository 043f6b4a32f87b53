"""The `sensors:` section."""

from collections.abc import Iterable, Mapping

from pi_regress.config.values import Channel, SensorConfig
from pi_regress.errors import nearest, unknown
from pi_regress.sensors.base import MOST_CHANNELS
from pi_regress.sensors.registry import driver_class, implied_entry
from pi_regress.settings import document
from pi_regress.settings.setting import Setting

MOST_SENSORS = 100
RESERVED_CHANNELS = ("time", "uptime", "clock", "boot", "source")


def read_sensor(name: str, setting: Setting) -> SensorConfig:
    if not setting["driver"]:
        for key, _ in setting.named(MOST_CHANNELS):
            if nearest(key, ["driver"]):
                setting[key].fail(unknown("key", key, ["driver"]))
    kind = driver_class(setting["driver"])
    driver = kind(setting.allow("driver", "every", "channels", *kind.options))
    every = setting["every"].duration(max(driver.usual_every, driver.fastest), driver.fastest)
    driver.every = every
    channels = {
        key: Channel(name, key, unit, is_discrete=driver.is_discrete)
        for key, unit in driver.channels.items()
    }
    for key, details in setting["channels"].named(MOST_CHANNELS):
        if key.casefold() in RESERVED_CHANNELS:
            details.fail("the sample log needs this name for a column of its own; choose another")
        channel = _channel_of(SensorConfig(name, driver, every, channels), key, details)
        channels[channel.name] = _refined(channel, details.allow("unit", "calibrate", "valid"))
    return SensorConfig(name, driver, every, channels)


def implied_sensors(names: Iterable[str]) -> dict[str, SensorConfig]:
    """The sensors that names like `bme280_77` stand for. The first at an address wins."""
    sensors: dict[str, SensorConfig] = {}
    for name in names:
        if entry := implied_entry(name):
            sensor = read_sensor(name, Setting(document.parse(entry, name), name))
            rivals = (
                other
                for other in sensors.values()
                if other.driver.claims == sensor.driver.claims != ()
            )
            if not any(rivals):
                sensors[name] = sensor
    return sensors


def read_channel(setting: Setting, sensors: Mapping[str, SensorConfig]) -> Channel:
    """Look up `room.pressure`."""
    sensor_name, _, channel_name = setting.text().partition(".")
    sensor = setting.pick("sensor", sensors, sensor_name)
    if not channel_name:
        if len(sensor.channels) > 1:
            setting.fail(f"name a channel: {', '.join(map(str, sensor.channels.values()))}")
        return next(iter(sensor.channels.values()))
    return _channel_of(sensor, channel_name, setting)


def _channel_of(sensor: SensorConfig, name: str, setting: Setting) -> Channel:
    if name.casefold() not in sensor.channels and name.casefold() in sensor.driver.lacks:
        setting.fail(sensor.driver.lacks[name.casefold()])
    return setting.pick(f"{sensor.driver.name} channel", sensor.channels, name)


def _refined(channel: Channel, details: Setting) -> Channel:
    calibrate = details["calibrate"]
    if calibrate.is_mapping:
        holds = calibrate.allow("coefficients", "formula", "range")["range"]
        channel = channel._replace(calibrated_for=holds.bounds() if holds else None)
        calibrate = calibrate[calibrate.one_of("coefficients", "formula")]
    if details["calibrate"].is_mapping and details["calibrate"]["formula"]:
        channel = channel._replace(formula=_formula(calibrate))
    elif details["calibrate"]:
        coefficients = tuple(item.number() for item in calibrate.each(11))
        if len(coefficients) < 2:
            calibrate.fail("needs at least [offset, gain]; to add 0.5, write [0.5, 1]")
        channel = channel._replace(calibration=coefficients)
    valid = details["valid"].bounds() if details["valid"] else None
    return channel._replace(unit=details["unit"].caption(channel.unit), valid=valid)


def _formula(setting: Setting) -> str:
    from pi_regress.formula import formula

    try:
        variables = formula(setting.text()).variables
    except ValueError as error:
        setting.fail(str(error))
    if variables != ["x"]:
        setting.fail("needs x, the driver's reading, and no other variable")
    return setting.text()
