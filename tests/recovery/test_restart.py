"""Restarts, reboots and clocks that lie."""

import time
from itertools import pairwise
from unittest.mock import Mock

import pytest

from pi_regress.errors import PiRegressError
from pi_regress.storage import files
from pi_regress.storage.lock import FolderLock
from tests.rig import GAUGE

FITS = (
    GAUGE
    + """
fits:
  hour: {y: gauge, window: 1h, per: s}
  count: {y: gauge, window: 500 samples, per: s}
  whole: {y: gauge, window: run, per: s}
"""
)
HOUR = 3600


def half_an_hour(rig, config=FITS):
    rig.gauge(lambda t: t / 8)
    rig.begin(config)
    rig.run_for(1900.3)


def counts(rig):
    """The samples in each fit, after checking that the slopes are right."""
    rig.run_for(20)
    lines = [rig.last(name) for name in ("hour", "count", "whole")]
    assert [float(line["slope"]) for line in lines] == pytest.approx([0.125] * 3, rel=0.02)
    return [int(line["n"]) for line in lines]


ALL_BACK = pytest.approx([1915, 500, 1915], abs=8)
AFRESH = pytest.approx([15] * 3, abs=8)


@pytest.mark.parametrize("ending", ["stop", "kill", "reboot"])
def test_windows_and_runs_come_back(rig, ending):
    half_an_hour(rig)
    {"stop": rig.stop, "kill": rig.kill, "reboot": lambda: rig.reboot(120)}[ending]()
    rig.begin()
    assert counts(rig) == ALL_BACK


def test_a_stop_loses_nothing_and_a_kill_under_a_second(rig):
    rig.gauge(lambda t: t)
    for ending, allowed in ((rig.stop, 0.06), (rig.kill, 1.0)):
        for seconds in (3.1, 3.3, 3.49):
            rig.begin(GAUGE.replace("inputs", "every: 50ms\n    inputs"))
            rig.run_for(seconds)
            ended = rig.clock.now
            ending()
            assert ended - float(rig.rows("gauge")[-1]["uptime"]) <= allowed


@pytest.mark.parametrize("damage", [b"", b"\0" * 300, "flip", None])
def test_a_damaged_checkpoint_only_costs_time(rig, damage):
    half_an_hour(rig)
    rig.stop()
    for path in (rig.log_dir / "checkpoint", rig.log_dir / "samples/_checkpoint"):
        if damage is None:
            path.unlink()
        else:
            flipped = path.read_bytes().replace(b"19", b"91")
            path.write_bytes(flipped if damage == "flip" else damage)
    rig.begin()
    assert counts(rig) == ALL_BACK


def test_a_checkpoint_spares_rereading_a_run(rig):
    half_an_hour(rig, GAUGE + "fits: {whole: {y: gauge, window: run}}")
    rig.run_for(8000)
    rig.stop()
    rig.begin()
    rig.run_for(10)
    assert (
        int(rig.logged(event="restore")[0]["samples"]) < 2500 < 9900 < int(rig.last("whole")["n"])
    )


def test_a_changed_calibration_applies_to_old_samples_too(rig):
    half_an_hour(rig)
    rig.stop()
    rig.begin(FITS.replace("[0, 1000]", "[50, 2000]").replace("1h", "10min"))
    rig.run_for(20)
    for name, n in (("hour", 600), ("whole", 1920)):
        line = rig.last(name)
        assert [float(line[key]) for key in ("slope", "r2", "n")] == pytest.approx(
            [0.25, 1, n], rel=2e-3
        )


def test_another_device_under_the_same_name_is_not_mixed_in(rig):
    half_an_hour(rig)
    rig.stop()
    rig.gauge(lambda t: 1000 + t / 8, 0x49)
    rig.begin(FITS.replace("inputs", "address: 0x49\n    inputs"))
    assert counts(rig) == AFRESH


def test_another_channel_gets_a_file_of_its_own(rig):
    half_an_hour(rig)
    rig.stop()
    rig.begin(FITS.replace("[a0]", "[a1, a0]").replace("y: gauge", "y: gauge.a0"))
    assert counts(rig) == ALL_BACK
    assert sorted(p.name for p in rig.log_dir.glob("samples/gauge/*")) == [
        "2027-01-02.csv.gz",
        "2027-01-02_2.csv",
    ]


def test_a_run_that_is_new_to_the_configuration_starts_now(rig):
    half_an_hour(rig, FITS.replace("whole", "earlier"))
    rig.stop()
    rig.begin(FITS)
    assert counts(rig)[2] <= 20


def test_a_reset_is_remembered(rig):
    half_an_hour(rig)
    for name in rig.daemon.config.fits:
        rig.daemon.actions.reset(name)
    rig.run_for(1)
    rig.kill()
    rig.begin()
    assert counts(rig) == AFRESH


@pytest.mark.parametrize(
    "tail", [b"2027-01-02T12:31:40.500Z,0.2", b"2027-01-02T12:31:40.500Z,0.2" + b"\0" * 9000]
)
def test_a_torn_last_row_is_not_data_and_the_file_stays_valid(rig, tail):
    half_an_hour(rig)
    rig.kill()
    for path in (rig.log_dir / "samples/gauge/2027-01-02.csv", rig.log_dir / "fits.log"):
        path.write_bytes(path.read_bytes() + tail)
    rig.begin()
    assert counts(rig) == ALL_BACK and float(rig.last("hour")["r2"]) > 0.99999
    assert all(
        row["source"] and None not in row and "\0" not in row["time"] for row in rig.rows("gauge")
    )
    assert all(
        line.startswith("time=") for line in (rig.log_dir / "fits.log").read_text().splitlines()
    )


def test_damage_in_the_middle_of_a_file_costs_only_those_rows(rig):
    half_an_hour(rig)
    rig.kill()
    path = rig.log_dir / "samples/gauge/2027-01-02.csv"
    data = bytearray(path.read_bytes())
    data[5000:5200], data[9000:9003] = bytes(200), b"\xff\n,"
    path.write_bytes(data)
    rig.lose_checkpoints()
    rig.begin()
    assert counts(rig) == pytest.approx([1912, 500, 1912], abs=8)


@pytest.mark.parametrize("step", [3 * HOUR, -3 * HOUR, -400 * 24 * HOUR])
@pytest.mark.parametrize("trusted", [True, False])
def test_a_clock_step_changes_no_slope_and_no_cadence(rig, step, trusted):
    half_an_hour(rig)
    rig.clock.offset += step
    rig.clock.trusted = trusted
    assert counts(rig) == ALL_BACK
    assert [float(event["by_s"]) for event in rig.logged(event="clock_step")] == [step]
    assert rig.last("hour").get("clock") == (None if trusted else "unset")
    uptimes = [float(row["uptime"]) for row in rig.rows("gauge")]
    assert all(0.97 < after - before < 1.03 for before, after in pairwise(uptimes))
    rig.kill()
    rig.begin()
    assert counts(rig) == pytest.approx([1935, 500, 1935], abs=8)


def test_a_boot_in_the_past_warms_up_afresh_until_trust_arrives(rig):
    half_an_hour(rig)
    rig.reboot(300)
    rig.clock.offset, rig.clock.trusted = rig.clock.offset - 48 * HOUR, False
    rig.begin()
    assert counts(rig) == AFRESH
    assert "gap is unknown" in rig.logged(event="restore")[0]["note"]
    assert rig.last("hour")["clock"] == rig.rows("gauge")[-1]["clock"] == "unset"
    rig.clock.offset, rig.clock.trusted = rig.clock.offset + 48 * HOUR, True
    assert counts(rig) == pytest.approx([1935, 500, 1935], abs=8)
    assert "clock" not in rig.last("hour")


def test_a_brief_boot_without_a_clock_does_not_cost_the_history(rig):
    half_an_hour(rig)
    for trusted in (False, True):
        rig.reboot(60)
        rig.clock.trusted = trusted
        rig.begin()
        found = counts(rig)
    assert found == pytest.approx([1935, 500, 1935], abs=8)  # with the brief boot's own samples


@pytest.mark.parametrize("trusted", [True, False])
def test_samples_dated_in_the_future_are_never_joined(rig, trusted):
    half_an_hour(rig)
    rig.reboot(10)
    rig.clock.offset, rig.clock.trusted = rig.clock.offset - 600, trusted
    rig.begin()
    assert counts(rig) == AFRESH


def test_without_any_clock_a_restart_in_the_same_boot_still_joins(rig):
    rig.clock.trusted = False
    half_an_hour(rig)
    rig.kill()
    rig.begin()
    assert counts(rig) == ALL_BACK


def test_daylight_saving_changes_nothing(rig, monkeypatch):
    rig.clock.offset += 1_806_195_600 - 900 - rig.clock.wall()  # 15 min before Europe's change
    with monkeypatch.context() as patched:
        patched.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        half_an_hour(rig)
        rig.reboot(10)
        rig.begin()
        found = counts(rig)
    time.tzset()
    assert found == ALL_BACK and rig.last("hour")["time"].startswith("2027-03-28T01:17")


def test_sampling_goes_on_while_the_restore_is_slow(rig):
    half_an_hour(rig)
    rig.kill()
    rig.begin()
    (job,) = rig.simulator.lanes["restore"].jobs
    job.due = rig.clock.now + 60
    rig.run_for(30)
    assert int(rig.last("hour")["n"]) <= 30 and "n" not in rig.last("whole")
    rig.run_for(30)
    assert counts(rig) == pytest.approx([1975, 500, 1975], abs=8)


def test_a_second_daemon_is_refused(rig):
    half_an_hour(rig)
    with pytest.raises(PiRegressError, match="another pi-regress is using"):
        FolderLock(rig.log_dir)


def test_a_clock_step_does_not_rebuild_a_run_whose_samples_are_gone(rig):
    half_an_hour(rig)
    (rig.log_dir / "samples/gauge/2027-01-02.csv").unlink()
    rig.clock.offset += HOUR
    assert counts(rig) == ALL_BACK
    rig.stop()
    rig.reboot(HOUR)
    rig.begin()
    assert counts(rig)[2] == pytest.approx(1935, abs=8)


def test_an_unreadable_file_stops_neither_the_start_nor_a_run(rig, monkeypatch, capsys):
    half_an_hour(rig)
    rig.stop()
    with monkeypatch.context() as patch:
        patch.setattr(files, "open_log", Mock(side_effect=OSError(5, "Input/output error")))
        rig.begin()
        rig.run_for(1)
    assert counts(rig)[2] == pytest.approx(1915, abs=8)
    assert "2027-01-02.csv: passing over it: [Errno 5]" in capsys.readouterr().err


def test_a_window_of_samples_comes_back_across_a_long_outage(rig, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_BYTES", 2000)
    half_an_hour(rig, GAUGE + "fits: {f: {y: gauge, window: 300 samples}}")
    for seconds, faults in ((2000, {0x48: "absent"}), (30, {})):
        rig.bus().faults = faults
        rig.run_for(seconds)
    rig.stop()
    rig.begin()
    rig.run_for(20)
    assert rig.last("f")["n"] == "300"
