"""Each of `fit`'s curves on a million rows, against pandas with scipy."""

import numpy as np

from benchmarks.commands import MILLION
from benchmarks.measure import OURS, compare, cost

PEER = """
import sys, numpy as np, pandas
from scipy.optimize import curve_fit
table = pandas.read_csv(sys.argv[1], usecols=["x", "y"])
print(curve_fit(lambda x, {}: {}, table["x"].to_numpy(), table["y"].to_numpy(), {}))
"""
THERMISTOR = "1 / (a + b * np.log(x) + c * np.log(x) ** 3) - 273.15"
# Our options, then the curve, its true parameters, and a first guess for scipy.
CURVES = [
    ("--model exponential", "a + b * np.exp(-x / c)", (20, 60, 3000), (10, 50, 2000)),
    ("--model exponential --baseline 20", "20 + a * np.exp(-x / b)", (60, 3000), (50, 2000)),
    ("--model power", "a * x**b", (3, 0.5), (1, 1)),
    ("--model thermistor", THERMISTOR, (1.13e-3, 2.34e-4, 8.8e-8), (1e-3, 2e-4, 1e-7)),
    ("--through-origin", "a * x", (0.025,), (1,)),
]


def write_curve(path, curve, parameters, count):
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write("x,y\n")
        for first in range(0, count, 100_000):
            x = 700 + np.arange(first, min(count, first + 100_000)) * 9000 / count
            y = eval(curve, {"np": np, "x": x} | dict(zip("abc", parameters, strict=False)))
            np.savetxt(file, np.column_stack([x, y + rng.normal(0, 0.05, len(x))]), "%.4f", ",")
    return path


def against_scipy(folder):
    for options, curve, parameters, guess in CURVES:
        table = write_curve(folder / "table.csv", curve, parameters, MILLION)
        ours = cost(*OURS, "fit", table, "--x", "x", "--y", "y", *options.split())
        theirs = cost("-c", PEER.format(", ".join("abc"[: len(guess)]), curve, guess), table)
        compare(options, ours.cpu, theirs.cpu, "s", "pandas, scipy")
        compare("   memory", ours.megabytes, theirs.megabytes, "MB", "pandas, scipy")
