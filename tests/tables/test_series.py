"""Several series in one table, clocks that go back, and options that settle them."""

import json
import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from pi_regress.tables import source

START = datetime(2026, 6, 1, tzinfo=UTC)
BERLIN = ("--timezone", "Europe/Berlin")


def at(minutes):
    return f"{START + timedelta(minutes=minutes):%Y-%m-%dT%H:%M:%SZ}"


def table(rows, header="time,place,value"):
    return f"{header}\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def two_series(count=12, lag=0):
    """One rises by 6 an hour, and the other falls by 3."""
    loft = [(at(10 * i), "loft", 20 + i) for i in range(count)]
    return loft + [(at(10 * i + lag), "cellar", 8 - i / 2) for i in range(count)]


ORDERS = {
    "blocks": list,
    "by time": sorted,
    "newest first": lambda rows: sorted(rows, reverse=True),
    "shuffled": lambda rows: random.Random(1).sample(rows, len(rows)),
}


@pytest.mark.parametrize("lag", [0, 1])
@pytest.mark.parametrize("order", ORDERS)
def test_series_are_refused_and_then_told_apart(fit, replay, order, lag):
    content = table(ORDERS[order](two_series(lag=lag)))
    for code, message in (fit(content, "time", "value"), replay(content)):
        assert code == 2 and "--by place" in message and "--where place=" in message
    by = fit(content, "time", "value", "--by", "place")
    assert {k: (v["n"], v["slope"]) for k, v in by.items()} == {"loft": (12, 6), "cellar": (12, -3)}
    assert fit(content, "time", "value", "--where", "Place=LOFT") == by["loft"]
    assert replay(content, "--where", "s.place=cellar")[-1]["slope"] == "-3"
    slopes = {line["series"]: line.get("slope") for line in replay(content, "--by", "place")}
    assert slopes == {"loft": "6", "cellar": "-3"}
    assert fit(content, "time", "value", "--pool")["n"] == 24
    assert fit(content, "time,place", "value")["slope"] == pytest.approx(1.5)


@pytest.mark.parametrize("lag", [0, 1])
@pytest.mark.parametrize("order", ["blocks", "by time"])
def test_a_second_series_far_down_is_found(fit, monkeypatch, order, lag):
    monkeypatch.setattr(source, "CHUNK", 6000)
    rows = two_series(1000, lag)
    assert "--by place" in fit(table(ORDERS[order](rows[:1000] + rows[1700:])), 1, 3)[1]


def test_probes_that_agree_are_known_by_their_columns_name(fit):
    rows = [(at(i), 1 + i % 2, 20 + i / 100) for i in range(20)]
    assert "--by sensor_id" in fit(table(rows, "time,sensor_id,value"), 1, 3)[1]


def test_a_text_column_comes_before_a_number_in_the_blame(fit):
    rows = [(int(place == "loft"), time, place, y) for time, place, y in two_series()]
    assert "--by _field" in fit(table(rows, "table,_time,_field,_value"), "_time", "_value")[1]


def test_unix_times_with_no_header(fit):
    rows = [(1_770_000_000 + 7200 * i, p, i * k) for p, k in (("a", 1), ("b", 2)) for i in range(5)]
    assert "column 2 splits" in fit(table(rows, ""), 1, 3, "--per", "d")[1]
    by = fit(table(rows, ""), 1, 3, "--per", "d", "--by", 2)
    assert [each["slope"] for each in by.values()] == [12, 24]


@pytest.mark.parametrize("run", [1, 2, 7, 30])
@pytest.mark.parametrize("order", ORDERS)
def test_a_status_beside_one_series_is_no_split(fit, order, run):
    rows = [(at(i), ("on", "off")[i // run % 2], i) for i in range(60)]
    assert fit(table(ORDERS[order](rows), "time,heater,value"), 1, 3)["slope"] == 60


def test_a_status_that_sets_the_level_is_no_split(fit):
    rows = [(at(i), ("on", "off")[i // 6 % 2], 2000 * (i // 6 % 2)) for i in range(60)]
    assert fit(table(rows, "time,heater,watts"), 1, 3)["n"] == 60


def test_a_series_of_words_does_not_stop_the_others(fit):
    content = table([(at(i), "door", "open") for i in range(200)] + two_series())
    by = fit(content, "time", "value", "--by", "place")
    assert (by["door"], by["loft"]["slope"], by["cellar"]["skipped"]) == (None, 6, 0)


@pytest.mark.parametrize("labels", [("1.1", "1.10"), ("1", "1.000")])
def test_labels_that_differ_by_zeros_are_different_series(fit, labels):
    rows = [(x, label, x * slope) for slope, label in enumerate(labels, 1) for x in range(4)]
    by = fit(table(rows, "x,plot,y"), "x", "y", "--by", "plot")
    assert [by[label]["slope"] for label in labels] == [1, 2]


def test_where_shows_how_the_file_writes_a_decimal(fit):
    content = "x,dose,y\n1,2.50,2\n2,2.50,3\n3,5.00,5\n"
    assert "2.50" in fit(content, "x", "y", "--where", "dose=2.5")[1]


def test_where_says_that_its_column_is_empty(fit):
    content = "x,dose,y\n1,,2\n2,,3\n3,,5\n"
    assert "dose: that column is empty" in fit(content, "x", "y", "--where", "dose=2")[1]


def test_where_takes_several_values_and_names_an_unknown_one(fit, replay):
    content = table(two_series())
    both = ("--where", "place=loft", "--where", "place=cellar", "--pool")
    assert fit(content, 1, 3, *both)["n"] == 24
    for _, message in (fit(content, 1, 3, "--where", "2=lof"), replay(content, "--where", "2=lof")):
        assert "did you mean 'loft'" in message
    assert "--where place=loft" in fit(content, "time", "loft")[1]


def test_by_reads_a_test_file_and_draws_a_plot_for_each(fit, saved, tmp_path):
    pytest.importorskip("matplotlib")
    content = table(two_series()).replace("loft", "../loft")
    options = ("--by", 2, "--test", saved(content, "test.csv"), "--plot", tmp_path / "p.svg")
    assert [each["test"]["mse"] for each in fit(content, 1, 3, *options).values()] == [0, 0]
    assert sorted(path.name for path in tmp_path.glob("*.svg")) == ["p-_loft.svg", "p-cellar.svg"]


@pytest.mark.parametrize("chunk", [source.CHUNK, 60])
@pytest.mark.parametrize("times", [[*range(9), *range(5)], [*range(50, 59), *range(5)]])
def test_a_counter_that_starts_again_is_refused(fit, replay, monkeypatch, times, chunk):
    monkeypatch.setattr(source, "CHUNK", chunk)
    content = table([(1000 * t, i) for i, t in enumerate(times)], "millis,value")
    for code, message in (fit(content, 1, 2), replay(content)):
        assert code == 2 and "line 11: 'millis' starts again" in message
    assert replay(content, "--pool")[-1]["n"] == "14"


def test_dates_that_repeat_are_refused_in_one_file_or_two(fit, cli, saved):
    one = [(at(i), i) for i in range(9)]
    assert "line 11" in fit(table(one + one[2:], "time,y"), 1, 2)[1]
    files = [saved(table(one, "time,y"), name) for name in ("a.csv", "b.csv")]
    assert "b.csv, line 2" in cli("fit", *files, "--x", 1, "--y", 2).err


@pytest.mark.parametrize(
    "minutes",
    [
        [*range(20, 30), *range(10), *range(30, 40), *range(10, 20)],
        [*range(10), 11, 10, *range(12, 30), 31, 30],
        [i // 3 for i in range(30)],
    ],
    ids=["days out of order", "late rows", "coarse times"],
)
def test_mere_disorder_is_no_restart(fit, minutes):
    assert fit(table([(at(m), m) for m in minutes], "time,y"), 1, 2)["slope"] == 60


def local_log(day, minutes, zone="Europe/Berlin", form="%Y-%m-%d %H:%M:%S"):
    """It rises by 60 an hour, through the night."""
    start = datetime.fromisoformat(day).replace(tzinfo=ZoneInfo(zone)).astimezone(UTC)
    moments = ((start + timedelta(minutes=m), m) for m in range(0, 8 * 60, minutes))
    return [(moment.astimezone(ZoneInfo(zone)).strftime(form), m) for moment, m in moments]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("minutes", [1, 10, 30, 60])
def test_the_repeated_hour_is_named_and_a_zone_settles_it(fit, replay, minutes, step):
    content = table(local_log("2026-10-25", minutes)[::step], "time,value")
    for _, message in (fit(content, 1, 2), replay(content)):
        assert "the hour from 2026-10-25 02:00 comes twice" in message and "--timezone" in message
    found = fit(content, 1, 2, *BERLIN)
    assert (found["slope"], found["sse"], found["n"]) == (60, 0, 480 // minutes)
    assert replay(content, *BERLIN)[-1]["slope"] == "60"


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M %Z", "%d.%m.%Y %H:%M", "%Y%m%d%H%M%S"])
@pytest.mark.parametrize(
    ("day", "zone"),
    [
        ("2026-03-29", "Europe/Berlin"),
        ("2026-10-25", "Europe/London"),
        ("2026-03-29", "Europe/London"),
        ("2026-11-01", "America/New_York"),
        ("2026-04-05", "Australia/Sydney"),
    ],
)
def test_a_zone_holds_in_any_form_and_across_batches(fit, monkeypatch, day, zone, form):
    monkeypatch.setattr(source, "CHUNK", 150)
    found = fit(table(local_log(day, 10, zone, form), "time,y"), 1, 2, "--timezone", zone)
    assert (found["slope"], found["sse"], found["skipped"]) == (60, 0, 0)


def test_other_times_on_the_command_line_are_in_the_zone(fit):
    content = table(local_log("2026-07-01", 60), "time,y")
    found = fit(
        content, 1, 2, *BERLIN, "--from", "2026-07-01T05:00", "--predict", "2026-07-01T10:00"
    )
    assert (found["n"], found["predictions"][0]["value"]) == (3, 600)
    assert found["time_origin"] == "2026-07-01T05:00:00.000Z"


def test_a_time_that_the_zone_skipped_is_refused(fit):
    content = "time,y\n2026-03-29 01:30,1\n2026-03-29 02:30,2\n"
    assert "line 3: clocks in Europe/Berlin never showed" in fit(content, 1, 2, *BERLIN)[1]


@pytest.mark.parametrize(
    ("x", "option"),
    [
        ("load", ("--per", "d")),
        ("load", ("--dates", "day-first")),
        ("load", ("--dates", "unix")),
        ("load", BERLIN),
        ("time", BERLIN),
        ("time", ("--dates", "excel")),
        ("time", ("--sheet", "Data")),
    ],
)
def test_an_option_that_cannot_apply_is_refused(fit, x, option):
    code, message = fit(table([(at(i), i, i) for i in range(5)], "time,load,y"), x, "y", *option)
    assert code == 2 and option[0] in message and "cannot apply" in message


@pytest.mark.parametrize("option", [BERLIN, ("--by", "a"), ("--where", "a=b"), ("--column", "a=b")])
def test_options_for_tables_are_refused_on_the_record(replay, option):
    assert f"{option[0]} cannot apply" in replay(None, *option)[1]


def test_classify_takes_where(cli, saved):
    rows = [(room, i % 9, "yes" if i % 9 > 4 else "no") for i in range(40) for room in "ab"]
    path = saved(table(rows, "room,co2,full"))
    out = cli("classify", path, "--x", "co2", "--y", "full", "--where", "room=a", "--json").out
    assert json.loads(out)["n"] == 30
