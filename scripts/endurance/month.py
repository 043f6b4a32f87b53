import gc
from collections import Counter
from pathlib import Path

from tests.rig import Rig
from tests.soak import disagreements, soak

DAY = 86400


def resident_megabytes():
    return round(int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6, 1)


def main(folder):
    rig, memory = Rig(folder), {}

    def note_memory():
        rig.journal.clear()
        gc.collect()  # the daemons that have ended: on a Pi, their memory goes with their process
        memory[int(rig.clock.elapsed // DAY)] = resident_megabytes()

    soak(rig, 30 * DAY, calm=3600, seed=1, pace=20, after_each=note_memory)
    print("MB by day:", *memory.values())
    print("events:", dict(Counter(line["event"] for line in rig.logged() if "event" in line)))
    compared, different = disagreements(rig)
    print(f"{compared} lines and events compared, {len(different)} different", *different[:5])
    assert compared > 100_000 and not different
    assert memory[29] <= memory[2] + 10
