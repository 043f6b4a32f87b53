"""Damage to the record costs only what it hit, never becomes a number, and is reported once."""

import csv
import gzip
import random
import re
import shutil

import pytest

from pi_regress.storage.fitlog import parse_line
from tests.rig import GAUGE, Rig

CONFIG = (
    GAUGE.replace("inputs", "every: 5min\n    inputs")
    + "fits: {day: {y: gauge, window: 1d, per: h}, whole: {y: gauge, window: run, per: h}}"
)
LATEST = "samples/gauge/2027-01-06.csv"


@pytest.fixture(scope="module")
def four_days(tmp_path_factory):
    """Rising 15 L an hour, with a reboot on the second day and on the last."""
    rig = Rig(tmp_path_factory.mktemp("record"))
    rig.gauge(lambda t: t / 240)
    for seconds in (100_000, 230_000, 30_000):
        rig.begin(CONFIG, log="every: 2h", pace=1000)
        rig.run_for(seconds)
        rig.stop()
        rig.reboot(100)
    rig.lose_checkpoints()
    return rig


@pytest.fixture
def stored(rig, four_days):
    shutil.copytree(four_days.config_file.parent, rig.config_file.parent, dirs_exist_ok=True)
    rig.clock.reboot(four_days.clock.elapsed)
    rig.clock.boots = 9
    return rig


@pytest.fixture
def command(stored, cli):
    return lambda *words: cli(*words, "--config", stored.config_file)


def fit_lines(text):
    return [line for line in map(parse_line, text.splitlines()) if int(line.get("n", 0)) > 20]


def assert_slopes_are_right(text):
    slopes = [float(line["slope"]) for line in fit_lines(text)]
    assert slopes and slopes == pytest.approx([15] * len(slopes), rel=1e-3)


def change_row(path, number, column, change):
    lines = path.read_text().split("\n")
    cells = lines[number].split(",")
    cells[column] = change(cells[column])
    lines[number] = ",".join(cells)
    path.write_text("\n".join(lines))


@pytest.mark.parametrize("number", [1, 2, 50, -3, -2])
@pytest.mark.parametrize(
    ("column", "change"),
    [
        (4, lambda boot: "9" + boot[1:]),
        (4, lambda boot: "1" + boot[1:]),
        (2, lambda uptime: "9" + uptime),
        (2, lambda uptime: f"{float(uptime) + 100:.3f}"),
        (0, lambda time: time.replace("-01-", "-19-")),
        (5, lambda source: source.upper()),
    ],
    ids=["later boot", "earlier boot", "uptime far", "uptime near", "month", "source"],
)
def test_one_damaged_cell_costs_its_row(stored, command, number, column, change):
    whole = command("export").out.splitlines()
    change_row(stored.log_dir / LATEST, number, column, change)
    code, out, err = command("export")
    assert code == 0 and set(out.splitlines()) < set(whole) and out.count("\n") == len(whole) - 1
    assert err.count("\n") == 1 and LATEST in err
    assert_slopes_are_right(command("replay").out)
    stored.gauge(lambda t: t / 240)
    stored.begin(pace=1000)
    stored.run_for(7300)
    assert stored.daemon.status()["fits"]["whole"]["n"] == len(whole) - 2 + 24
    assert stored.rows("gauge")[-1]["boot"].startswith("4-")


def test_a_damaged_header_costs_no_row(stored, command):
    whole, path = command("export").out, stored.log_dir / LATEST
    path.write_bytes(path.read_bytes().replace(b"uptime", b"\0\0\0ime"))
    assert command("export").out == whole


def test_a_damaged_line_of_the_fit_log_costs_that_line(stored, command):
    whole, path = command("export", "fits").out.splitlines(), stored.log_dir / "fits.log"
    text = path.read_text().replace("unit=L/h", 'unit="L/h', 1).replace("rmse=0.0", "rmse==.0", 1)
    path.write_text(re.sub(r"-01-(05\S+ fit=whole)", r"-19-\1", text, count=1))
    code, out, err = command("export", "fits")
    assert code == 0 and set(out.splitlines()) < set(whole) and out.count("\n") >= len(whole) - 3
    assert err.count("\n") == 1 and "fits.log" in err


def damaged(data, rng):
    at, kind = rng.randrange(len(data)), rng.choice(["bit", "truncation", "zeros"])
    if kind == "bit":
        return data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :]
    return data[:at] + (bytes(512) + data[at + 512 :]) * (kind == "zeros")


@pytest.mark.parametrize("seed", range(6))
def test_random_damage(stored, command, seed):
    rng, whole = random.Random(seed), set(command("export").out.splitlines())
    paths = sorted(path for path in stored.log_dir.rglob("*") if path.is_file())
    for _ in range(25):
        path = rng.choice(paths)
        data = path.read_bytes()
        path.write_bytes(damaged(data, rng))
        samples, fits, replay = command("export"), command("export", "fits"), command("replay")
        assert (samples.code, fits.code, replay.code) == (0, 0, 0)
        lost = whole - set(samples.out.splitlines())
        assert all(row[:10] == path.name[:10] for row in lost)
        if path.suffix == ".gz":
            assert set(samples.out.splitlines()) <= whole
            assert samples.err.count(path.name) == bool(lost)
            assert_slopes_are_right(replay.out)
        elif path.name.startswith("2027"):
            hit = set(data.splitlines(True)) - set(path.read_bytes().splitlines(True))
            assert len(lost) <= len(hit)
        path.write_bytes(data)


def test_a_daemon_starts_on_any_damage(stored):
    rng = random.Random(1)
    stored.gauge(lambda t: t / 240)
    for _ in range(40):
        path = rng.choice(
            sorted(p for p in stored.log_dir.rglob("*") if p.is_file() and p.stat().st_size)
        )
        path.write_bytes(damaged(path.read_bytes(), rng))
        stored.begin(pace=1000)
        stored.run_for(1000)
        assert stored.daemon.status()["fits"]["day"]["value"] == pytest.approx(
            stored.clock.elapsed / 240, abs=4
        )
        stored.stop()


@pytest.mark.parametrize(
    ("delimiter", "decimal", "quoting", "ending"),
    [
        (",", ".", csv.QUOTE_MINIMAL, "\r\n"),
        (";", ",", csv.QUOTE_MINIMAL, "\r\n"),
        (",", ",", csv.QUOTE_ALL, "\n"),
        ("\t", ".", csv.QUOTE_MINIMAL, "\n"),
    ],
)
def test_a_file_that_a_spreadsheet_saved_is_read_whole(
    stored, command, delimiter, decimal, quoting, ending
):
    whole = command("export").out
    packed = stored.log_dir / "samples/gauge/2027-01-03.csv.gz"
    packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    packed.unlink()
    for path in (packed.with_suffix(""), stored.log_dir / LATEST):
        header, *rows = csv.reader(path.read_text().splitlines())
        for row in rows:
            row[1:3] = [f"{float(cell):.15G}".replace(".", decimal) for cell in row[1:3]]
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file, delimiter=delimiter, quoting=quoting, lineterminator=ending).writerows(
                [header, *rows]
            )
    assert command("export")[1:] == (whole, "")
    stored.gauge(lambda t: t / 240)
    stored.begin(pace=1000)
    stored.run_for(7300)
    stored.stop()
    out = command("export").out
    assert out.startswith(whole) and out.count("\n") == whole.count("\n") + 25


def test_a_whole_last_row_that_has_lost_its_newline_is_kept(stored, command):
    whole, path = command("export").out, stored.log_dir / LATEST
    path.write_bytes(path.read_bytes().rstrip())
    stored.gauge(lambda t: t / 240)
    stored.begin(pace=1000)
    stored.run_for(1000)
    assert command("export").out.startswith(whole)


def test_names_in_another_letter_case_keep_their_history(stored, command):
    rows = command("export").out.count("\n") - 1
    stored.gauge(lambda t: t / 240)
    stored.begin(CONFIG.replace("gauge", "Gauge").replace("whole", "Whole"), "every: 2h", pace=1000)
    stored.run_for(7300)
    assert stored.daemon.status()["fits"]["Whole"]["n"] == rows + 24
    stored.stop()
    assert command("export").out.count("\n") - 1 == rows + 25


def test_one_changed_letter_in_a_header_costs_no_row(stored, command):
    whole, path = command("export").out, stored.log_dir / LATEST
    path.write_bytes(path.read_bytes().replace(b"a0", b"c0", 1))
    _, out, err = command("export")
    assert out == whole and LATEST in err


@pytest.mark.parametrize(
    "change", [lambda data: b"", lambda data: data.replace(b"whole", b"whale")]
)
def test_damaged_resets_do_not_cost_a_run_that_the_checkpoint_has(rig, change):
    rig.gauge(lambda t: t / 240)
    for _ in range(3):
        rig.begin(CONFIG, "every: 2h", pace=1000)
        rig.run_for(30_000)
        count = rig.daemon.status()["fits"]["whole"]["n"]
        rig.stop()
        path = rig.log_dir / "samples/_resets/resets.csv"
        path.write_bytes(change(path.read_bytes()))
    assert count >= 295


@pytest.mark.parametrize(
    "save", [lambda text: text.replace(",", ";"), str.rstrip, lambda text: text.replace("\n", "\r")]
)
def test_resets_that_an_editor_saved_are_read_and_added_to(stored, command, save):
    path = stored.log_dir / "samples/_resets/resets.csv"
    path.write_text(save(path.read_text()), newline="")
    stored.gauge(lambda t: t / 240)
    stored.begin(pace=1000)
    stored.run_for(1000)
    stored.daemon.actions.reset()
    stored.stop()
    _, out, err = command("export", "runs")
    assert (out.count("\n"), err) == (3, "")
