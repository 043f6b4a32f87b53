"""One daemon throughout, since a restart would hide a leak."""

from endurance.month import DAY, resident_megabytes
from tests.rig import Rig
from tests.soak import FAULTS, soak


def main(folder):
    rig, memory = Rig(folder), {}

    def note_memory():
        rig.journal.clear()
        memory[int(rig.clock.elapsed // DAY)] = resident_megabytes()

    soak(rig, 7 * DAY, calm=3600, seed=2, pace=20, faults=FAULTS[:-3], after_each=note_memory)
    print("MB by day:", *memory.values())
    assert memory[6] - memory[2] <= 1, "memory goes on growing"
