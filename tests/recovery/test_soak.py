import pytest

from tests.soak import disagreements, soak


@pytest.mark.parametrize("seed", range(4))
def test_replay_gives_the_daemons_lines_whatever_happens(rig, seed):
    soak(rig, 4 * 3600, calm=300, seed=seed, pace=1 if seed == 0 else 20)
    compared, different = disagreements(rig)
    assert compared > 400 and different == []
