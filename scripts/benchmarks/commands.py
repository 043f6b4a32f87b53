import time

import numpy as np

from benchmarks.daemon import ON_FAKE_BUS
from benchmarks.measure import (
    OURS,
    SCALE,
    Cost,
    compare,
    cost,
    cpu_seconds,
    peak_megabytes,
    report,
    start,
)
from benchmarks.record import write_history
from pi_regress.config.load import load

MILLION = int(1_000_000 * SCALE)
CSV_MODULE = """
import csv, gzip, pathlib, sys
for path in pathlib.Path(sys.argv[1]).glob("samples/*/*"):
    rows = csv.reader((gzip.open if path.suffix == ".gz" else open)(path, "rt"))
    next(rows)
    for row in rows:
        float(row[1]), float(row[2]), float(row[3]), float(row[4])
"""
PANDAS = """
import sys, pandas, statsmodels.api as sm
table = pandas.read_csv(sys.argv[1], parse_dates=["time"] if sys.argv[2] == "time" else None)
x = table[sys.argv[2]]
x = (x - x.iloc[-1]).dt.total_seconds() / 3600 if sys.argv[2] == "time" else x
print(sm.OLS(table["y"], sm.add_constant(x)).fit().summary())
"""
LOADTXT = "import sys, numpy as np; np.polyfit(*np.loadtxt(sys.argv[1], delimiter=',', skiprows=1, usecols=(1, 2)).T, 1)"


def configured(folder, text, rows):
    folder.mkdir(exist_ok=True)
    (path := folder / "c.yaml").write_text(text)
    write_history(load(path), rows)
    return path


def until_restored(path):
    """Return the running daemon, and what it has cost so far."""
    began, process, log = (
        time.perf_counter(),
        start(*ON_FAKE_BUS, "run", "--config", path),
        path.with_name("fits.log"),
    )
    log.unlink(missing_ok=True)
    while not (log.exists() and "event=restore" in log.read_text()):
        assert process.poll() is None
        time.sleep(0.02)
    return process, Cost(time.perf_counter() - began, cpu_seconds(process), peak_megabytes(process))


def a_million_stored_rows(folder):
    text = "sensors: {room: {driver: bme280}}\nfits: {p: {y: room.pressure, window: 400d}}\nlog: {dir: ., every: 10s}"
    path = configured(folder, text.replace("400d", "100d"), MILLION)
    baseline = cost("-c", CSV_MODULE, folder).cpu
    compare("export", cost(*OURS, "export", "--config", path).cpu, baseline, "s", "the csv module")
    for every in ("10s", "1min"):
        (other := folder / f"{every}.yaml").write_text(
            text.replace("400d", "3h").replace("10s", every)
        )
        replay = cost(*OURS, "replay", "--config", other)
        compare(f"replay, a line every {every}", replay.cpu, baseline, "s", "the csv module")
    for condition in ("value_above: 1012", "slope_below: -0.2"):
        alarms = f"\nalarms: {{a: {{fit: p, {condition}}}}}"
        other.write_text(text.replace("400d", "3h") + alarms)
        replay = cost(*OURS, "replay", "--config", other, repeats=1)
        compare(f"replay with {condition}", replay.cpu, baseline, "s", "the csv module")
    process, restore = until_restored(path)
    process.kill()
    compare("restore", restore.cpu, baseline, "s", "the csv module")
    print(
        "   "
        + next(
            line for line in (folder / "fits.log").read_text().splitlines() if "restore" in line
        )[30:]
    )


def write_table(path, count):
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write("time,x,y\n")
        for first in range(0, count, 100_000):
            ticks = np.arange(first, min(count, first + 100_000))
            xs = rng.normal(20, 3, len(ticks))
            ys = 1000 + xs / 2 + ticks * 1e-6 + rng.normal(0, 1, len(ticks))
            stamps = (np.datetime64("2026-01-01T00:00:00") + ticks).astype(str)
            file.writelines(
                f"{t},{x:.4f},{y:.4f}\n" for t, x, y in zip(stamps, xs, ys, strict=True)
            )
    return path


def fit_against_pandas(folder):
    table = write_table(folder / "table.csv", MILLION)
    for x in ("x", "time"):
        ours, theirs = cost(*OURS, "fit", table, "--x", x, "--y", "y"), cost("-c", PANDAS, table, x)
        compare(
            f"a million rows against {x}", ours.seconds, theirs.seconds, "s", "pandas, statsmodels"
        )
        compare("   memory", ours.megabytes, theirs.megabytes, "MB", "pandas, statsmodels")
        if x == "x":
            compare(
                "   time", ours.seconds, cost("-c", LOADTXT, table).seconds, "s", "loadtxt, polyfit"
            )
    for options in (
        "--x time,x --cv 5",
        "--x x --degree 3",
        "--x x --degree auto",
        "--x x --solver gd",
        "--x x --solver sgd",
        f"--x time --plot {folder}/p.png",
    ):
        report(
            options.split("/")[0],
            cost(*OURS, "fit", table, "--y", "y", *options.split(), repeats=1),
        )
    for rows, name in ((100, "a hundred rows"), (10 * MILLION, "ten million rows")):
        report(
            name, cost(*OURS, "fit", write_table(table, rows), "--x", "time", "--y", "y", repeats=1)
        )


def at_scale(folder):
    """20 sensors, 50 fits and 10 alarms, with a year of samples a minute apart."""
    sensors = ", ".join(f"s{i}: {{driver: bme280, bus: {i}, every: 1min}}" for i in range(20))
    kinds = [
        "window: 14d",
        "window: 3h, target: 900",
        "window: 1d, degree: 3",
        "window: 7d, x: [time, s0.humidity]",
        "window: 1d, model: exponential, baseline: 900",
    ]
    fits = ", ".join(f"f{i}: {{y: s{i % 20}.pressure, {kinds[i % 5]}}}" for i in range(50))
    alarms = ", ".join(f"a{i}: {{fit: f{i}, slope_below: -5}}" for i in range(10))
    text = f"sensors: {{{sensors}}}\nfits: {{{fits}}}\nlog: {{dir: ., every: 10s}}\n"
    path = configured(folder, text, int(525_600 * SCALE))
    report("--help", cost(*OURS, "--help"))
    report("demo, to its first screen", cost(*OURS, "demo", "--for", "0"))
    report("check", cost(*OURS, "check", "--config", path))
    report("export --from 7d", cost(*OURS, "export", "--from", "7d", "--config", path, repeats=1))
    process, restore = until_restored(path)
    report("restore", restore)
    process.terminate()
    process.wait()
    path.write_text(
        text.replace("every: 1min", "every: 1s").replace("14d", "3d") + f"alarms: {{{alarms}}}"
    )
    process, _ = until_restored(path)
    for command in (["status"], ["watch", "--for", "0"], ["reset", "f1"]):
        report(command[0], cost(*OURS, *command, "--config", path))
    before = cpu_seconds(process)
    time.sleep(30)
    print(
        f"the daemon at 1 Hz: {(cpu_seconds(process) - before) / 30:.1%} of a core, {peak_megabytes(process):.0f} MB"
    )
    process.kill()
