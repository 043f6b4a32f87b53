import re

import pytest

from pi_regress.config import file
from pi_regress.config.load import load
from pi_regress.errors import ConfigError
from tests.conftest import PROJECT

CLEAN = """\
sensors:
  room:
    driver: bme280
    address: 0x76
    channels:
      pressure: {unit: µbar, calibrate: [0, 0.001]}
fits:
  trend:
    y: room.pressure
    window: 240s
"""


def loaded(tmp_path, content):
    path = tmp_path / "config.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load(path)


def meaning(config):
    room = config.sensors["room"]
    return room.driver.address, room.every, room.channels, config.fits


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
        "---\n" + CLEAN + "...\n",
        CLEAN.replace("driver: bme280", "Driver: BME280").replace(
            "y: room.pressure", "Y: Room.Pressure"
        ),
        *(
            CLEAN.replace("240s", window)
            for window in ("4 min", "4m", "4 Minutes", "3min 60s", "'240 s'")
        ),
        *(
            CLEAN.replace("0x76", address)
            for address in ("76", "118", "0X76", "76h", '"0x76"', "076")
        ),
        CLEAN.replace("0.001", "1e-3"),
        CLEAN + "alarms:\nlog:\ndisplay:\n",
        CLEAN.replace("    driver: bme280", "    <<: &common {driver: bme280}"),
    ],
)
def test_a_file_as_people_type_it_means_the_same(tmp_path, typed):
    assert meaning(loaded(tmp_path, typed)) == meaning(loaded(tmp_path, CLEAN))


def extra(lines):
    return CLEAN + lines


@pytest.mark.parametrize(
    ("typed", "line", "message"),
    [
        (CLEAN.replace("window", "windw"), 10, "did you mean 'window'"),
        (CLEAN.replace("driver", "drivr"), 3, "did you mean 'driver'"),
        (CLEAN.replace("bme280", "bme208"), 3, "did you mean 'bme280'"),
        (CLEAN.replace("room.pressure", "room.presure"), 9, "did you mean 'pressure'"),
        (CLEAN.replace("room.pressure", "rom.pressure"), 9, "did you mean 'room'"),
        (CLEAN.replace("room.pressure", "room"), 9, "name a channel"),
        (CLEAN.replace("bme280", "bmp280").replace("m.pressure", "m.humidity"), 9, "is a BMP280"),
        (CLEAN.replace("fits", "fit"), 7, "did you mean 'fits'"),
        (CLEAN.replace("    address", "\taddress"), 4, "a tab"),
        (CLEAN.replace("    address", "     address"), 4, "indentation"),
        (CLEAN.replace("unit: µbar", "unit:µbar"), 6, "space after the colon"),
        (CLEAN.replace("µbar", "%"), 6, "needs quotes"),
        (CLEAN.replace("0.001]}", "0.001]"), 6, "flow mapping"),
        (CLEAN.encode("cp1252"), 6, "save the file as UTF-8"),
        (extra("    Window: 1h"), 11, "twice; the first is on line 10"),
        (CLEAN.replace("240s", "600"), 10, "600 samples"),
        (CLEAN.replace("240s", "1s"), 10, "at least 2 samples"),
        (CLEAN.replace("240s", "1,5h"), 10, "not a duration"),
        (CLEAN.replace("240s", "10 years"), 10, "not a duration"),
        (CLEAN.replace("240s", "400d"), 10, "553 MB of memory"),
        (CLEAN.replace("0x76", "48"), 4, "usually 0x76"),
        (CLEAN.replace("0x76", ""), 4, "has no value"),
        (CLEAN.replace("address: 0x76", "every: 1ms"), 4, "at least 20 ms"),
        (CLEAN.replace("0.001", ".nan"), 6, "not a number"),
        (CLEAN.replace("0.001", "1e999"), 6, "finite"),
        (extra("    target: 30,5"), 11, "decimal point"),
        (extra("    min_span: 5min"), 11, "longer than the window"),
        (extra("    length: 2min"), 10, "must be `run`"),
        (extra("    baseline: 420"), 11, "model: exponential"),
        (extra("    spikes: maybe"), 11, "choose from drop, keep"),
        (extra("    degree: 6"), 11, "at most 5"),
        (extra("display: {address: 39}"), 11, "0x39 or 0x27"),
        (extra("display: {address: 0x76}"), 11, "already used by room"),
        (extra("button: {pin: 2}"), 11, "used by the I2C bus"),
        (
            extra("    length: 1min\n    pass: {slope_above: 3, slope_below: -3}"),
            12,
            "nothing can pass",
        ),
        (extra("button: {pin: 40}"), 11, "BCM"),
        (extra("alarms: {a: {fit: trend}}"), 11, "exactly one of"),
        (extra("alarms: {a: {fit: trend, eta_below: 1h}}"), 11, "no `target`"),
        (extra("log: {keep: 5min}"), 11, "at least 24 h"),
        (extra("---\nlog: {}"), 12, "second document"),
        *(
            (CLEAN.replace("  room:", f"  {n}:"), 2, "cannot be a name")
            for n in ("../x", "a b", "=x", "a/b")
        ),
        (CLEAN.replace("µbar", '"a\\nb"'), 6, "one line"),
        (extra('    label: "\\e[2J"'), 11, "printable"),
        ("- a\n- b", 1, "no dashes"),
        ("a: " + "[" * 50_000, 1, "nested more than"),
        ("a: &a [x]\nb: [" + "*a," * 600 + "]", 2, "more than 500 aliases"),
        ("a: &a [*a]", 1, "no &a"),
        ("#" * 200_000, None, "larger than 128 KiB"),
        (
            "sensors: {" + ", ".join(f"s{i}: {{driver: cpu}}" for i in range(101)) + "}",
            1,
            "more than 100",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_mistake_is_refused_with_its_line_and_cause(tmp_path, typed, line, message):
    with pytest.raises(ConfigError, match=re.escape(message)) as caught:
        loaded(tmp_path, typed)
    assert caught.value.line == line


def test_aliases_that_would_explode_are_never_expanded(tmp_path):
    levels = "".join(f"l{i + 1}: &l{i + 1} [{', '.join([f'*l{i}'] * 9)}]\n" for i in range(40))
    with pytest.raises(ConfigError, match="unknown key"):
        loaded(tmp_path, "l0: &l0 [x]\n" + levels)


@pytest.mark.parametrize(
    "typed", ["mqtt: {host: h, password: hunter2}", "mqtt: {host: 'mqtt://u:hunter2@h'}"]
)
def test_a_password_is_refused_and_not_repeated(tmp_path, typed):
    with pytest.raises(ConfigError) as caught:
        loaded(tmp_path, typed)
    assert "hunter2" not in str(caught.value)


def test_outputs_are_off_or_private_unless_told_otherwise(tmp_path):
    assert loaded(tmp_path, CLEAN)[-2:] == (None, None)
    config = loaded(tmp_path, "mqtt: {host: broker, username: me}\nmetrics: {}")
    assert (config.mqtt.tls, config.mqtt.port, config.metrics.listen) == (True, 8883, "127.0.0.1")


def test_the_boot_partition_wins(tmp_path, monkeypatch):
    boot, etc = tmp_path / "boot.yaml", tmp_path / "etc.yaml"
    monkeypatch.setattr(file, "SEARCHED", (boot, etc))
    for path in (etc, boot):
        path.write_text(CLEAN, "utf-8")
        assert load(None).source == str(path)


def test_the_shipped_file_is_valid_as_it_is_and_uncommented(tmp_path):
    text = (PROJECT / "config/pi-regress.yaml").read_text("utf-8")
    assert loaded(tmp_path, text).log.keep is None
    config = loaded(tmp_path, re.sub(r"(?m)^# (?=  |[a-z]+:( \{|$))", "", text))
    assert (list(config.fits), config.button) == (["barometer", "warming"], 27)


def test_check_states_the_needs_and_writes_nothing(cli, tmp_path):
    loaded(tmp_path, CLEAN.replace("240s", "14d") + "log: {dir: logs}")
    code, out, _ = cli("check", "--config", tmp_path / "config.yaml")
    assert code == 0 and "19.4 MB" in out and "9.2 MB a day" in out
    assert not (tmp_path / "logs").exists()


def test_a_missing_file_is_bad_input(cli):
    assert cli("check", "--config", "nowhere.yaml") == (
        2,
        "",
        "pi-regress: nowhere.yaml: cannot read it: No such file or directory\n",
    )


@pytest.mark.parametrize(
    ("word", "prefix"),
    [("on", "homeassistant"), ("Yes", "homeassistant"), ("OFF", ""), ("false", ""), ("ha", "ha")],
)
def test_discovery_takes_any_word_for_yes_or_no(rig, word, prefix):
    assert rig.configure(f"mqtt: {{host: broker, discovery: {word}}}").mqtt.discovery == prefix
