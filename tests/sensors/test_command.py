"""What `command` makes of a program's lines, and of the program."""

import sys
from pathlib import Path

import pytest

from pi_regress.errors import DeviceError
from pi_regress.sensors import program
from pi_regress.sensors.lines import readings_in
from pi_regress.steps import as_steps
from tests.rig import wait_until

BOTH = {"temp": 21.5, "rh": 44}
UNITS = {"temp": "°C", "rh": "%"}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("RH: 44.00%  Temp: 21.50°C 70.70°F", BOTH),
        ("Temp=21.5*C  RH=44%RH\r", BOTH),
        ("temp: 21.5\N{REPLACEMENT CHARACTER}C, rh: 44 %", BOTH),
        ("temp: 21.5 °C|rh: 44 %.", BOTH),
        ("temp=21.5 f = 3 %idle=9 rh=44", BOTH),
        ("21.5°C 44%", BOTH),
        ("21.5 C, 44 %", BOTH),
        ("Temp: -2.15e1degC", {"temp": -21.5}),
        ("Temp: 70.7°F", {}),
        ("Temp: 70.7 F", {}),
        ("temp=21,5°C", {}),
        ("temp=0x15", {}),
        ("temp=21.5rh=44", {}),
        ("temp=12:30", {}),
        ("3rd 10s", {}),
    ],
)
def test_lines(line, expected):
    assert readings_in(line, UNITS) == expected


@pytest.mark.parametrize(
    ("cell", "unit", "expected"),
    [
        ("70°F", "", 70),
        ("12µg/m3", "µg/m³", 12),
        ("1013mbar", "hPa", 1013),
        ("295K", "K", 295),
        ("900mV", "V", None),
        ("2kHz", "Hz", None),
        ("101kPa", "hPa", None),
        ("1.5k", "", None),
    ],
)
def test_a_unit_at_another_scale_is_no_reading(cell, unit, expected):
    assert readings_in(f"x={cell}", {"x": unit}).get("x") == expected


@pytest.mark.parametrize("filler", ["a", "1", " ", "-", "1 c", 'a"', "a="])
def test_a_long_line_is_read(filler):
    """In quadratic time, each of these would take the best part of an hour."""
    assert readings_in(f"{filler * 250_000} ; temp=21.5 rh=44", UNITS) == BOTH


@pytest.fixture
def start(rig, tmp_path):
    """Run some Python as a sensor. It has `done()`, which the test waits for."""
    drivers, flag = [], tmp_path / "done"

    def start(source, channels="temp: {unit: °C}, rh: {}"):
        done = f"def done(): open({str(flag)!r}, 'w').close(); time.sleep(600)"
        (tmp_path / "program.py").write_text(f"import os, signal, time\n{done}\n{source}", "utf-8")
        settings = f"command: [{sys.executable}, {tmp_path}/program.py], channels: {{{channels}}}"
        config = rig.configure(f"sensors: {{it: {{driver: command, {settings}}}}}")
        drivers.append(driver := config.sensors["it"].driver)
        driver.set_up(rig)
        wait_until(flag.exists)
        return driver

    yield start
    for driver in drivers:
        driver.close()


def first_sample(rig, driver):
    def sample():
        try:
            return rig.simulator.call(as_steps(driver.measure()))
        except DeviceError:  # simulated patience runs out at once
            return None

    return wait_until(sample)


def test_a_line_for_each_channel(rig, start):
    text = "Temp: 20.00 C\r\nRH: 44.0 %\r\nTemp: 21.50 C\r\nTemp: 70.70 F\r\n"
    assert first_sample(rig, start(f"os.write(1, {text.encode()}); done()")) == [21.5, 44]


def test_a_calibrated_channel_takes_the_unit_that_is_printed(rig, start):
    driver = start("print('t=70.7F'); done()", "t: {unit: °C, calibrate: [-17.78, 0.5556]}")
    assert first_sample(rig, driver) == [70.7]


def test_a_flood_neither_holds_the_program_up_nor_gives_old_readings(rig, start):
    driver = start("for n in range(20_001): print(f'temp={n} rh={n}'.ljust(100))\ndone()")
    assert first_sample(rig, driver)[0] > 19_000  # all but a pipeful has been read


def test_the_end_of_an_overlong_line_is_no_reading(rig, start):
    line = f"b'x' + b' ' * {2 * program.KEPT_BYTES} + b'1 2\\n'"
    driver = start(f"os.write(1, {line}); os.write(1, b'rh=44\\n'); done()")
    assert first_sample(rig, driver) == [None, 44]


def test_children_that_ignore_sigterm_are_killed(rig, start, monkeypatch):
    monkeypatch.setattr(program, "GRACE_SECONDS", 0.01)
    child = "signal.signal(signal.SIGTERM, signal.SIG_IGN); print(os.getpid()); done()"
    driver = start(f"if not os.fork(): {child}\ntime.sleep(600)", "pid: {}")
    stat = Path(f"/proc/{first_sample(rig, driver)[0]:.0f}/stat")
    assert stat.exists()
    driver.close()

    def has_ended():
        try:
            return ") Z " in stat.read_text()
        except OSError:
            return True

    wait_until(has_ended)


def test_children_have_time_to_tidy_up(start, tmp_path, monkeypatch):
    monkeypatch.setattr(program, "GRACE_SECONDS", 60)
    tidy = f"lambda *_: (os.mkdir({str(tmp_path / 'tidied')!r}), os._exit(0))"
    start(f"if not os.fork(): signal.signal(signal.SIGTERM, {tidy}); done()\nos.wait()").close()
    assert (tmp_path / "tidied").exists()
