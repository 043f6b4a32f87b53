import errno
import os
from itertools import pairwise

import pytest

from pi_regress.runtime import recorder
from pi_regress.storage import files, writer
from tests.rig import GAUGE

TREND = GAUGE + "fits: {f: {y: gauge, window: 1min, per: s}}"
SLOW = TREND.replace("inputs", "every: 10min\n    inputs").replace("1min", "30d")
DAY = 86400


def break_disk(patch, number):
    """Like a real full disk, it takes part of a write before it refuses."""
    write, turns = os.write, iter(range(10**9))

    def failing(descriptor, data):
        if next(turns) % 2:
            raise OSError(number, os.strerror(number))
        return write(descriptor, data[:7])

    patch.setattr(files.os, "write", failing)


def longest_gap(rig):
    return max(b - a for a, b in pairwise(float(row["uptime"]) for row in rig.rows("gauge")))


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EROFS])
def test_a_failing_disk_stops_nothing_and_loses_nothing(rig, monkeypatch, number):
    rig.gauge(lambda t: t)
    rig.begin(TREND)
    rig.run_for(30)
    with monkeypatch.context() as patch:
        break_disk(patch, number)
        screens = rig.screens(120)
    assert any(screen.startswith("DISK: not saving") for screen in screens)
    assert any(screen.startswith("F 14") for screen in screens)
    assert os.strerror(number) in rig.journal[-1]
    assert not any("DISK" in screen for screen in rig.screens(30)[4:])
    assert longest_gap(rig) < 1.03 and len(rig.logged(fit="f")) == 18
    assert [(e["dropped_samples"], e["dropped_lines"]) for e in rig.logged(event="disk_up")] == [
        ("0", "0")
    ]


def test_what_the_queue_had_to_drop_is_counted(rig, monkeypatch):
    monkeypatch.setattr(recorder, "QUEUE_BYTES", 5000)
    rig.gauge(lambda t: t)
    rig.begin(TREND)
    with monkeypatch.context() as patch:
        break_disk(patch, errno.ENOSPC)
        rig.run_for(200)
    rig.run_for(10.1)
    rig.stop()
    dropped = sum(int(event["dropped_samples"]) for event in rig.logged(event="disk_up"))
    assert dropped > 100 and dropped + len(rig.rows("gauge")) == 211


def test_samples_reach_the_card_within_30_s_but_not_much_more_often(rig, monkeypatch):
    synced = []
    monkeypatch.setattr(files, "sync", lambda path: synced.append((path.name, rig.clock.now)))
    rig.gauge(lambda t: t)
    rig.begin(TREND)
    rig.run_for(3600)
    times = [time for name, time in synced if name == "2027-01-02.csv"]
    assert max(b - a for a, b in pairwise([20, *times])) < 28 and len(synced) < 150


def test_finished_files_are_compressed_kept_and_read(rig, monkeypatch, cli):
    monkeypatch.setattr(writer, "ROTATE_AT_BYTES", 5000)
    rig.gauge(lambda t: t / 1000)
    rig.begin(SLOW, log="every: 1h", pace=1000)
    rig.run_for(3 * DAY)
    rig.stop()
    assert [path.suffix for path in sorted(rig.log_dir.glob("samples/gauge/*"))] == [".gz"] * 3 + [
        ".csv"
    ]
    assert [path.name for path in sorted(rig.log_dir.glob("fits*"))][:2] == [
        "fits-000001.log.gz",
        "fits-000002.log.gz",
    ]
    assert len(rig.logged(fit="f")) == 72
    for what, rows in (("samples", 432), ("fits", 72)):
        assert cli("export", what, "--config", rig.config_file).out.count("\n") == 1 + rows
    assert " n=432 " in cli("replay", "--config", rig.config_file).out.splitlines()[-1]


def test_keep_deletes_only_what_is_surely_old(rig):
    rig.gauge(lambda t: t / 1000)
    rig.clock.offset, rig.clock.trusted = rig.clock.offset - 900 * DAY, False
    rig.begin(SLOW, log="every: 1h, keep: 3d", pace=1000)
    rig.run_for(DAY / 4)
    rig.clock.offset, rig.clock.trusted = rig.clock.offset + 900 * DAY, True
    rig.run_for(2 * DAY)
    assert float(rig.rows("gauge")[0]["uptime"]) < 21
    rig.run_for(6 * DAY)
    assert 3 * DAY <= rig.clock.now - float(rig.rows("gauge")[0]["uptime"]) <= 5 * DAY


def test_setting_an_untrusted_clock_forward_deletes_nothing_fresh(rig):
    rig.gauge(lambda t: t / 1000)
    rig.clock.trusted = False
    rig.begin(SLOW, log="every: 1h, keep: 3d", pace=1000)
    rig.run_for(2 * DAY)
    rig.clock.offset += 200 * DAY
    rig.run_for(DAY)
    assert float(rig.rows("gauge")[0]["uptime"]) < 21
    rig.run_for(5 * DAY)
    assert 3 * DAY <= rig.clock.now - float(rig.rows("gauge")[0]["uptime"]) <= 5 * DAY


def test_a_copy_in_a_sensors_folder_is_left_alone(rig, monkeypatch):
    monkeypatch.setattr(writer, "ROTATE_AT_BYTES", 1000)
    rig.gauge(lambda t: t)
    rig.begin(TREND)
    rig.run_for(30)
    folder = rig.log_dir / "samples/gauge"
    (folder / "backup.csv").write_bytes((folder / "2027-01-02.csv").read_bytes())
    rig.run_for(170)
    assert sorted(path.name for path in folder.iterdir()) == ["2027-01-02.csv", "backup.csv"]
    assert len(rig.rows("gauge")) == 200


def test_one_stuck_file_costs_the_others_nothing(rig, monkeypatch):
    monkeypatch.setattr(recorder, "QUEUE_BYTES", 5000)
    (rig.log_dir / "fits.log").mkdir(parents=True)
    rig.gauge(lambda t: t)
    rig.begin(TREND)
    rig.run_for(600)
    assert rig.daemon.recorder.dropped and len(rig.rows("gauge")) >= 597
