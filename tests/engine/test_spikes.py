"""The spike filter, on made-up signals and on real runs."""

import csv
import json
import random
from datetime import datetime
from itertools import accumulate

import pytest

from pi_regress.engine.spikes import SpikeFilter
from tests.conftest import PROJECT

RUNS = PROJECT.parent / "shared/data/runs"


def timed(ys):
    return [(1000 * index, float(y)) for index, y in enumerate(ys)]


def read(path):
    if not RUNS.is_dir():
        pytest.skip("the reference data is not beside the project")
    with open(RUNS / path) as file:
        return [
            (round(1000 * datetime.fromisoformat(row["time"]).timestamp()), float(row["y"]))
            for row in csv.DictReader(file)
        ]


def spikes_in(ys):
    return [time // 1000 for time in SpikeFilter().update(timed(ys)).spikes]


def noisy(count, seed=1):
    rng = random.Random(seed)
    return [20 + rng.gauss(0, 0.1) for _ in range(count)]


def play(rows, rng):
    """Feeds rows in random batches, with a trip through JSON after each."""
    spike_filter, kept, spikes, done = SpikeFilter(), [], [], 0
    while done < len(rows):
        size = rng.choice([0, 1, 1, 2, 3, 20])
        out = spike_filter.update(iter(rows[done : done + size]))
        if out.starts_over:
            assert done < 10
            kept, spikes = [], []
        kept, spikes, done = kept + out.kept, spikes + out.spikes, done + size
        saved, spike_filter = json.dumps(spike_filter.save(), allow_nan=False), SpikeFilter()
        spike_filter.load(json.loads(saved))
        assert len(saved) < 2000
    return kept, spikes, spike_filter.held


SIGNALS = {
    "constant": [20] * 60,
    "line": [20 + index / 7 for index in range(60)],
    "noise": noisy(60),
    "quantised": [round(y * 4) / 4 for y in noisy(60)],
}


@pytest.mark.parametrize("signal", SIGNALS)
@pytest.mark.parametrize("wild", [[-127], [900], [900, 850], [900, -900]])
@pytest.mark.parametrize("at", [0, 1, 2, 4, 8, 9, 10, 30])
def test_one_or_two_wild_readings_are_spikes(signal, wild, at):
    ys = SIGNALS[signal][:]
    ys[at : at + len(wild)] = wild
    assert spikes_in(ys) == list(range(at, at + len(wild)))


@pytest.mark.parametrize("signal", SIGNALS)
def test_a_spike_does_not_hide_the_next(signal):
    ys, places = SIGNALS[signal][:], [3, *range(12, 34, 3)]
    for at in places:
        ys[at] = 1e9 if at == 12 else 85
    assert spikes_in(ys) == places


def test_a_torn_first_line_starts_the_fit_over():
    spike_filter, rows = SpikeFilter(), timed([3.25] + [1013.25] * 20)
    outs = [spike_filter.update([row]) for row in rows]
    assert outs[4] == (rows[1:5], [0], True)
    assert outs[5:] == [([row], [], False) for row in rows[5:]]


@pytest.mark.parametrize("signal", SIGNALS)
def test_ordinary_readings_are_kept_at_once(signal):
    spike_filter = SpikeFilter()
    for row in timed(SIGNALS[signal]):
        assert spike_filter.update([row]) == ([row], [], False)


@pytest.mark.parametrize("signal", SIGNALS)
@pytest.mark.parametrize(
    "change", [lambda n: -300, lambda n: 50 * n, lambda n: 100 * min(n, 2), lambda n: -(20.0**n)]
)
def test_a_lasting_change_is_kept_whole_by_its_third_sample(signal, change):
    rows = timed(y + (change(i - 29) if i >= 30 else 0) for i, y in enumerate(SIGNALS[signal]))
    spike_filter = SpikeFilter()
    assert spike_filter.update(rows[:33]).kept == rows[:33]
    assert spike_filter.update(rows[33:]).spikes == []


def test_a_spike_is_found_beside_a_step():
    assert spikes_in([5000] * 20 + [3000] * 20 + [0] + [3000] * 5) == [40]
    assert spikes_in(noisy(20) + [900] + [y + 10 for y in noisy(20)]) == [20]


def test_a_signal_that_starts_to_swing_is_soon_believed():
    assert len(spikes_in(noisy(50) + [20, 60] * 200)) < 10


@pytest.mark.parametrize(
    "ys",
    [
        [1000 * 0.1**index for index in range(8)],
        [10.0**index for index in range(8)],
        [1000, 135, 18, 2, 0, 0, 0, 0],
        [4.19, 4.19, 3.6, 3.59, 3.585, 3.58, 3.575, 3.57],
        [1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1, 1, 0] * 5,
        [0] * 30 + [7, 0, 0, 1, 0, 10, 0],
        [0] * 20 + [255] * 5 + [0] * 20 + [255, 0, 0],
    ],
)
def test_clean_tables_states_and_counts_lose_nothing(ys):
    assert SpikeFilter().update(timed(ys)).kept == timed(ys)


def test_a_line_is_not_held_after_a_gap():
    rows = [(time, time / 3) for time in [*range(20), 5000]]
    assert SpikeFilter().update(rows).kept == rows


def test_a_first_reading_long_before_the_rest_is_no_spike():
    rows = [(time, time / 3) for time in [0, *range(5000, 5010)]]
    assert SpikeFilter().update(rows).kept == rows


def quantised(rng, count, sigma, slope=0.0):
    level = 300 + rng.random()
    return [round(level + slope * i + rng.gauss(0, sigma)) * 0.3713 + 1.234 for i in range(count)]


def wandering(rng, count, share):
    return accumulate((rng.gauss(0, 1) for _ in range(count)), lambda y, e: share * y + e)


NOISES = {
    "white": lambda rng, count: wandering(rng, count, 0),
    "wandering": lambda rng, count: wandering(rng, count, 0.95),
    "walk": lambda rng, count: wandering(rng, count, 1),
    "flicker": lambda rng, count: quantised(rng, count, 0.15),
    "coarse": lambda rng, count: quantised(rng, count, 0.6),
    "stairs": lambda rng, count: quantised(rng, count, 0.15, 0.01),
}


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("count", [8, 5000])
def test_clean_noise_has_under_one_spike_in_ten_thousand(noise, count):
    rng = random.Random(2)
    assert sum(len(spikes_in(NOISES[noise](rng, count))) for _ in range(20_000 // count)) < 2


@pytest.mark.parametrize("seed", range(60))
def test_batches_saving_and_the_origin_of_time_change_nothing(seed):
    rng = random.Random(seed)
    times = accumulate(rng.choice([1, 1000, 1000, 10**7]) for _ in range(80))
    rows, level, sigma = [], 20.0, rng.choice([0, 0.1])
    for time in times:
        level += rng.choice([0] * 20 + [-50, 50])
        wild = rng.choice([0] * 20 + [900, -300, 1.7e308, -1.7e308])
        rows.append((time, level + wild + rng.gauss(0, sigma), None, 1.5))
    whole = SpikeFilter()
    kept, spikes, _ = whole.update(rows)
    assert play(rows, rng) == (kept, spikes, whole.held)
    assert kept + whole.held == [row for row in rows if row[0] not in spikes]
    assert len(kept) + len(spikes) + len(whole.held) == len(rows)
    later = SpikeFilter().update((row[0] + 10**12, *row[1:]) for row in rows)
    assert later.spikes == [time + 10**12 for time in spikes]


@pytest.mark.parametrize("kind", ["cooling", "battery", "co2", "fermentation", "repeats"])
@pytest.mark.usefixtures("shared_data")
def test_real_clean_runs_have_no_spikes(kind):
    found = {len(SpikeFilter().update(read(path)).spikes) for path in (RUNS / kind).iterdir()}
    assert found == {0}


@pytest.mark.parametrize(
    ("path", "wild"),
    [
        ("cooking/combustion_stall.csv", [1230]),
        ("records/rain_cistern.csv", [2200, 2833, 3124, 3141]),
        ("records/rain_butt.csv", [577]),
    ],
)
def test_a_pulled_probe_and_lone_echoes_are_found(path, wild):
    rows = read(path)
    assert {rows[index][0] for index in wild} <= set(SpikeFilter().update(rows).spikes)
