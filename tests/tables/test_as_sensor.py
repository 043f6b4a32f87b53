"""Which column a replay takes for which channel, and what it takes for an outage."""

from itertools import accumulate

import pytest

from tests.tables.test_formats import each_row

THERMOMETER = {"sensor": "driver: tmp102", "channel": "temperature"}


@pytest.mark.parametrize(
    ("header", "pattern"),
    [
        ("_start,_time,_temperature", "2026-01-01T00:00:00Z,{t},{y}"),
        ('#,time,"Temp, °C (S/N: 1)",End', "{i},{t},{y},"),
        ("time,temp_C,hum", "{t},{y},40"),
        ("time,reading,unused", "{t},{y},"),
        ("Year,Month,Day,Hour,Minute,reading", "{t:%Y,%m,%d,%H,%M},{y}"),
    ],
)
def test_the_time_and_the_channel_are_found(replay, header, pattern):
    content = each_row(pattern, header.replace("#", '"#"') + "\n")
    assert replay(content, **THERMOMETER)[-1]["slope"] == "2"


def test_columns_can_be_said(replay):
    content = each_row("{t:%Y-%m-%d},{i},{t},{y},{i}", "day,n,when,Probe 1,Probe 2\n")
    assert "--column s.temperature=COL" in replay(content, **THERMOMETER)[1]
    for said in ("temperature=probe 1", "S.Temperature=4"):
        lines = replay(content, "--column", said, "--column", "time=when", **THERMOMETER)
        assert (lines[-1]["slope"], lines[-1]["value"]) == ("2", "17.5")
    assert "did you mean 'temperature'" in replay(content, "--column", "tempr=4", **THERMOMETER)[1]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [("Temperature_Fahrenheit", ""), ("tempF", ""), ("temp_degF", ""), ("temperature", " °F")],
)
def test_another_unit_is_refused_wherever_it_is_written(replay, heading, cell):
    code, message = replay(each_row("{t},{y}" + cell, f"time,{heading}\n"), **THERMOMETER)
    assert code == 2 and "not °C" in message


def outages(replay, gaps):
    rows = "".join(f"{second},{i}\n" for i, second in enumerate(accumulate(gaps)))
    lines = replay(f"seconds,value\n{rows}", window="1h")
    return sum(line.get("event") == "alarm" and line["state"] == "on" for line in lines), lines


def test_a_heartbeat_is_no_outage(replay):
    count, lines = outages(replay, [300] * 20 + [5] * 90 + [300] * 20)
    assert (count, lines[-1]["state"]) == (0, "ok")
    assert len(lines) > 200, "it still reports each minute"


@pytest.mark.parametrize(
    ("gaps", "count"),
    [
        ([300] * 20 + [5] * 90 + [3000] + [300] * 20, 1),
        (([10] * 50 + [3600]) * 6 + [10], 6),
        ([60] * 50 + [900, 2000, 600] + [60] * 50, 3),
    ],
    ids=["beside a heartbeat", "regular", "running"],
)
def test_a_true_outage_is_one(replay, gaps, count):
    assert outages(replay, gaps)[0] == count
