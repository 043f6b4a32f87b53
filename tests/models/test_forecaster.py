"""The forecaster, on made-up runs whose answers are known."""

import json
import random
from math import exp, inf, log, pi, sin

import pytest

from pi_regress import RollingLine
from pi_regress.models.forecast.forecaster import Forecaster, Line
from pi_regress.models.forecast.wait import Wait, range_around

MINUTE, HOUR, DAY = 60_000, 3_600_000, 86_400_000


class Fit:
    """A forecaster beside a window's line, fed one reading at a time."""

    def __init__(self, level=0.0, side=-1, window=None, every=MINUTE):
        self.forecaster, self.window = Forecaster(level, side, window), window
        self.every, self.now = every, 0
        self.rolling, self.start = RollingLine(span=window), 0

    def add(self, *ys):
        for y in ys:
            self.now += self.every
            self.forecaster.update([self.now], [y])
            self.rolling.add(self.now, y)
        return self

    def restart(self):
        self.forecaster.begin_run()
        self.rolling, self.start = RollingLine(span=self.window), self.now
        return self

    def wait(self, later=0):
        fit, now = self.rolling.fit(), self.now + later
        length = min(self.now - self.start - self.every, self.window or inf)
        return self.forecaster.wait(now, Line(fit.slope, fit.ci95, fit.predict(now), length))


def discharge(count, start=0.0):
    """A battery's shape, from 1 to just past 0, which it reaches at reading `count`."""
    shares = (i / count for i in range(round(start * count), count + 2))
    return [1 - 0.2 * (1 - exp(-5 * x)) / (1 - exp(-5)) - 0.2 * x - 0.6 * x**20 for x in shares]


def holds(wait, truth):
    return wait.low <= truth <= wait.high


@pytest.mark.parametrize("window", [None, 20 * MINUTE, 3 * HOUR])
@pytest.mark.parametrize(("side", "sign"), [(-1, 1), (1, -1), (0, 1), (0, -1)])
def test_a_straight_line_gives_the_lines_answer(window, side, sign):
    fit = Fit(7.0, side, window).add(7 + sign * 100.0, 7 + sign * 99.9)
    for left in range(998, 0, -1):
        wait = fit.add(7 + sign * left / 10).wait()
        assert wait.likely == pytest.approx(left * MINUTE, rel=1e-6)
        assert holds(wait, left * MINUTE)
        assert wait.high < inf or left > 990


def test_a_clean_exponential_is_followed_to_its_target_or_to_never():
    ys = [20 + 60 * exp(-i / 200) for i in range(300)]
    truth = (200 * log(60 / 5) - 299) * MINUTE
    assert Fit(25).add(*ys).wait().likely == pytest.approx(truth, rel=0.05)
    assert Fit(15).add(*ys).wait().likely == inf


@pytest.mark.parametrize("window", [None, HOUR])
def test_batches_questions_saving_and_the_origin_change_nothing(window):
    rng = random.Random(1)
    runs = [[y + rng.gauss(0, 0.002) for y in discharge(count)] for count in (300, 700, 400)]
    plain, other = Forecaster(0, -1, window), Forecaster(0, -1, window)
    now, shift, line = 0, 1_700_000_000_123, Line(-1e-8, 1e-10, 0.5, HOUR / 2)
    for ys in runs:
        while ys:
            count = rng.choice([1, 2, 7, 90])
            batch, ys, times = ys[:count], ys[count:], []
            for y in batch:
                now += rng.choice([0, 59_000, 60_000, 61_500])
                times.append(now + shift)
                plain.update([now], [y])
                plain.wait(now, line)
            other.update(times, batch)
            if rng.random() < 0.3:
                saved, other = json.dumps(other.save()), Forecaster(0, -1, window)
                other.load(json.loads(saved))
            assert other.wait(now + shift, line) == plain.wait(now, line)
        plain.begin_run()
        other.begin_run()
        assert other.save()["earlier"] == plain.save()["earlier"]


def test_units_change_nothing():
    ys = discharge(400)[:200]
    other = Fit(5e6, 1, every=MINUTE * 100).add(*(5e6 - 1e4 * y for y in ys)).wait()
    assert [end / 100 for end in other] == pytest.approx(Fit().add(*ys).wait(), rel=1e-4)


@pytest.mark.parametrize("window", [None, HOUR])
def test_the_state_stays_small(window):
    fit = Fit(window=window)
    for count in (500, 900, 700, 800, 20_000):
        fit.restart().add(*discharge(count))
    assert len(json.dumps(fit.forecaster.save())) < 10_000


@pytest.mark.parametrize("window", [None, HOUR])
@pytest.mark.parametrize("noise", [0, 1])
def test_noise_and_a_flat_level_give_no_confident_time(window, noise):
    rng, waits = random.Random(2), []
    for _ in range(5):
        fit = Fit(window=window).add(10.1, 10.1)
        waits += [fit.add(10.1 + rng.gauss(0, noise)).wait() for _ in range(400)]
    waits = [wait for wait in waits if wait]
    assert all(wait.high > 10 * wait.low or wait.high == inf for wait in waits)
    assert sum(wait.high < inf for wait in waits) <= noise * len(waits) / 500
    assert sum(wait.likely < inf for wait in waits) <= noise * len(waits) / 30


@pytest.mark.parametrize("before", [80, 700, 701, 702, 703])
@pytest.mark.parametrize("noise", [0, 2])
def test_one_step_stops_giving_a_short_time_within_a_quarter_of_the_window(before, noise):
    rng = random.Random(3)
    fit = Fit(window=HOUR).add(*(rng.gauss(5000, noise) for _ in range(before)))
    waits = [fit.add(rng.gauss(4700, noise)).wait() for _ in range(300)]
    assert all(wait.likely > DAY for wait in waits[14:])


def test_a_leak_from_a_flat_level_soon_gives_a_short_time():
    rng = random.Random(4)
    fit = Fit(window=HOUR).add(*(rng.gauss(5000, 2) for _ in range(700)))
    wait = fit.add(*(rng.gauss(5000 - 10 * i, 2) for i in range(15))).wait()
    assert wait.likely < 3 * 486 * MINUTE


def test_a_level_that_has_stopped_is_not_heading_there():
    assert Fit().add(*range(300, 100, -1), *[100] * 100).wait().likely == inf


def test_after_months_of_ups_and_downs_it_follows_the_present():
    fit = Fit(window=6 * HOUR, every=10 * MINUTE)
    for cycle in range(60):
        fit.add(*(100 + i for i in range(60)))
        assert fit.wait().likely == inf
        fit.add(*(160 - i for i in range(40)))
        assert fit.wait().likely == pytest.approx(121 * fit.every, rel=0.1), cycle
        fit.add(*(120 - i for i in range(20)))


@pytest.mark.parametrize(("habit", "noise", "step"), [(4, 0, 0.01), (8, 3, 10), (0, 0, 20)])
def test_daily_habits_and_coarse_readings_do_not_swing_a_tanks_forecast(habit, noise, step):
    rng, fit = random.Random(6), Fit(window=14 * DAY, every=HOUR)
    for hour in range(24 * 70):
        level = 2400 - hour + habit * sin(2 * pi * hour / 24) + rng.gauss(0, noise)
        fit.add(round(level / step) * step)
        if hour > 24 * 7:
            assert fit.wait().likely == pytest.approx((2400 - hour) * HOUR, rel=0.05)


def test_a_second_step_clears_as_soon_as_the_first():
    fit = Fit(window=HOUR).add(*[5000] * 300, *[4700] * 120, *[4400] * 14)
    assert all(fit.add(4400).wait().likely > DAY for _ in range(300))


def test_after_a_refill_or_unknown_gaps_the_windows_line_answers():
    forecaster, now, level = Forecaster(0, -1, 14 * DAY), 0, 2000.0
    for day in range(40):
        if day == 20:
            level += 500
            forecaster.begin_run()
            forecaster.begin_run()
        for _ in range(16):
            now, level = now + HOUR, level - 1
            forecaster.update([now], [level])
            line = Line(-1 / HOUR, 0.01 / HOUR, level, min(now - HOUR, 14 * DAY))
            assert forecaster.wait(now, line).likely == pytest.approx(level * HOUR)
        forecaster.skip_unknown_gap()
        level -= 8


def test_a_level_that_is_refilled_again_and_again_may_never_get_there():
    forecaster, line, highs = Forecaster(0, -1, 14 * DAY), Line(-1 / HOUR, 0, 90, 14 * DAY), []
    for day in range(3):
        forecaster.update([day * DAY + hour * HOUR for hour in range(24)], range(113, 89, -1))
        highs.append(forecaster.wait(day * DAY + 23 * HOUR, line).high)
        forecaster.begin_run()
    assert highs[0] == highs[1] < highs[2] == inf


def test_a_sudden_loss_is_left_to_the_windows_line_for_a_fifth_of_the_window():
    fit = Fit(window=HOUR).add(*[5000] * 80)
    waits = [fit.add(4700).wait() for _ in range(14)]
    assert waits == [None] * 12 + [Wait(inf, inf, inf)] * 2


def test_it_counts_down_and_notices_that_it_is_overdue():
    fit = Fit().add(*range(100, 9, -1))
    assert fit.wait(4 * MINUTE).likely == pytest.approx(6 * MINUTE)
    late = fit.wait(30 * MINUTE)
    assert late == (pytest.approx(20 * MINUTE), 0, inf)


@pytest.mark.parametrize("window", [None, HOUR])
@pytest.mark.parametrize(("count", "start"), [(400, 0), (200, 0), (800, 0), (400, 0.15)])
def test_an_earlier_run_foretells_the_knee_at_any_pace_or_start(window, count, start):
    fit = Fit(window=window).add(*discharge(400), 0.5, 1.0).restart().add(1.0).restart()
    ys = discharge(count, start)
    left = round(0.4 * count)
    wait = fit.add(*ys[: -1 - left]).wait()
    assert wait.likely == pytest.approx(left * MINUTE, rel=0.1)
    assert holds(wait, left * MINUTE)
    assert wait.high < 1.5 * wait.low


def test_earlier_runs_serve_another_level_after_a_restart():
    saved = Fit().add(*discharge(400)).restart().forecaster.save()
    fit, ys = Fit(0.3), discharge(400)
    fit.forecaster.load(json.loads(json.dumps(saved)))
    truth = (next(i for i, y in enumerate(ys) if y <= 0.3) - 199) * MINUTE
    assert fit.add(*ys[:200]).wait().likely == pytest.approx(truth, rel=0.05)


def test_a_run_that_fell_short_teaches_nothing():
    ys = discharge(400)
    assert Fit().add(*ys[:380]).restart().add(*ys[:200]).wait() == Fit().add(*ys[:200]).wait()


SHAPES = {
    "line": [1 - i / 400 for i in range(402)],
    "decay": [(exp(-i / 200) - exp(-2)) / (1 - exp(-2)) for i in range(402)],
    "speeding up": [1 - (i / 400) ** 2 for i in range(402)],
    "knee": discharge(400),
}


@pytest.mark.parametrize("first", SHAPES)
@pytest.mark.parametrize("second", SHAPES)
def test_an_unlike_run_does_not_mislead(first, second):
    for done in (100, 200, 300):
        ys, truth = SHAPES[second][: done + 1], (400 - done) * MINUTE
        wait = Fit().add(*SHAPES[first]).restart().add(*ys).wait()
        assert holds(wait, truth) or not holds(Fit().add(*ys).wait(), truth)
        assert holds(wait, truth) or wait.high > 2 * wait.low
        if second == "line":
            assert wait.likely == pytest.approx(truth, rel=0.001)


@pytest.mark.parametrize("size", [1e-300, 1e-90, 1e90, 1e300, 1.7e308])
def test_extreme_readings_give_an_ordered_range_or_none(size):
    rng, forecaster = random.Random(5), Forecaster(0, 0, None)
    for i in range(600):
        if i % 200 == 0:
            forecaster.begin_run()
        forecaster.update([i // 3 * 1000], [size * (0.9 - i % 200 / 190 + rng.random() / 100)])
        wait = forecaster.wait(i // 3 * 1000, Line(-size / 7e4, size / 1e7, size / 2, 1e4))
        assert wait is None or 0 <= wait.low <= wait.likely <= wait.high


def test_a_declared_models_range_widens_with_reach_and_error():
    near, far = range_around(HOUR, 10 * HOUR, 0.05), range_around(HOUR, HOUR / 10, 0.05)
    assert far.low < near.low < near.likely == HOUR < near.high < far.high < inf
    assert range_around(HOUR, HOUR, 0.6).high == inf
    assert range_around(inf, HOUR, 0.1) == Wait(inf, inf, inf)
