"""The daemon's notices on the simulated clock, with the child process stood in for."""

import errno
import shutil
from itertools import pairwise
from types import SimpleNamespace

import pytest

from pi_regress.cli.demo import RECIPES, stage
from pi_regress.config.values import NotifyConfig
from pi_regress.notices import outbox
from pi_regress.notices.sender import Outcome, Sender
from pi_regress.notices.text import alarm_notice
from pi_regress.storage import files
from tests.notices.conftest import FREEZER
from tests.rig import GAUGE
from tests.runtime.test_disk import break_disk

A, B = "a://one", "b://two"


@pytest.fixture
def post(rig, tmp_path, monkeypatch):
    post = SimpleNamespace(down=set(), tries=[], got={A: [], B: []}, refuses=lambda _: False)

    def send(self, notice, address=None):
        url = self.recipient.url
        post.tries.append((url, rig.clock.elapsed))
        if url in post.down:
            return Outcome("down")
        if post.refuses(notice):
            return Outcome("refused", is_refused=True)
        post.got[url].append(notice)
        return Outcome("")

    monkeypatch.setattr(Sender, "send", send)
    post.states = lambda url: [notice.title.split()[-1] for notice in post.got[url]]
    (tmp_path / "urls").write_text(f"{A}\n{B}\n")
    return post


def warm_between(rig, *spans):
    rig.gauge(lambda t: 200 if any(start <= t < end for start, end in spans) else 0)
    rig.begin(FREEZER)


def test_the_text_stands_alone(rig, post):
    rig.gauge(lambda t: 2 * t)
    rig.begin(FREEZER)
    rig.run_for(55)
    (notice,) = post.got[A]
    condition, reading, trend, forecast, time = notice.body.splitlines()
    assert notice.title == "cellar: alarm warm is ON"
    assert condition == "Alarm when: the reading is above 100 L"
    assert reading.startswith("<b>Ice</b> & co (gauge.a0): 10") and reading.endswith(" L")
    assert trend.startswith("Trend: rising, ↑120") and trend.endswith("L/min")
    assert forecast.startswith("900 L in about 6") and "Jan 2027" in time


def test_a_result_is_sent_and_a_silent_sensor_is_named(rig, post):
    rig.gauge(lambda t: 500 - t)
    rig.begin(
        GAUGE
        + "fits: {leak: {y: gauge, window: run, length: 20s, per: s, pass: {slope_above: -0.5}},"
        + " level: {y: gauge}}\nalarms: {quiet: {fit: level, stale: true}}\n"
        + "notify: {urls_file: urls, name: bench}"
    )
    rig.run_for(25)
    rig.bus(1).chips.pop(0x48)
    rig.clock.trusted = False
    rig.run_for(60)
    result, silence = post.got[A]
    assert (result.title, result.kind) == ("bench: leak run 1: FAIL", "failure")
    assert "Trend: falling, ↓" in result.body and "slope below -0.5" in result.body
    assert "readings stop\nSensor gauge: " in silence.body and "no reading" in silence.body


@pytest.mark.parametrize("recipe", sorted(path.stem for path in RECIPES.glob("*.yaml")))
def test_every_recipes_alarms_and_fits_can_be_put_in_words(tmp_path, recipe):
    from pi_regress.config.values import AlarmConfig

    world, _ = stage(recipe, tmp_path / "demo", tmp_path / "sys")
    config = world.daemon.config
    stale = {n: AlarmConfig(n, n, "stale", None, None, 0, None, None) for n in config.fits}
    config = config._replace(notify=NotifyConfig(None, "box"), alarms=stale | config.alarms)
    for seconds in (0.01, 30):
        world.run_for(seconds)
        status = world.daemon.status()
        for name in config.alarms:
            event = {"alarm": name, "state": "on", "time": status["time"]}
            body = alarm_notice(config, event, status).body
            assert "Trend: " in body and "None" not in body
    world.kill()


def test_a_failed_url_is_tried_less_and_less_often_and_holds_up_no_other(rig, post):
    post.down = {A}
    warm_between(rig, (10, 1500))
    rig.run_for(1200)
    times = [time for url, time in post.tries if url == A]
    assert [round(b - a) for a, b in pairwise(times)] == [10, 20, 40, 80, 160, 300, 300]
    assert post.states(B) == ["ON"]
    rig.run_for(400)
    post.down = set()
    rig.run_for(300)
    assert post.states(A) == post.states(B) == ["ON", "off"]
    events = [(e["event"], e["line"]) for e in rig.logged() if "notify" in e.get("event", "")]
    assert events == [("notify_down", "1"), ("notify_up", "1")]


def test_what_waits_survives_a_power_cut_and_nothing_comes_twice(rig, post, tmp_path):
    post.down = {A}
    warm_between(rig, (10, 20), (30, 9999))
    rig.run_for(40)
    folder = rig.log_dir / "notices"
    assert folder.stat().st_mode & 0o077 == 0
    shutil.copytree(folder, tmp_path / "at the cut")
    rig.reboot(off_for=60)
    shutil.copytree(tmp_path / "at the cut", folder, dirs_exist_ok=True)
    (tmp_path / "urls").write_text(f"{B}\n{A}\n")
    post.down = set()
    rig.begin()
    rig.run_for(20)
    assert post.states(A) == post.states(B) == ["ON", "off", "ON"]


@pytest.mark.parametrize("at_first", ["a://mistyped", ""])
def test_a_corrected_file_gets_what_waited(rig, post, tmp_path, at_first):
    (tmp_path / "urls").write_text(at_first)
    post.down = {at_first}
    warm_between(rig, (10, 9999))
    rig.run_for(20)
    rig.stop()
    assert len(rig.logged(event="notify_down")) == 1
    (tmp_path / "urls").write_text(A)
    rig.begin()
    rig.run_for(5)
    assert post.states(A) == ["ON"]


def test_the_queue_is_bounded_and_says_what_it_dropped(rig, post, monkeypatch):
    monkeypatch.setattr(outbox, "MOST_WAITING", 2)
    post.down = {A}
    warm_between(rig, (10, 20), (30, 9999))
    rig.run_for(40)
    post.down = set()
    rig.run_for(100)
    assert post.states(A) == ["off", "ON"] and len(post.got[B]) == 3
    assert ["dropped unsent: 1" in notice.body for notice in post.got[A]] == [True, False]


def test_a_full_card_stops_no_notice_and_a_restart_on_it_loses_none(
    rig, post, monkeypatch, tmp_path
):
    def replace(path, data, replace=files.replace):
        if rig.log_dir in path.parents:
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(path, data)

    (tmp_path / "run").mkdir()
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(tmp_path / "run"))
    warm_between(rig, (60, 70))
    rig.run_for(5)
    post.down = {B}
    break_disk(monkeypatch, errno.ENOSPC)
    monkeypatch.setattr(files, "replace", replace)
    rig.run_for(75)
    assert post.states(A) == ["ON", "off"] and "not being saved" in post.got[A][0].body
    rig.kill()
    post.down = set()
    rig.begin()
    rig.run_for(5)
    assert post.states(A) == post.states(B) == ["ON", "off"]


def test_a_power_cut_on_a_full_card_brings_back_nothing_that_was_sent(rig, post, monkeypatch):
    def replace(path, data):
        raise OSError(errno.ENOSPC, "No space left on device")

    post.down = {A, B}
    warm_between(rig, (10, 20))
    rig.run_for(40)
    with monkeypatch.context() as patch:
        patch.setattr(files, "replace", replace)
        post.down = {B}
        rig.run_for(60)
        rig.reboot(off_for=60)
    post.down = set()
    rig.begin()
    rig.run_for(20)
    assert post.states(A) == post.states(B) == ["ON", "off"]


@pytest.mark.parametrize(
    ("refuses", "title"),
    [
        (
            lambda notice: "ON" in notice.title and "Trend" in notice.body,
            "cellar: alarm warm is ON",
        ),
        (lambda notice: "ON" in notice.title, "pi-regress has news"),
    ],
)
def test_a_text_that_is_always_refused_gives_way_to_a_plainer_one(rig, post, refuses, title):
    post.refuses = refuses
    warm_between(rig, (10, 200))
    rig.run_for(75)
    assert post.got[A] == []
    rig.run_for(150)
    plain, off = post.got[A]
    assert (plain.title, off.title) == (title, "cellar: alarm warm is off")
    assert "refused the full text" in plain.body and "Jan 2027" in plain.body
    assert "Trend" in off.body


def test_a_url_that_refuses_every_text_loses_none(rig, post):
    post.refuses = lambda _: True
    warm_between(rig, (10, 20))
    rig.run_for(1000)
    post.refuses = lambda _: False
    rig.run_for(300)
    assert post.states(A) == ["ON", "off"] and all("Trend" in each.body for each in post.got[A])


@pytest.mark.parametrize("damage", ["", "[]", '{"notices": [1]}', "\0\0"])
def test_a_damaged_queue_stops_nothing(rig, post, damage):
    (rig.log_dir / "notices").mkdir(parents=True)
    (rig.log_dir / "notices/queue.json").write_text(damage)
    warm_between(rig, (10, 99))
    rig.run_for(20)
    assert post.states(A) == ["ON"] and "unreadable" in rig.logged(event="notify_down")[0]["cause"]


@pytest.mark.parametrize("restarts", [False, True])
def test_a_flapping_alarm_is_summed_up(rig, post, restarts):
    warm_between(rig, *((t, t + 10) for t in range(10, 410, 20)), (1200, 1300))
    rig.run_for(450)
    assert post.states(A) == ["ON", "off", "ON", "off", "ON"]
    assert "summed up" in post.got[A][-1].body
    if restarts:
        rig.stop()
        rig.begin()
    rig.run_for(650)
    assert post.states(A)[5:] == ["off"] and "changed 35 times" in post.got[A][-1].body
    rig.run_for(105)
    assert post.states(A)[5:] == ["off", "ON"]


def test_an_alarm_that_never_settles_is_told_of_hourly(rig, post):
    warm_between(rig, *((t, t + 100) for t in range(100, 4500, 200)))
    rig.run_for(4500)
    assert post.states(A)[4:] == ["ON", "ON"] and " times since" in post.got[A][-1].body
