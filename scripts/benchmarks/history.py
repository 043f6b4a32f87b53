"""A year of a BME280 at 1 Hz. All times are CPU time, and the best of a few runs."""

import gzip
import math
import random
import shutil
import subprocess
import time
from contextlib import ExitStack
from itertools import pairwise

from benchmarks.measure import OURS, compare, cost
from pi_regress.config.load import load
from pi_regress.history.query import ChannelHistory
from pi_regress.history.tree import TAIL_BYTES
from pi_regress.history.upkeep import Upkeep
from pi_regress.inputs import Samples
from pi_regress.regression.blocks import block_edges
from pi_regress.regression.interval import line_ci95
from pi_regress.regression.line import LineFit
from pi_regress.regression.sums import Sums
from pi_regress.storage import housekeeping, rows
from pi_regress.times import DAY, HOUR, SECOND, timestamp

START, ROWS = 1_767_225_600_000, 86_400
RNG = random.Random(0)
FRACTIONS = [round(0.5 + 0.3 * math.sin(i / 7e3) + RNG.gauss(0, 0.02), 4) for i in range(ROWS)]
RANGES = {"an hour": HOUR, "4 hours": 4 * HOUR, "a day": DAY, "a week": 7 * DAY}
RANGES |= {"30 days": 30 * DAY, "200 days": 200 * DAY, "a year": 364 * DAY}
PANDAS = """
import sys, numpy, pandas
table = pandas.concat(pandas.read_csv(path, usecols=["time", "pressure"]) for path in sys.argv[1:])
times = pandas.to_datetime(table.time, format="ISO8601")
seconds = (times - times.iloc[0]).dt.total_seconds()
numpy.polyfit(seconds, table.pressure, 1)
table.pressure.groupby((seconds * 500 // seconds.iloc[-1]).values).agg(["min", "mean", "max"])
"""
FIT = "select count(*), regr_slope(y, t), regr_r2(y, t) from '{0}' where t between {1} and {2}"
PLOT = """select (t - {1}) * 500 // ({2} + 1 - {1}) b, avg(t), min(y), avg(y), max(y), count(*)
from '{0}' where t between {1} and {2} group by b order by b"""


def level(day):
    return 1010 + round(9 * math.sin(day / 5) - day / 40)


def write_days(folder, days, member_bytes=housekeeping.MEMBER_BYTES):
    """Each day is one text with another date, boot and whole hPa, which is quick to make."""
    (samples := folder / "samples/room").mkdir(parents=True)
    (folder / "c.yaml").write_text("sensors: {room: {driver: bme280, every: 1s}}\nlog: {dir: .}")
    others = [[round(mean + RNG.gauss(0, 0.02), 4) for _ in range(ROWS)] for mean in (21, 45)]
    columns = {"temperature": others[0], "pressure": FRACTIONS, "humidity": others[1]}
    of_a_day = Samples("room", "bme280-0", range(0, DAY, SECOND), columns)
    lines = rows.format_samples(of_a_day, "BOOT", rows.ClockState(0, True))
    lines = (line.replace(",0.", ",LEVEL.", 1) for line in lines)
    text = (rows.header(columns) + "".join(lines)).encode()
    for day in range(days):
        date = timestamp(START + day * DAY)[:10]
        data = text.replace(b"1970-01-01", date.encode()).replace(b"LEVEL", b"%d" % level(day))
        data = data.replace(b"BOOT", b"%d-%06x" % (day + 1, day))
        if day == days - 1:
            (samples / f"{date}.csv").write_bytes(data)
        else:
            parts = (data[at : at + member_bytes] for at in range(0, len(data), member_bytes))
            (samples / f"{date}.csv.gz").write_bytes(b"".join(gzip.compress(p, 1) for p in parts))


def opened(folder):
    config = load(folder / "c.yaml")
    return ChannelHistory(config, config.sensors["room"].channels["pressure"])


def milliseconds(action, *arguments, repeats=3):
    def once():
        began = time.process_time()
        action(*arguments)
        return 1000 * (time.process_time() - began)

    return min(once() for _ in range(repeats))


def fit_of_the_rows(start, end):
    """From the numbers that the files were made of."""
    first, stop = -((START - start) // SECOND), (end - START) // SECOND + 1
    blocks = []
    for low, high in pairwise(block_edges(first, stop)):
        blocks.append(Sums.empty(1))
        for day in range(low // ROWS, (high - 1) // ROWS + 1):
            a, b, whole = max(low, day * ROWS), min(high, (day + 1) * ROWS), 10_000 * level(day)
            ys = [
                (whole + round(f * 1e4)) / 1e4 for f in FRACTIONS[a - day * ROWS : b - day * ROWS]
            ]
            blocks[-1] += Sums.of([range(START + a * SECOND, START + b * SECOND, SECOND), ys])
    fit = LineFit.of(sums := sum(blocks, Sums.empty(1)))
    ci95 = line_ci95([block.rescaled(sums.shifts) for block in blocks], sums.shifts)
    return sums.n, fit.slope, fit.predict(START + (stop - 1) * SECOND), fit.r2, ci95


def prepare(folder):
    import duckdb

    duckdb.sql("set enable_progress_bar = false")
    for name, days in {"year": 365, "tenth": 36}.items():
        write_days(folder / name, days)
        took = milliseconds(opened(folder / name).overview, 0, math.inf, repeats=1)
        print(f"summarising {days} days of one channel: {took / 1000:.1f} s", flush=True)
    write_days(folder / "single", 11, member_bytes=1 << 30)
    duckdb.sql(
        f"""copy (select epoch_ms(time) t, pressure y from read_csv('{folder}/year/samples/room/*',
        types={{'time': 'timestamp'}})) to '{folder}/year.parquet'"""
    )


def measure(folder):
    import duckdb

    def in_duckdb(*limits):
        return [
            duckdb.sql(q.format(folder / "year.parquet", *limits)).fetchall() for q in (FIT, PLOT)
        ]

    def afresh(name, *limits):
        opened(folder / name).overview(*limits)

    year, tenth, single = (opened(folder / name) for name in ("year", "tenth", "single"))
    for name, length in RANGES.items():
        limits = (end := START + 365 * DAY - 12_345_678) - length, end
        seen, theirs = year.overview(*limits), milliseconds(in_duckdb, *limits)
        assert seen[:5] == fit_of_the_rows(*limits)
        assert seen.n == in_duckdb(*limits)[0][0][0]
        compare(
            f"{name}, {len(seen.buckets)} points",
            milliseconds(year.overview, *limits),
            theirs,
            "ms",
            "DuckDB",
        )
        compare(
            "  with nothing loaded yet",
            milliseconds(afresh, "year", *limits),
            theirs,
            "ms",
            "DuckDB",
        )
    for name, history, days in (("a year", year, 365), ("files of one gzip member", single, 11)):
        lengths = (round(days * DAY / 2 ** RNG.uniform(0, 13)) for _ in range(60))
        ranges = ((at := START + RNG.randrange(days * DAY - n), at + n) for n in lengths)
        slowest = max(milliseconds(history.overview, *each, repeats=2) for each in ranges)
        print(f"slowest of 60 random ranges in {name}: {slowest:.0f} ms", flush=True)
    for name, limits in (
        ("all", (-math.inf, math.inf)),
        ("a day", (START + HOUR, START + 25 * HOUR)),
    ):
        both = (milliseconds(history.overview, *limits, repeats=7) for history in (year, tenth))
        compare(f"{name} of 365 days", *both, "ms", "of 36 days")
        both = (milliseconds(afresh, each, *limits, repeats=7) for each in ("year", "tenth"))
        compare("  with nothing loaded yet", *both, "ms", "of 36 days")

    whole = *OURS, "history", "room.pressure", "--config"
    both = (cost(*whole, folder / each / "c.yaml", repeats=5).cpu for each in ("year", "tenth"))
    compare("the command, all of 365 days", *both, "s", "of 36 days")

    text = (newest := next(folder.glob("tenth/samples/room/*.csv"))).read_bytes()
    newest.write_bytes(text[: text.rindex(b"\n", 0, 1000 - TAIL_BYTES) + 1])
    afresh("tenth", 0, math.inf)
    newest.write_bytes(text)
    took = milliseconds(afresh, "tenth", 0, math.inf)
    print(f"all of 36 days, with the most rows that wait for a summary: {took:.0f} ms")

    command = *OURS, "history", "room.pressure", "--to", "2026-01-10", "--config"
    theirs = cost("-c", PANDAS, *sorted(folder.glob("year/samples/room/*"))[:10]).cpu
    compare(
        "the command, ten days", cost(*command, folder / "year/c.yaml").cpu, theirs, "s", "pandas"
    )
    shutil.rmtree(folder / "single/summaries")
    first = cost(*command, folder / "single/c.yaml", repeats=1).cpu
    compare("  with no summaries yet", first, theirs, "s", "pandas")

    def keep_up():
        (upkeep := Upkeep(load(folder / "single/c.yaml"))).review()
        while upkeep.step(0):
            pass

    shutil.rmtree(folder / "single/summaries")
    print(
        f"the daemon, three channels: {milliseconds(keep_up, repeats=1) * 1000 / 11 / ROWS:.1f} µs a row"
    )


def wear(folder):
    """What summaries add to a day's writes, if each is synced by itself. It needs root."""
    from endurance.wear import card

    with ExitStack() as stack:
        written = card(stack, place := folder / "card", "noatime")
        write_days(folder / "day", 1)
        text = next(folder.glob("day/samples/room/*")).read_bytes()
        shutil.copy(folder / "day/c.yaml", place)
        (place / "samples").symlink_to(folder / "day/samples")  # so that rows are not counted
        path, upkeep = next(folder.glob("day/samples/room/*")), Upkeep(load(place / "c.yaml"))

        def summarise():
            upkeep.review()
            while upkeep.step(0):
                pass
            subprocess.run(["sync", "-f", place], check=True)

        path.write_bytes(b"")
        summarise()
        before = written()
        for at in range(0, len(text), TAIL_BYTES):
            with path.open("ab") as file:
                file.write(text[at : at + TAIL_BYTES])
            summarise()
        path.with_suffix(".csv.gz").write_bytes(gzip.compress(text, 1))
        path.unlink()
        summarise()
        size = sum(each.stat().st_size for each in place.glob("summaries/*"))
        print(
            f"a day's summaries: {size / 1e3:.0f} kB; {(written() - before) / 1e6:.1f} MB written"
        )


def against_duckdb_and_pandas(folder):
    prepare(folder)
    measure(folder)
