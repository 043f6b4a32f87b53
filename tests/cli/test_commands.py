"""The commands that talk to the daemon or read its logs."""

import csv
import json
import re
import socket
import stat

import pytest

from pi_regress.cli.watch import frame
from pi_regress.control import client
from tests.rig import GAUGE

CONFIG = (
    GAUGE
    + """\
  other: {driver: ads1115, address: 0x49, inputs: [a0], every: 2s}
fits:
  level: {y: gauge, window: 1min, per: min, target: 1000}
  cal: {y: gauge, x: other, window: run}
alarms:
  high: {fit: level, value_above: 50}
"""
)
OFFICE = "sensors: {office: {driver: scd4x}}\nfits: {co2: {y: office.co2, %s}}"


@pytest.fixture
def ask(rig, cli):
    rig.gauge(lambda t: t)
    rig.gauge(lambda t: 500 + 4 * t, 0x49)
    rig.begin(CONFIG)
    rig.run_for(100)
    return lambda *arguments: rig.while_running(
        lambda: cli(*arguments, "--config", rig.config_file)
    )


def fields(line):
    return dict(field.split("=") for field in line.split())


def test_status(ask):
    status = json.loads(ask("status", "--json").out)
    assert status["fits"]["level"]["slope"] == pytest.approx(60, rel=1e-3)
    assert status["alarms"] == {"high": True}
    text = ask("status").out
    assert (
        re.search(
            r"1000 L in about 15 min \(\d+-\d+ min\): around Sat 2 Jan \d\d:16, between", text
        )
        and "↑60" in text
    )


def test_the_calibration_line_can_be_pasted(ask, rig):
    lines = [
        line.strip()
        for line in ask("status").out.splitlines()
        if line.startswith(("  unit:", "  calib"))
    ]
    pasted = rig.configure(CONFIG.replace("every: 2s", f"channels: {{a0: {{{', '.join(lines)}}}}}"))
    channel = pasted.sensors["other"].channels["a0"]
    assert (channel.unit, channel.calibration) == ("L", pytest.approx((-125, 250), rel=0.02))
    assert channel.calibrated_for == pytest.approx((0.5, 0.9), abs=0.01)


def test_reset(ask, rig):
    assert ask("reset").out == "Reset cal.\n"
    assert ask("reset", "LEVEL").out == "Reset level.\n"
    assert ask("reset", "levle") == (
        2,
        "",
        "pi-regress: unknown fit 'levle'; did you mean 'level'?\n",
    )
    rig.run_for(10)
    assert int(rig.last("level")["n"]) <= 10 and len(rig.logged(event="reset")) == 2


def test_watch_fits_any_terminal(ask, rig):
    assert "└──────" in ask("watch", "--for", "0").out
    for name in ("level", "cal"):
        status = rig.while_running(lambda: client.ask(rig.log_dir, {"ask": "watch", "fit": name}))
        for width, height in ((79, 24), (39, 24), (200, 60)):
            lines = frame(status, width, height)
            assert len(lines) == height and max(map(len, lines)) <= width


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_status_fails_when_the_daemon_is_down(ask, rig, cli, ending):
    getattr(rig, ending)()
    code, _, err = cli("status", "--config", rig.config_file)
    assert code == 1 and "no daemon is running" in err


def test_the_socket_is_closed_to_others_and_survives_nonsense(ask, rig):
    path = rig.log_dir / "control.sock"
    assert stat.S_IMODE(path.stat().st_mode) == 0o660
    for nonsense in (b"", b"\xff\n", b"[1]\n", b"[" * 4000 + b"\n", b'{"ask": [], "fit": {}}\n'):
        with socket.socket(socket.AF_UNIX) as connection, client.socket_address(path) as address:
            connection.connect(address)
            connection.sendall(nonsense)
    assert ask("status").code == 0


def test_export_puts_sensors_side_by_side(ask, rig):
    rig.bus().faults = {0x48: "absent"}
    rig.run_for(20)
    out = ask("export", "--from", "2027-01-02T12:01:30", "--to", "2027-01-02T13:01:50+01:00").out
    rows = list(csv.DictReader(out.splitlines()))
    assert list(rows[0]) == ["time", "gauge.a0", "other.a0", "clock"]
    assert [row["gauge.a0"] for row in rows] == [f"{t}" for t in range(90, 100)] + [""] * 4
    assert float(rows[0]["other.a0"]) == pytest.approx(0.855, abs=0.006)
    assert ask("export", "--raw").out.splitlines()[51].split(",")[1] == "0.05"


def test_the_sample_log_opens_in_fit(ask, rig, cli):
    found = json.loads(
        cli("fit", *rig.log_dir.glob("samples/gauge/*"), "--x", "time", "--y", "a0", "--json").out
    )
    assert (found["n"], found["slope"]) == (100, pytest.approx(3.6, rel=1e-3))


def test_replay_of_real_co2(rig, cli, shared_data):
    rig.configure(OFFICE % "window: 60 samples")
    out = cli(
        "replay", f"office={shared_data}/occupancy/datatest.txt", "--config", rig.config_file
    ).out
    line = fields(out.splitlines()[-1])
    assert [line[key] for key in ("slope", "intercept", "r2", "n")] == [
        "231.1331",
        "1206.421",
        "0.7306694",
        "60",
    ]
    assert "stale" not in out


def test_replay_of_a_real_co2_decay_left_running_overnight(rig, cli, shared_data):
    rig.configure(OFFICE % "model: exponential, baseline: 420, start: button, until: {below: 520}")
    span = ("--from", "2015-02-06T18:07", "--to", "2015-02-07T07:00")
    out = cli(
        "replay",
        f"office={shared_data}/occupancy/datatraining.txt",
        "--config",
        rig.config_file,
        *span,
    ).out
    assert float(fields(out.splitlines()[-1])["rate"]) == pytest.approx(1.0427635, abs=1e-6)
    assert out.count("event=result") == 1


def test_replay_sorts_a_table_and_counts_its_bad_rows(rig, cli, tmp_path):
    rig.configure(OFFICE % "window: run, per: s")
    (tmp_path / "t.csv").write_text("Time (min);CO2\n3;580\n2;520\n2,5;?\n1;460\n0;400\n")
    _, out, err = cli("replay", f"Office={tmp_path}/t.csv", "--config", rig.config_file)
    assert fields(out.splitlines()[-1])["slope"] == "1" and "the first on line 4" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["replay"], "holds no samples"),
        (["replay", "t.csv"], "like room=t.csv"),
        (["replay", "ofice=t.csv"], "did you mean 'office'"),
        (["replay", "office=nowhere.csv"], "cannot read nowhere.csv"),
        (["export", "--from", "last week"], "is not like 2027-01-02"),
        (["run", "--for", "5"], "not a duration"),
        (["stauts"], "did you mean 'status'"),
    ],
)
def test_bad_arguments_get_one_line(rig, cli, arguments, message):
    rig.configure(OFFICE % "window: 1h")
    code, _, err = cli(*arguments, "--config", rig.config_file)
    assert code == 2 and message in err and err.count("\n") == 1


def test_the_demo_shows_a_believable_fit_at_once(cli, tmp_path):
    for _ in range(2):
        out = cli("demo", "--for", "0", "--dir", tmp_path / "demo").out
        assert "│↑1.2°C/h R² 0.97│" in out and "fit=pressure state=ok" in out


def test_the_demo_keeps_out_of_real_data(ask, rig, cli):
    assert cli("demo", "--for", "0", "--dir", rig.log_dir).code == 2


def test_replay_never_calibrates_twice(ask, rig, cli, tmp_path):
    def replay(*options):
        (path := tmp_path / "export.csv").write_text(ask("export", *options).out)
        return cli("replay", f"gauge={path}", f"other={path}", "--config", rig.config_file)

    assert "use `export --raw`" in replay().err
    assert float(fields(replay("--raw").out.splitlines()[-2])["slope"]) == pytest.approx(
        60, rel=1e-3
    )


@pytest.mark.parametrize(("unit", "code"), [("°F", 2), ("deg C", 0), ("Celsius", 0)])
def test_replay_refuses_another_unit(rig, cli, tmp_path, unit, code):
    rig.configure("sensors: {s: {driver: tmp102}}")
    (tmp_path / "t.csv").write_text(f"time,Temperature ({unit})\n0,70\n1,71\n", "utf-8")
    assert cli("replay", f"s={tmp_path}/t.csv", "--config", rig.config_file).code == code
