"""What a released version stored must open, whole, for ever. Never rewrite those folders."""

import csv
import math
import shutil

import pytest

from tests.conftest import PROJECT


def unpack(rig, name):
    shutil.copytree(PROJECT / "tests/stored" / name, rig.config_file.parent, dirs_exist_ok=True)
    return rig


def test_a_replay_gives_the_stored_fit_log(rig, cli):
    stored = unpack(rig, "0.1")
    lines = (stored.log_dir / "fits.log").read_text("utf-8").splitlines()
    replayed = cli("replay", "--config", stored.config_file).out.splitlines()
    fitted = [line for line in lines if " slope=" in line]
    assert len(fitted) > 5 and set(fitted) <= set(replayed)


def test_the_daemon_carries_on_from_it(rig):
    stored = unpack(rig, "0.1")
    stored.clock.reboot(13 * 3600)
    stored.gauge(lambda t: 100)
    stored.begin()
    stored.run_for(21)
    assert (stored.last("whole")["n"], stored.header.is_high(17)) == ("18", True)


def carry_on_after_five_days(rig, change=("", "")):
    """Only the checkpoint has the first four days of these runs."""
    unpack(rig, "0.1-pruned")
    before = {line["fit"]: line for line in rig.logged(event=None)}
    rig.clock.reboot(5 * 86400 + 3600)
    rig.gauge(lambda t: 500 + 2500 * math.exp(-0.3 * t / 86400))
    rig.gauge(lambda t: 20 + 5 * math.sin(t / 9000), 0x49)
    text = rig.config_file.read_text("utf-8").replace("every: 1d", "every: 1min")
    rig.config_file.write_text(text.replace(*change), "utf-8")
    rig.begin()
    rig.run_for(61)
    return before


@pytest.mark.parametrize("trusted", [True, False])
def test_runs_whose_samples_are_deleted_come_back_whole(rig, trusted):
    rig.clock.trusted = trusted
    before = carry_on_after_five_days(rig)
    rig.clock.trusted = True
    rig.run_for(60)
    for name in ("line", "decay", "curve", "both", "gas", "going"):
        line = rig.last(name)
        assert 1 <= int(line["n"]) - int(before[name]["n"]) <= 2 and "partial" not in line
        assert float(line["slope"]) == pytest.approx(float(before[name]["slope"]), rel=0.1)
    assert float(rig.last("decay")["rate"]) == pytest.approx(0.3, rel=1e-4)
    assert rig.last("ended") | {"time": ""} == before["ended"] | {"time": ""}
    assert rig.header.is_high(17) and len(rig.logged(event="alarm")) == 1


def test_a_changed_unit_of_time_keeps_those_runs_and_their_results(rig):
    carry_on_after_five_days(rig, ("per: d", "per: h"))
    assert [rig.last(name)["n"] for name in ("decay", "ended")] == ["122", "24"]
    for name in ("decay", "ended"):
        assert float(rig.last(name)["rate"]) == pytest.approx(0.3 / 24, rel=1e-4)
    assert rig.last("ended")["verdict"] == "PASS"


def test_every_stored_line_and_row_is_exported(rig, cli):
    unpack(rig, "0.1-pruned")
    fits, samples = (
        cli("export", what, "--config", rig.config_file) for what in ("fits", "samples")
    )
    assert (fits.out.count("\n"), fits.err, samples.err) == (1 + 35, "", "")
    assert samples.out.count("\n") == 1 + len(rig.rows("gauge")) == 1 + 37


def test_a_stored_result_is_in_the_table_of_runs(rig, cli):
    unpack(rig, "0.1-pruned")
    out = cli("export", "runs", "--config", rig.config_file).out
    [row] = [row for row in csv.DictReader(out.splitlines()) if row["fit"] == "ended"]
    assert [row[key] for key in ("run", "verdict", "rate")] == ["1", "PASS", "0.3000026"]
