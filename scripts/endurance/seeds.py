"""The soak of the quick tests, with fifty seeds."""

from tests.rig import Rig
from tests.soak import disagreements, soak


def main(folder, first=0, last=49):
    total = 0
    for seed in range(int(first), int(last) + 1):
        (place := folder / str(seed)).mkdir()
        soak(rig := Rig(place), 4 * 3600, calm=300, seed=seed, pace=20)
        compared, different = disagreements(rig)
        assert compared > 400 and not different, (seed, different[:3])
        total += compared
    print(f"{total} lines and events compared, none different")
