import pytest

from tests.soak import FAULTS, disagreements, soak


@pytest.mark.parametrize("seed", range(2))
def test_replay_gives_the_daemons_lines_whatever_the_hardware_does(rig, seed):
    soak(rig, 3 * 3600, calm=300, seed=seed, faults=FAULTS[:-3])
    compared, different = disagreements(rig)
    assert compared > 400 and different == []


@pytest.mark.parametrize("seed", range(2))
def test_and_across_restarts_all_but_the_intervals_block_edges(rig, seed):
    soak(rig, 3 * 3600, calm=300, seed=seed)
    compared, different = disagreements(rig)
    assert compared > 300 and set().union(*different) <= {"ci95", "eta", "eta_s"}
