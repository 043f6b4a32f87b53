"""What a released version stored must open, whole, for ever. Never rewrite those folders."""

import shutil

import pytest

from tests.conftest import PROJECT


@pytest.fixture(params=sorted(PROJECT.glob("tests/stored/*")), ids=lambda folder: folder.name)
def stored(rig, request):
    shutil.copytree(request.param, rig.config_file.parent, dirs_exist_ok=True)
    return rig


def test_a_replay_gives_the_stored_fit_log(stored, cli):
    lines = (stored.log_dir / "fits.log").read_text("utf-8").splitlines()
    replayed = cli("replay", "--config", stored.config_file).out.splitlines()
    fitted = [line for line in lines if " slope=" in line]
    assert len(fitted) > 5 and set(fitted) <= set(replayed)


def test_the_daemon_carries_on_from_it(stored):
    stored.clock.reboot(13 * 3600)
    stored.gauge(lambda t: 100)
    stored.begin()
    stored.run_for(21)
    assert (stored.last("whole")["n"], stored.header.is_high(17)) == ("18", True)
