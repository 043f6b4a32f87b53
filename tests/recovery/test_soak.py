import random

import pytest

from pi_regress.simulation.word_chips import TMP102
from tests.soak import disagreements, soak


@pytest.mark.parametrize("seed", range(4))
def test_replay_gives_the_daemons_lines_whatever_happens(rig, seed):
    soak(rig, 4 * 3600, calm=300, seed=seed, pace=1 if seed == 0 else 20)
    compared, different = disagreements(rig)
    assert compared > 400 and different == []


@pytest.mark.parametrize("alarms", ["", "alarms: {a: {fit: f, slope_above: 0, for: 10min}}"])
def test_a_range_is_those_lines_of_the_whole_replay_even_where_the_clock_went_back(
    rig, cli, monkeypatch, alarms
):
    monkeypatch.setattr("pi_regress.storage.files.CHUNK_BYTES", 2000)  # many batches a day
    rng = random.Random(1)
    rig.attach(0x48, TMP102(rig.clock, temperature=lambda: rng.gauss(20, 1)))
    fits = "fits: {f: {y: t.temperature, window: 3h, target: 30}}"
    rig.begin(
        f"sensors: {{t: {{driver: tmp102, every: 5min}}}}\n{fits}\n{alarms}",
        log="every: 1h",
        pace=600,
    )
    for days, step in ((2.2, -2 * 86400), (0.3, 2 * 86400), (2.5, 0)):
        rig.run_for(days * 86400)
        rig.clock.offset += step
    rig.stop()

    def replayed(*options):
        return cli("replay", "--config", rig.config_file, *options).out.splitlines()

    whole = replayed()
    times = sorted(line[5:29] for line in whole)
    assert times != [line[5:29] for line in whole]
    for _ in range(12):
        start = rng.randrange(len(times))
        first, last = times[start], rng.choice(times[start:][:30])
        inside = [line for line in whole if first <= line[5:29] <= last]
        assert replayed("--from", first, "--to", last) == inside
