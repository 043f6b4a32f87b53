import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

PROJECT = Path(__file__).parent.parent.parent
ENVIRONMENT = os.environ | {"PYTHONPATH": f"{PROJECT}:{PROJECT}/scripts"}
OURS = ("-m", "pi_regress")
SCALE = float(os.environ.get("BENCH_SCALE", 1))
"""Below 1 for a slow machine, such as an emulated one."""


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float


def start(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.Popen(
        command, env=ENVIRONMENT | environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def peak_megabytes(process):
    """From /proc, because a child's `ru_maxrss` starts at its parent's."""
    for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
        if line.startswith("VmHWM"):
            return int(line.split()[1]) / 1000
    return 0


def cpu_seconds(process):
    tasks = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


def cost(*arguments, repeats=3):
    """Of a whole Python process: the best of a few runs."""
    costs = []
    for _ in range(repeats):
        began, process, peak = time.perf_counter(), start(*arguments), 0
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            peak = max(peak, peak_megabytes(process))
            time.sleep(0.003)
        process.returncode = os.waitstatus_to_exitcode(ended[1])
        assert process.returncode == 0, arguments
        costs.append(Cost(time.perf_counter() - began, ended[2].ru_utime + ended[2].ru_stime, peak))
    return min(costs)


def compare(what, ours, theirs, unit, peer):
    print(
        f"{what:44}{ours:9.2f} {unit:3} {peer:>22}{theirs:9.2f}   ratio {ours / theirs:.3f}",
        flush=True,
    )


def report(what, cost):
    print(f"{what:44}{cost.seconds:9.2f} s  {cost.megabytes:6.0f} MB", flush=True)
