import gzip
import json
import os
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from math import inf, nan, sin

import pytest

from pi_regress.config.load import load
from pi_regress.engine.readings import Readings
from pi_regress.history import store, tree, upkeep
from pi_regress.history.query import ChannelHistory
from pi_regress.inputs import Samples
from pi_regress.regression.blocks import block_edges
from pi_regress.regression.interval import line_ci95
from pi_regress.regression.line import LineFit
from pi_regress.regression.sums import Sums
from pi_regress.storage import files, housekeeping, rows
from pi_regress.storage.history import History
from pi_regress.storage.writer import Destination, Writer
from pi_regress.times import DAY, HOUR, MINUTE, timestamp

START = 1_798_761_600_000  # 2027-01-01


class Folder:
    """A record that a test writes, with a row a minute."""

    def __init__(self, path):
        self.path, self.uptime, self.boot, self.rng = path, 0, 1, random.Random(1)
        self.clock, self.writer = rows.ClockState(START, True), Writer(path, {})
        self.configure()

    def configure(self, details=""):
        sensor = f"{{driver: tmp102, every: 1min, channels: {{temperature: {{{details}}}}}}}"
        (self.path / "c.yaml").write_text(f"sensors: {{a: {sensor}}}\nlog: {{dir: .}}")
        self.config = load(self.path / "c.yaml")
        self.channel = self.config.sensors["a"].channels["temperature"]
        self.history = ChannelHistory(self.config, self.channel)

    def add(self, count, value=None):
        times = range(self.uptime + MINUTE, self.uptime + (count + 1) * MINUTE, MINUTE)
        values = [value or round(20 + sin(t / DAY) + self.rng.gauss(0, 0.1), 3) for t in times]
        samples = Samples("a", "tmp102-0", times, {"temperature": values})
        lines = rows.format_samples(samples, f"{self.boot}-{self.boot:06x}", self.clock)
        for day in dict.fromkeys(line[:10] for line in lines):
            destination = Destination("a", day, rows.header(samples.columns), samples.source)
            self.writer.write(destination, "".join(line for line in lines if line[:10] == day))
        self.uptime = times[-1]

    def step(self, by, is_trusted=True):
        self.clock = rows.ClockState(self.clock.offset + by, is_trusted)

    def pack(self):
        list(housekeeping.compress_finished(self.path))

    def summaries(self):
        return sorted(self.path.glob("summaries/*"))

    def check(self, start=-inf, end=inf, most=50, history=None):
        """Compare with the rows that `export` and `replay` read."""
        found, readings = [], Readings(self.channel, MINUTE)
        for _, _, stretch in History(self.config).samples("a"):
            offset, is_trusted = stretch.first.clock
            readings.update([time + offset for time in stretch.times], stretch.columns[0])
            pairs = zip(readings.times, readings.values, strict=True)
            found += [(t, y, is_trusted) for t, y in pairs if start <= t <= end]
        history = history or self.history
        seen = history.overview(start, end, most)
        given = history.rows(start, end)
        assert [(*r, trust) for ts, ys, trust in given for r in zip(ts, ys, strict=True)] == found
        assert seen.n == len(found) == sum(bucket.n for bucket in seen.buckets)
        if found:
            ts, ys, _ = zip(*found, strict=True)
            fit = LineFit.of(sums := Sums.of([ts, ys]))
            blocks = [Sums.of([ts[a:b], ys[a:b]]) for a, b in pairwise(block_edges(0, len(ts)))]
            ci95 = line_ci95([block.rescaled(sums.shifts) for block in blocks], sums.shifts)
            assert seen[1:7] == (fit.slope, fit.predict(ts[-1]), fit.r2, ci95, min(ys), max(ys))
            assert len(seen.buckets) <= most
            assert max(bucket.high for bucket in seen.buckets) == max(ys)
            assert sorted(seen.buckets) == seen.buckets
        return seen


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tree, "PIECE_BYTES", 1500)
    monkeypatch.setattr(housekeeping, "MEMBER_BYTES", 8000)
    for module in (tree, upkeep):
        monkeypatch.setattr(module, "TAIL_BYTES", 10_000)
    made = Folder(tmp_path)
    made.add(4000)
    return made


@pytest.mark.parametrize("packing", ["none", "members", "whole"])
def test_any_range_equals_its_rows_across_steps_boots_and_gaps(folder, packing):
    for step, is_trusted in ((-5 * HOUR, True), (DAY, False), (-3 * DAY, False), (3 * DAY, True)):
        folder.step(step, is_trusted)
        folder.add(500)
        folder.add(20, nan)
        folder.add(1)
    folder.step(folder.uptime + HOUR)
    folder.boot, folder.uptime = 2, 0
    folder.add(700)
    if packing != "none":
        folder.pack()
    for path in folder.path.rglob("*.gz") if packing == "whole" else ():
        path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes())))
    assert folder.check().n == 6704
    rng = random.Random(2)
    for _ in range(25):
        start = START + rng.randrange(7 * 1440) * MINUTE
        length = rng.choice([0, 1, 2, 5, 90, 1000, 6000]) * MINUTE
        folder.check(start, start + length, rng.choice([1, 7, 500]))


def test_it_sees_new_rows_and_packed_files(folder):
    for count in (1, 1, 30, 200, 1, 1500):
        folder.add(count)
        folder.check()
    folder.pack()
    assert folder.check().n == 5733


@pytest.mark.parametrize(
    "details", ["calibrate: [1, 2]", "calibrate: {formula: 'x * x'}", "valid: [20, 20.5]"]
)
def test_it_follows_the_configuration(folder, details):
    before = folder.check()
    folder.configure(details)
    assert folder.check().slope != before.slope


def test_a_damaged_or_deleted_summary_is_never_a_number(folder):
    folder.pack()
    right, rng = folder.check(most=500), random.Random(3)
    for attempt in range(40):
        path = rng.choice(folder.summaries())
        data = bytearray(path.read_bytes())
        data[-rng.randrange(1, rng.choice([20, 400, len(data)]))] ^= 1 << rng.randrange(8)
        path.write_bytes(data[: rng.randrange(len(data))] if attempt % 5 == 0 else data)
        if attempt % 2:
            assert sum(len(times) for times, _, _ in folder.history.rows(-inf, inf)) == 4000
        assert folder.history.overview(-inf, inf) == right
    shutil.rmtree(folder.path / "summaries")
    assert folder.history.overview(-inf, inf) == right
    assert len(folder.summaries()) == 3


def test_edited_damaged_repeated_and_deleted_samples_are_noticed(folder, capsys):
    folder.pack()
    folder.check()
    first, second, last = sorted(folder.path.glob("samples/a/*"))
    status, lines = last.stat(), last.read_text().splitlines(keepends=True)
    lines[50] = lines[50][:25] + "9" + lines[50][26:]
    last.write_text("".join(lines))
    os.utime(last, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert folder.check().high > 90
    lines[300] = lines[300].replace("2027", "2037")
    last.write_text("".join([*lines[:600], "\0\0\n", *lines[590:]]))
    assert folder.check().n == 3999
    folder.add(10)
    text = last.read_text().splitlines(keepends=True)
    last.write_text("".join(text[:-5]))
    last.with_stem(f"{last.stem}_2").write_text("".join(text[:1] + text[-9:]))
    assert folder.check().n == 4009
    data = bytearray(second.read_bytes())
    data[len(data) // 2] ^= 4
    second.write_bytes(data)
    assert folder.check().n == 4009 - 1440
    assert second.name in capsys.readouterr().err
    first.unlink()
    assert folder.check().n == 4009 - 1440 - 1439


def test_a_file_that_a_spreadsheet_saved(folder):
    before, path = folder.check(), folder.path / "samples/a/2027-01-02.csv"
    text = path.read_text().replace(",", ";").replace("\n", "\r\n")
    path.write_bytes(("\ufeff" + text.rstrip()).encode())
    assert folder.check()[:7] == before[:7]


@pytest.mark.parametrize("most", [20, 100, 500])
def test_peaks_gaps_and_an_unset_clock_show_at_any_zoom(folder, most):
    folder.add(1, 99.0)
    peak = START + folder.uptime
    folder.add(500)
    folder.add(720, nan)
    folder.add(500)
    folder.step(0, is_trusted=False)
    folder.add(3)
    buckets = folder.check(most=most).buckets
    (highest,) = (bucket for bucket in buckets if bucket.high == 99)
    assert abs(highest.time - peak) < 2 * folder.uptime / most
    assert [bucket.time > peak + 1220 * MINUTE for bucket in buckets if bucket.follows_gap] == [1]
    assert buckets[0].is_trusted and not buckets[-1].is_trusted


def test_without_leave_to_write_it_reads_the_rows(folder, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(store.os, "mkdir", refuse)
    folder.pack()
    assert folder.check().n == 4000
    assert not folder.summaries()


def test_summaries_belong_to_the_owner_of_the_folder(folder):
    folder.path.chmod(0o775)
    owner = os.geteuid() or 4321
    os.chown(folder.path, owner, -1)
    folder.check()
    made = [(p.stat().st_uid, p.stat().st_mode & 0o777) for p in folder.path.glob("summaries/**/*")]
    assert made == [(owner, 0o664)] * 3
    assert (folder.path / "summaries").stat()[0:5:4] == (0o40775, owner)


def test_a_summary_that_cannot_be_added_to_is_replaced(folder, monkeypatch):
    folder.check()
    before = folder.summaries()[-1].stat()
    monkeypatch.setattr(store.os, "access", lambda *_: False)
    folder.add(300)
    folder.check()
    after = folder.summaries()[-1].stat()
    assert after.st_ino != before.st_ino and after.st_size > before.st_size


def test_a_range_needs_only_the_files_of_its_days(folder):
    assert folder.check(START + DAY, START + DAY + HOUR).n == 61
    assert [path.name.split(".")[2] for path in folder.summaries()] == ["2027-01-02"]


def test_threads_and_writers_may_race(folder):
    right = folder.check()
    shutil.rmtree(folder.path / "summaries")
    histories = [folder.history, *(ChannelHistory(folder.config, folder.channel) for _ in "ab")]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda h: h.overview(-inf, inf, 50), histories * 4)) == [right] * 12


def test_upkeep_leaves_a_reader_nothing_to_do(folder, monkeypatch):
    def settle(now):
        while keeper.step(now) or keeper.step(now):
            pass

    folder.configure("calibrate: [0, 2]")
    folder.check()
    folder.configure()
    folder.pack()
    (folder.path / "samples/a/2027-01-01.csv.gz").unlink()
    (keeper := upkeep.Upkeep(folder.config)).review()
    settle(0)
    folder.add(300)
    settle(1000)
    stored = [path.read_bytes() for path in folder.summaries()]
    with monkeypatch.context() as patch:
        patch.setattr(tree, "between_gaps", None)
        assert folder.history.overview(-inf, inf).n == 4300 - 1439
    folder.check()
    assert len(stored) == 2 and folder.summaries()[0].read_bytes() == stored[0]


def test_the_daemon_summarises_and_forgets_with_the_rows(rig):
    rig.gauge(lambda t: 20 + t / 1e5)
    rig.begin(
        "sensors: {a: {driver: ads1115, channels: {a0: {}}, every: 5min}}",
        "keep: 2d, every: 1h",
        1000,
    )
    rig.run_for(5 * 86400)
    log_dir = rig.log_dir
    days = {path.name[:10] for path in log_dir.glob("samples/a/*.gz")}
    assert {path.name.split(".")[2] for path in log_dir.glob("summaries/*")} == days
    assert 2 <= len(days) <= 3


def test_packed_members_are_one_gzip_file(folder):
    path = folder.path / "samples/a/2027-01-02.csv"
    text = path.read_bytes()
    folder.pack()
    assert subprocess.check_output(["gzip", "-dc", files.compressed(path)]) == text
    assert list(dict(files.members(path))) == list(range(0, len(text), 8000))


def test_the_command_agrees_with_fit_on_the_export(folder, cli):
    config = "--config", folder.path / "c.yaml"
    limits = "--from", timestamp(START + 7 * HOUR), "--to", "2027-01-02"
    (folder.path / "e.csv").write_text(cli("export", *limits, *config).out)
    wanted = ("--x", "time", "--y", "a.temperature", "--per", "d", "--json")
    fit = json.loads(cli("fit", folder.path / "e.csv", *wanted).out)
    seen = json.loads(cli("history", "a.temperature", *limits, "--per", "d", "--json", *config).out)
    for key in ("n", "slope", "r2", "ci95"):
        assert seen[key] == pytest.approx(fit[key], rel=1e-12)
    assert sum(point["n"] for point in seen["points"]) == seen["n"] == 2460


def test_the_plot_has_the_peak_the_gap_and_the_unset_clock(folder, cli):
    folder.add(1, 99.0)
    folder.add(2000, nan)
    folder.step(0, is_trusted=False)
    folder.add(1000)
    lines = cli("history", "a", "--config", folder.path / "c.yaml").out.splitlines()
    assert lines[3].split("┤")[0].strip() == "99" and len(lines[3].split("┤")[1].strip()) == 1
    assert " " * 15 in lines[16].replace("·", " ").split("┤")[1].strip()
    assert lines[17].endswith("─" + "?" * lines[17].count("?")) and "not set" in lines[-1]


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["a.temprature"], "did you mean 'a.temperature'"),
        (["a", "--per", "moon"], "unknown unit"),
        (["a", "--to", "2020-01-01"], "from 2027-01-01 to 2027-01-03"),
    ],
)
def test_the_command_names_the_problem(folder, cli, arguments, problem):
    assert problem in cli("history", *arguments, "--config", folder.path / "c.yaml").err


def test_the_command_needs_no_numpy(folder):
    code = (
        "import sys, pi_regress.cli as c; sys.exit(c.main(sys.argv[1:]) or 'numpy' in sys.modules)"
    )
    arguments = ["history", "a", "--config", folder.path / "c.yaml"]
    assert (
        subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True).returncode
        == 0
    )
