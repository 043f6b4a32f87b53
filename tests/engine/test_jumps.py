"""The jump detector, on made-up tanks and on real records."""

import csv
import json
import random
from datetime import UTC, datetime

import pytest

from pi_regress.engine.jumps import Jump, JumpDetector
from pi_regress.engine.spikes import SpikeFilter
from tests.conftest import PROJECT

RUNS = PROJECT.parent / "shared/data/runs"
HOUR = 3_600_000
JUNE = datetime(2019, 6, 1, tzinfo=UTC).timestamp() * 1000


def read(path):
    if not RUNS.is_dir():
        pytest.skip("the reference data is not beside the project")
    with open(RUNS / path) as file:
        return [
            (round(1000 * datetime.fromisoformat(row["time"]).timestamp()), float(row["y"]))
            for row in csv.DictReader(file)
        ]


def tank(change, count=400, sigma=0.5, use=0.25, side=1, seed=1):
    """An hourly level that falls steadily, plus `change` of the hour."""
    rng = random.Random(seed)
    return [
        (i * HOUR, side * (900 - use * i + change(i) + rng.gauss(0, sigma))) for i in range(count)
    ]


def refills(rows, rise=100, memory=100):
    """For each refill: the index of the row where it resumes, and of the one that confirmed it."""
    detector, times, found = JumpDetector(rise, None, memory), [row[0] for row in rows], []
    for row in SpikeFilter().update(rows).kept:
        for jump in detector.update([row])[2]:
            found += [(times.index(jump.resumes), times.index(row[0]))] * jump.is_new
    return found


@pytest.mark.parametrize("side", [1, -1])
def test_a_sudden_refill_is_one_jump_confirmed_by_its_sixth_sample(side):
    rows = tank(lambda i: 500 * (i >= 200), side=side)
    detector = JumpDetector(*(100, None)[::side], 100)
    assert detector.update(rows[:205]) == (rows[:200], [], []) and detector.held
    assert detector.update([rows[205]]) == (
        rows[200:206],
        [],
        [Jump(200 * HOUR, 200 * HOUR, side, True, 205 * HOUR)],
    )
    assert detector.update(rows[206:]) == (rows[206:], [], []) and not detector.held


@pytest.mark.parametrize("sigma", [0, 0.5])
@pytest.mark.parametrize(
    ("takes", "memory"), [(2, 100), (5, 100), (12, 100), (60, 100), (600, 100), (9000, 2000)]
)
def test_a_slow_refill_is_one_event_that_covers_its_rise(takes, memory, sigma):
    rows = tank(lambda i: 720 * min(max(i - 300, 0) / takes, 1), 2 * takes + 400, sigma, 5 / memory)
    kept, false, jumps = JumpDetector(100, None, memory).update(rows)
    assert (kept, false) == (rows, [])
    assert [jump.is_new for jump in jumps] == [True] + [False] * (len(jumps) - 1)
    assert [jump.began for jump in jumps[1:]] == [jump.resumes for jump in jumps[:-1]]
    slack = 12 + takes / 50
    assert jumps[0].began / HOUR == pytest.approx(300, abs=slack)
    assert 300 + takes - slack * sigma <= jumps[-1].resumes / HOUR <= 300 + takes + slack


@pytest.mark.parametrize("seed", range(5))
def test_a_slow_refill_under_noise_is_one_event(seed):
    rows = tank(lambda i: min(max(i - 300, 0), 700), 1200, sigma=5, use=0.05, seed=seed)
    assert len(refills(rows, memory=1000)) == 1


@pytest.mark.parametrize(("takes", "count"), [(95, 1), (120, 0)])
def test_a_rise_must_happen_within_the_memory(takes, count):
    rows = tank(lambda i: 101 * min(max(i - 203, 0) / takes, 1), sigma=0, use=0)
    assert len(refills(rows)) == count


@pytest.mark.parametrize("length", [3, 4, 5])
def test_a_burst_of_echoes_is_left_out(length):
    rows = tank(lambda i: 400 * (200 <= i < 200 + length))
    assert JumpDetector(100, None, 100).update(rows) == (
        rows[:200] + rows[200 + length :],
        [row[0] for row in rows[200 : 200 + length]],
        [],
    )


def test_false_readings_lengthen_the_wait_for_a_while():
    def echoes(i):
        return 400 * (100 <= i < 104 or 150 <= i < 170)

    assert refills(tank(lambda i: echoes(i) + 500 * (i >= 200))) == [(200, 227)]
    assert refills(tank(lambda i: echoes(i) + 500 * (i >= 700), 800)) == [(700, 705)]


@pytest.mark.parametrize("length", [3, 9, 22])
def test_the_return_from_a_dropout_is_no_refill(length):
    rows, detector = tank(lambda i: -850 * (200 <= i < 200 + length)), JumpDetector(100, None, 100)
    dropout = Jump(200 * HOUR, (200 + length) * HOUR, side=0, is_new=False)
    assert detector.update(rows) == (rows, [], [dropout])


def test_a_theft_passes_at_once():
    detector = JumpDetector(100, None, 100)
    for row in tank(lambda i: -300 * (i >= 200)):
        assert detector.update([row]) == ([row], [], [])


@pytest.mark.parametrize(
    "change",
    [
        lambda i: -300 * (200 <= i < 224),  # a theft, made good a day later
        lambda i: -300 * (i >= 216) + 500 * (i >= 224),  # and filled higher on the same day
        lambda i: -20 * (i - 209) * (209 <= i < 224),  # a leak
        lambda i: -(150 + 30 * (i - 209)) * (209 <= i < 224),  # a battery's sag, then its discharge
    ],
)
def test_a_refill_after_a_loss_is_a_refill(change):
    assert refills(tank(change)) == [(224, 229)]


def test_each_of_many_short_runs_is_a_new_refill():
    assert refills(tank(lambda i: -30 * (i % 12), 60)) == [(i, i + 5) for i in (12, 24, 36, 48)]


def test_both_sides_can_be_declared():
    jumps = JumpDetector(100, 50, 100).update(tank(lambda i: -300 * (200 <= i < 220)))[2]
    assert jumps == [
        Jump(200 * HOUR, 200 * HOUR, -1, True, 205 * HOUR),
        Jump(220 * HOUR, 220 * HOUR, 1, True, 225 * HOUR),
    ]


def test_noise_of_a_fifth_of_the_size_is_no_refill_and_is_hardly_held():
    detector, confirming = JumpDetector(100, None, 1000), 0
    for row in tank(lambda i: 0, 10_000, sigma=20, use=0):
        assert detector.update([row])[1:] == ([], [])
        confirming += bool(detector.held)
    assert confirming < 50


@pytest.mark.parametrize("seed", range(40))
def test_batches_saving_and_the_origin_of_time_change_nothing(seed):
    rng, rows, level = random.Random(seed), [], 0.0
    while len(rows) < 600:
        level += rng.choice([0, 0, 0, 60, 300, -300])
        slope, false = rng.choice([0, 0, -1, 3, 40]), rng.choice([0] * 9 + [400, -400, 1.7e308])
        for _ in range(rng.choice([1, 3, 5, 10, 40])):
            level += slope
            rows.append((len(rows) * HOUR, level + false + rng.gauss(0, 2), None))
    settings = (*rng.choice([(100, None), (None, 100), (100, 50)]), 100)
    whole, detector, done = JumpDetector(*settings), JumpDetector(*settings), 0
    kept, false, jumps = whole.update(rows)
    parts = [], [], []
    while done < len(rows):
        size = rng.choice([0, 1, 1, 2, 30])
        out = detector.update(iter(rows[done : done + size]))
        assert all(jump.resumes <= out[0][-1][0] for jump in out[2])
        for part, more in zip(parts, out, strict=True):
            part += more
        saved, detector = json.dumps(detector.save(), allow_nan=False), JumpDetector(*settings)
        detector.load(json.loads(saved))
        assert len(saved) < 5000 and len(detector.held) < 30
        done += size
    assert (*parts, detector.held) == (kept, false, jumps, whole.held)
    assert kept + whole.held == [row for row in rows if row[0] not in false]
    assert len(kept) + len(false) + len(whole.held) == len(rows)
    assert all(jump.began <= jump.resumes for jump in jumps)
    shift = -(10**12)
    assert JumpDetector(*settings).update((row[0] + shift, *row[1:]) for row in rows)[2] == [
        jump._replace(
            began=jump.began + shift,
            resumes=jump.resumes + shift,
            confirmed=jump.confirmed and jump.confirmed + shift,
        )
        for jump in jumps
    ]


@pytest.mark.parametrize("rise", [10, 100])
def test_heating_oil_has_its_four_deliveries(rise):
    found = refills(read("records/heating_oil.csv"), rise)
    assert found == [(index, index + 5) for index in (204, 2140, 4137, 6089)]


@pytest.mark.parametrize("since", [0, JUNE])
def test_the_cistern_has_no_refill_from_june_on(since):
    rows = [row for row in read("records/rain_cistern.csv") if row[0] >= since]
    assert [index for _, index in refills(rows, 15) if rows[index][0] >= JUNE] == []


@pytest.mark.parametrize("cell", ["B0005", "B0006", "B0018", "B0029"])
def test_each_new_discharge_is_one_jump(cell):
    rows = read(f"repeats/nasa_{cell}.csv")
    starts = [i for i in range(1, len(rows)) if rows[i][0] - rows[i - 1][0] > HOUR]
    assert len(starts) == 4 and refills(rows, 0.5, 10_000) == [(i, i + 5) for i in starts]
