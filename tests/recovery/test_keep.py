"""Runs outlast the samples that `log.keep` deletes, and a full card."""

import errno
import os
import subprocess

import pytest

from pi_regress.recovery import restore
from pi_regress.storage import files
from tests.rig import GAUGE

DAY = 86400
SLOW = GAUGE.replace("inputs", "every: 10min\n    inputs")
RUN = SLOW + "fits: {f: {y: gauge, window: run, per: h}}"
KEEP = "every: 1h, keep: 1d"


def five_days(rig):
    rig.gauge(lambda t: t / 400)
    rig.begin(RUN, KEEP, pace=100)
    rig.run_for(5 * DAY)
    assert len(rig.rows("gauge")) < 2.1 * 144


def last_line(rig):
    rig.run_for(3700)
    return rig.last("f")


@pytest.mark.parametrize(
    "change",
    [
        ("per: h", "per: min"),
        ("per: h", "label: X, min_span: 1d, target: 5"),
        ("10min", "9min"),
        ("unit: L", "unit: l"),
    ],
)
def test_settings_that_do_not_shape_the_sums_keep_a_run(rig, change):
    five_days(rig)
    rig.stop()
    rig.begin(RUN.replace(*change), KEEP, pace=100)
    assert int(last_line(rig)["n"]) > 720 and "partial" not in rig.last("f")


def test_the_checkpoint_may_be_deleted(rig):
    five_days(rig)
    rig.kill()
    (rig.log_dir / "checkpoint").unlink()
    rig.begin(pace=100)
    assert int(last_line(rig)["n"]) > 720 and "partial" not in rig.last("f")


@pytest.mark.parametrize("cause", ["both checkpoints lost", "another calibration"])
def test_a_run_whose_beginning_is_really_gone_says_so_until_its_reset(rig, cli, cause):
    five_days(rig)
    rig.stop()
    if cause == "both checkpoints lost":
        rig.lose_checkpoints()
    for _ in range(2):
        rig.begin(
            RUN.replace("[0,", "[1," if cause == "another calibration" else "[0,"), KEEP, pace=100
        )
        assert last_line(rig)["partial"] == "yes" and int(rig.last("f")["n"]) < 320
        rig.stop()
    assert cli("replay", "--config", rig.config_file).out.endswith("partial=yes\n")
    rig.begin(pace=100)
    rig.daemon.actions.reset()
    assert "partial" not in last_line(rig)


@pytest.mark.parametrize("had_a_clock", [True, False])
@pytest.mark.parametrize("restarts", [False, True])
def test_a_clock_that_comes_days_late_leaves_the_run_whole(rig, had_a_clock, restarts):
    rig.clock.trusted = had_a_clock
    five_days(rig)
    rig.reboot(600)
    rig.clock.trusted = False
    for _ in range(1 + restarts):
        rig.begin(pace=100)
        rig.run_for(4 * DAY / (1 + restarts))
        if restarts:
            rig.kill()
    if restarts:
        rig.begin(pace=100)
        rig.run_for(100)
    rig.clock.trusted = True
    line = last_line(rig)
    assert int(line["n"]) == pytest.approx(144 * (9 if had_a_clock else 4) + 4, abs=5)
    assert float(line["slope"]) == pytest.approx(9, rel=1e-3) and "partial" not in line
    rig.run_for(DAY)
    assert len(rig.rows("gauge")) < 2.1 * 144


@pytest.mark.parametrize("is_retried", [True, False])
def test_a_checkpoint_that_fails_announces_nothing_twice(rig, monkeypatch, is_retried):
    rig.gauge(lambda t: t)
    rig.begin(GAUGE + "fits: {f: {y: gauge, length: 30s}}\nalarms: {a: {fit: f, value_above: 20}}")
    rig.run_for(10)
    first = (rig.log_dir / "checkpoint").read_bytes()

    def refuse(*_):
        raise OSError(errno.EIO, "Input/output error")

    with monkeypatch.context() as patch:
        patch.setattr(files, "replace", refuse)
        rig.run_for(40)
    rig.run_for(5 * is_retried)
    assert ((rig.log_dir / "checkpoint").read_bytes() != first) == is_retried
    rig.kill()
    rig.begin()
    rig.run_for(30)
    assert [len(rig.logged(event=name)) for name in ("alarm", "result")] == [1, 1]


def test_an_alarm_without_a_checkpoint_costs_no_more_history_than_its_window(rig, monkeypatch):
    monkeypatch.setattr(restore, "MARGIN_INTERVALS", 10)
    rig.gauge(lambda t: t / 400)
    rig.begin(
        SLOW + "fits: {f: {y: gauge, window: 3h}}\nalarms: {a: {fit: f, slope_above: 1, pin: 17}}",
        "every: 1h",
        pace=1000,
    )
    rig.run_for(20 * DAY)
    rig.stop()
    rig.lose_checkpoints()
    rig.begin(pace=1000)
    rig.run_for(1000)
    assert int(rig.logged(event="restore")[0]["samples"]) <= 2 * 144
    assert rig.header.is_high(17) and len(rig.logged(event="alarm")) == 1


def test_a_restart_long_after_a_reboot_does_not_claim_a_loss(rig):
    five_days(rig)
    for ending in (lambda: rig.reboot(60), rig.stop):
        ending()
        rig.begin(pace=100)
        rig.run_for(4000)
    assert ["note" in event for event in rig.logged(event="restore")] == [False, False]


@pytest.fixture
def small_card(rig):
    """Return a function that fills what is left of a real file system."""
    rig.log_dir.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "none", rig.log_dir]).returncode:
        pytest.skip("only root can mount a file system")

    def fill():
        for path in rig.log_dir.rglob("*"):  # so that no file has room set aside
            if path.is_file():
                os.truncate(path, path.stat().st_size)
        with open(rig.log_dir / "filler", "wb", buffering=0) as file, pytest.raises(OSError):
            while True:
                file.write(bytes(4096))

    yield fill
    subprocess.run(["umount", "--lazy", rig.log_dir], check=True)


def test_keep_makes_room_on_a_full_card(rig, small_card):
    rig.gauge(lambda t: t / 400)
    rig.begin(RUN.replace("10min", "1min"), "every: 6h, keep: 3d", pace=1000)
    rig.run_for(3 * DAY)
    small_card()
    oldest = rig.log_dir / "samples/gauge/2027-01-02.csv.gz"
    rig.run_for(0.4 * DAY)
    assert rig.daemon.status()["disk"]["fault"] and oldest.exists()
    rig.run_for(0.2 * DAY)
    assert not oldest.exists()
    rig.run_for(3.5 * DAY)
    assert (
        rig.daemon.status()["disk"]["dropped"] == 0 and rig.rows("gauge")[-1]["time"] > "2027-01-06"
    )


def test_a_reboot_on_a_full_card_restores_the_windows(rig, small_card):
    rig.gauge(lambda t: t / 8)
    rig.begin(GAUGE + "fits: {f: {y: gauge, window: 1h}}")
    rig.run_for(1000)
    rig.reboot(60)
    small_card()
    rig.clock.trusted = False
    rig.begin()
    rig.run_for(300)
    rig.clock.trusted = True
    rig.run_for(10)
    status = rig.daemon.status()
    assert status["disk"]["fault"] and status["fits"]["f"]["n"] == pytest.approx(1310, abs=2)


def test_samples_wait_in_memory_and_a_kill_loses_none_of_them(rig, monkeypatch, tmp_path):
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(tmp_path))
    appended, append = [], files.append
    monkeypatch.setattr(
        files, "append", lambda path, *rest: (appended.append(path.name), append(path, *rest))
    )
    rig.gauge(lambda t: t)
    rig.begin(GAUGE + "fits: {f: {y: gauge}}", "every: 1min")
    rig.run_for(620.3)
    assert appended.count("2027-01-02.csv") < 40 and len(rig.rows("gauge")) < 621
    rig.kill()
    rig.begin()
    assert len(rig.rows("gauge")) >= 620
    rig.run_for(30)
    rig.stop()
    uptimes = [float(row["uptime"]) for row in rig.rows("gauge")]
    assert uptimes == sorted(set(uptimes)) and rig.last("f")["n"] == "640"
