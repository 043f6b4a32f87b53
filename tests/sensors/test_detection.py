import signal

import pytest

from pi_regress.cli.run import serve
from pi_regress.cli.scan import survey
from pi_regress.config.load import load
from pi_regress.runtime.detection import SensorFinder
from pi_regress.simulation import byte_chips, oled
from pi_regress.simulation.lcd import LCD
from tests.drivers import I2C_CHIPS, attach, attach_chip

IDENTIFIABLE = (
    "bme280",
    "bmp280",
    "tmp102",
    "scd4x",
    "sht3x",
    "sht4x",
    "aht20",
    "mcp9808",
    "mpu6050",
)


def first_boot(rig, text=""):
    rig.configure(text)
    return rig.start(load(rig.config_file, SensorFinder(rig, rig.simulator, print))).config


def test_first_boot_shows_something_useful_within_seconds(rig):
    rig.attach(0x77, byte_chips.BME280(rig.clock, temperature=21.5))
    attach(rig, "cpu"), attach(rig, "ds18b20")
    config = first_boot(rig)
    assert list(config.sensors) == ["bme280_77", "ds18b20_000000000001", "cpu"]
    assert [fit.span // 3_600_000 for fit in config.fits.values()] == [1, 3, 1, 1, 1]
    rig.run_for(3)
    assert rig.lcd.lines == ["Temp 21.50°C    ", "0°C/h      R² --"]


@pytest.mark.parametrize("name", I2C_CHIPS)
def test_only_chips_that_prove_what_they_are_get_used(rig, name):
    chip = attach_chip(rig, name)
    rig.run_for(1)
    assert list(first_boot(rig).sensors) == [name] * (name in IDENTIFIABLE)
    assert getattr(chip, "times_heated", 0) == 0


def test_chips_that_obey_any_byte_are_never_written_to(rig):
    victims = [attach_chip(rig, "bh1750"), rig.lcd, rig.attach(0x38, LCD(rig.clock))]
    for victim in [*victims, rig.attach(0x3C, oled.SSD1306(rig.clock))]:
        victim.write = lambda data: pytest.fail(f"{data.hex()} was written")
    lines, problem = survey(rig, rig.simulator, 1)
    assert problem is None and "  # bh1750_23: {driver: bh1750, address: 0x23}" in lines


def test_an_address_that_the_kernel_owns_is_left_alone(rig):
    attach_chip(rig, "bme280")
    rig.write_sysfs("bus/i2c/devices/1-0076/driver/bind", "")
    assert not first_boot(rig).sensors


def test_a_sensor_that_is_loose_at_boot_is_still_expected(rig):
    attach_chip(rig, "bme280")
    first_boot(rig)
    rig.run_for(5)
    rig.reboot(10)
    rig.bus().faults = {0x76: "absent"}
    assert list(first_boot(rig).sensors) == ["bme280"]


def test_fits_may_name_a_detected_sensor(rig):
    attach_chip(rig, "bme280")
    assert list(first_boot(rig, "fits: {p: {y: bme280.pressure}}").fits) == ["p"]


def test_scan_prints_a_configuration_that_runs(rig):
    for name in ("bme280", "sht4x", "ads1115", "ds18b20", "iio", "hwmon", "cpu"):
        attach(rig, name)
    rig.attach(0x3C, oled.SH1106(rig.clock))
    text = "\n".join(survey(rig, rig.simulator, 1)[0])
    assert "# display: {driver: sh1106, address: 0x3c}" in text
    assert "# lm75_48:" in text
    rig.begin(text.replace("# ads1115_48", "ads1115_48"))
    rig.run_for(10)
    assert len(rig.daemon.samplers) == 7
    assert all(rig.rows(name) for name in rig.daemon.samplers)


@pytest.mark.parametrize(
    ("error", "cure"),
    [
        (FileNotFoundError(2, "No such file"), "raspi-config nonint do_i2c 0"),
        (PermissionError(), "adduser $USER i2c"),
    ],
)
@pytest.mark.parametrize("command", ["scan", "run"])
def test_an_unusable_bus_is_explained(cli, rig, monkeypatch, command, error, cure):
    def refuse(number):
        raise error

    monkeypatch.setattr("pi_regress.hardware.i2c.SMBus", refuse)
    rig.configure("sensors: {room: {driver: bme280}}")
    code, _, err = cli(command, *["--config", rig.config_file] * (command == "run"))
    assert code == 1 and cure in err


def test_a_chip_that_is_plugged_in_later_is_found(rig, monkeypatch):
    def plug_in():
        yield rig.clock.now + 100
        rig.attach(0x76, byte_chips.BME280(rig.clock))

    monkeypatch.setattr(signal, "signal", lambda *_: None)
    rig.write_sysfs("class/thermal/thermal_zone0/temp", "40000")
    rig.configure("")
    rig.script(plug_in())
    serve(rig.config_file, rig, rig.simulator, seconds=300)
    assert len(rig.rows("bme280")) > 180 and len(rig.logged(event="start")) == 2
    assert int(rig.last("cpu_temperature")["n"]) > 285 and rig.last("bme280_pressure")["slope"]
