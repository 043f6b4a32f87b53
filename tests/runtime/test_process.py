"""The real `run` command as a process: threads, signals, the real clock and smbus2."""

import json
import os
import signal
import socket
import threading

import pytest

from pi_regress.hardware.board import Board
from pi_regress.hardware.clock import Clock
from pi_regress.runtime import recorder
from pi_regress.runtime.daemon import Daemon
from pi_regress.runtime.scheduler import Scheduler
from pi_regress.storage import files
from tests.rig import wait_until

CONFIG = """
sensors: {room: {driver: bme280, every: 50ms}}
fits: {temp: {y: room.temperature, window: 1min, per: min}}
"""


def test_run_samples_logs_displays_and_tells_systemd(rig, spawn, cli):
    rig.configure(CONFIG, log="every: 200ms")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address := f"\0pi-regress-test-{os.getpid()}")
        systemd.settimeout(60)
        daemon = spawn(
            "run",
            "--config",
            rig.config_file,
            NOTIFY_SOCKET=f"@{address[1:]}",
            WATCHDOG_USEC="30000000",
        )
        assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
    wait_until(lambda: len(rig.rows("room")) > 40)
    status = json.loads(cli("status", "--json", "--config", rig.config_file).out)
    assert status["display"][0].startswith("Temp 2") and "/min" in status["display"][1]

    second = spawn("run", "--config", rig.config_file)
    assert "another pi-regress" in second.communicate()[1] and second.returncode == 1

    daemon.send_signal(signal.SIGTERM)
    assert daemon.communicate()[0] == "LCD: pi-regress|stopped\n" and daemon.returncode == 0
    assert float(rig.last("temp")["slope"]) == pytest.approx(30, rel=0.1)
    assert rig.logged()[-1]["event"] == "stop"


def test_after_a_kill_the_files_parse_and_the_window_returns(rig, spawn):
    rig.configure("fits: {temp: {y: bme280.temperature}}", log="every: 200ms")
    daemon = spawn("run", "--config", rig.config_file)
    wait_until(lambda: len(rig.rows("bme280")) >= 2)
    daemon.kill()
    daemon.wait()
    before = len(rig.rows("bme280"))
    spawn("run", "--config", rig.config_file)
    wait_until(lambda: rig.logged(event="restore") and int(rig.last("temp").get("n", 0)) > before)
    assert all(row["source"] for row in rig.rows("bme280"))


def test_a_bad_configuration_is_shown_on_the_lcd(rig, spawn):
    rig.config_file.write_text(CONFIG.replace("window", "windw"))
    daemon = spawn("run", "--config", rig.config_file)
    out, err = daemon.communicate()
    assert (daemon.returncode, out) == (2, "LCD: config line 3|unknown key\n")
    assert "did you mean 'window'" in err and "Traceback" not in err


@pytest.mark.parametrize(("status", "shown"), [("KILL", "not running|see journalctl"), ("2", "|")])
def test_a_crash_is_shown_on_the_lcd(rig, spawn, status, shown):
    rig.configure(CONFIG)
    assert (
        spawn("after-stop", "--config", rig.config_file, EXIT_STATUS=status).communicate()[0]
        == f"LCD: {shown}\n"
    )


def test_a_stalled_disk_holds_up_nothing_else(rig, monkeypatch):
    rig.write_sysfs("class/thermal/thermal_zone0/temp", "40000")
    config = rig.configure("sensors: {cpu: {driver: cpu, every: 100ms}}\ndisplay: none")
    is_free, append, journal = threading.Event(), files.append, []
    monkeypatch.setattr(files, "append", lambda *arguments: is_free.wait() and append(*arguments))
    monkeypatch.setattr(recorder, "STALL_SECONDS", 0.2)
    board = Board(sysfs=rig.sysfs)
    scheduler = Scheduler(board.clock)
    daemon = Daemon(config, board, scheduler, journal.append)
    thread = threading.Thread(target=scheduler.finish, args=[daemon.job])
    thread.start()
    try:
        wait_until(lambda: any("cause=stalled" in line for line in journal))
        fitted = daemon.requests.ask({"ask": "status"})["fits"]["cpu_temperature"]["n"]
        is_free.set()
        wait_until(lambda: rig.logged(event="disk_up", dropped_samples="0"))
    finally:
        is_free.set()
        daemon.stop()
        thread.join()
    assert 2 <= fitted <= len(rig.rows("cpu"))


@pytest.mark.parametrize(
    ("offset", "trusted"), [(0, True), (-3600, False), (-1_790_000_000, False)]
)
def test_an_rtc_is_trusted_only_if_the_clock_came_from_it(tmp_path, monkeypatch, offset, trusted):
    clock = Clock(rtcs=tmp_path)
    monkeypatch.setattr(clock, "_is_synchronised", lambda: False)
    monkeypatch.setattr(clock, "wall", lambda: 1_800_000_000.0)
    (tmp_path / "rtc0").mkdir()
    (tmp_path / "rtc0/since_epoch").write_text(f"{1_800_000_000 + offset}\n")
    assert clock.is_trusted() == trusted
