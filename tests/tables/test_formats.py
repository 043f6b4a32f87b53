"""Workbooks, lines that name their values, makers' headers, encodings and damage."""

import io
import json
from datetime import datetime, time, timedelta

import openpyxl
import pytest

from pi_regress.tables import source

TIMES = [datetime(2026, 2, 17, 9) + timedelta(minutes=30 * i) for i in range(8)]


def each_row(pattern, header=""):
    """Eight rows in which `y` rises by 2 an hour."""
    rows = (pattern.format(t=t, y=10.5 + i, i=i) for i, t in enumerate(TIMES))
    return header + "".join(f"{row}\n" for row in rows)


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def brief(found):
    return found["n"], found["skipped"], found["slope"]


@pytest.mark.parametrize(
    ("content", "x", "y"),
    [
        (each_row('{{"at": "{t}", "ok": true, "temp": {y}, "more": {{"a": 1}}}}'), "at", "temp"),
        ("[\n" + each_row('{{"temp": {y}, "at": "{t}"}},') + "]\n", "at", "temp"),
        (each_row("{t:%H:%M:%S}.125 -> ADC: {i}, Air temp: {y}"), 1, "air temp"),
        (each_row("[{t}] Hum: 40 % Temp: {y} C"), 1, "temp"),
        (each_row("time={t:%FT%TZ} temp={y} n={i}"), "time", "temp"),
        (each_row("{t},{y},batt=3", "time,temp,note\n"), "time", "temp"),
        (each_row("{t:%Y %m %d %H %M} {y}", "Year Month Day Hour Min T\n"), "1,2,3,4,5", "T"),
        (each_row('"{t}",{i},{y}', '"TOA5","a","b","c","d","e"\n"TIMESTAMP","RECORD","T"\n"TS","RN","Deg C"\n"","","Avg"\n'), 1, 3),
        (each_row("{i},{t:%m/%d/%y %I:%M:%S %p},{y},", '"Title: x"\n"#","Date Time, GMT+01:00","Temp, °C (S/N: 1, S/N: 2)","End (S/N: 1)"\n'), 2, "temp"),
        (each_row("{t},{y},hut", "time,y,room\n").replace("12.5,hut", "12.5,h\0\0"), 1, 2),
    ],
    ids=range(10),
)  # fmt: skip
def test_loggers_forms(fit, content, x, y):
    assert brief(fit(content, x, y)) == (8, 0, 2)


def test_names_and_units_come_from_the_right_header_line(cli, saved):
    header = '"TOA5","a"\n"TIMESTAMP","RECORD","Air"\n"TS","RN","Deg C"\n"","","Avg"\n'
    out = cli("fit", saved(each_row('"{t}",{i},{y}', header)), "--x", 1, "--y", 3).out
    assert out.startswith("Air is rising: 2 ± 0 Deg C per h")


def test_an_offset_in_the_heading_counts(fit):
    found = fit(each_row("{t},{y}", '"Time, GMT-05:00",y\n'), 1, 2)
    assert found["time_origin"] == "2026-02-17T17:30:00.000Z"


def test_json_lines_keep_their_numbers_and_may_gain_keys(fit):
    lines = ['{"x": 0}', '{"x": 1, "y": 2}', "", '{"y": 4, "x": 2}', '{"x": 3, "y', '{"x":4,"y":8}']
    assert brief(fit("\n".join(lines), "x", "y")) == (3, 2, 2)
    assert fit("\n".join(lines[1:]), "x", "y")["first_skipped_line"] == 4


def test_json_that_is_not_in_lines_is_refused(fit):
    for indent in (None, 1):
        assert "one object on each line" in fit(json.dumps([{"x": 1}] * 3, indent=indent), 1, 2)[1]


def test_titles_do_not_pass_for_named_values(fit):
    titles = "Logger: A\nSerial: 12\nTemp: on\nInterval: 5\nTemp: 3 max\nOwner: x\n"
    assert brief(fit(f"{titles}x,temp\n1,2\n2,4\n3,6\n", "x", "temp")) == (3, 0, 2)


def test_a_workbook(fit, replay):
    rows = [["Pond"], [], ["time", "value", "note"], *([t, i] for i, t in enumerate(TIMES))]
    rows[5].append("two\nlines")
    book = workbook(Notes=[["by Ann"]], Data=[*rows, [TIMES[0], "#N/A"]])
    found = fit(book, "time", "value")
    assert (*brief(found), found["first_skipped_line"]) == (8, 1, 2, 12)
    assert replay(book)[-1]["slope"] == "2"


@pytest.mark.parametrize("clock", [lambda h: time(h), lambda h: timedelta(hours=h)])
def test_a_workbooks_clocks(fit, clock):
    assert fit(workbook(A=[[clock(h), 3.125 * h] for h in range(1, 6)]), 1, 2)["slope"] == 3.125


def test_one_of_several_sheets_must_be_chosen(fit):
    book = workbook(One=[[1, 1], [2, 2]], Two=[[1, 5], [2, 10]])
    assert "One, Two; choose one with --sheet" in fit(book, 1, 2)[1]
    assert fit(book, 1, 2, "--sheet", "two")["slope"] == 5
    assert "unknown sheet" in fit(book, 1, 2, "--sheet", "x")[1]
    assert "cannot be read as an .xlsx" in fit(book[:-200], 1, 2)[1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_letters_far_down_stay_apart(fit, encoding):
    rooms = ["Bad"] * 9000 + ["Küche", "Köche", "€"] * 3
    content = "x,room,y\n" + "".join(f"{i},{room},{i}\n" for i, room in enumerate(rooms))
    terms = fit(content.encode(encoding), "x,room", "y")["terms"]
    assert terms[2:] == ["room=Köche", "room=Küche", "room=€"]


@pytest.mark.parametrize("chunk", [source.CHUNK, 900])
@pytest.mark.parametrize("pattern", ["{0},{1},{2}", "{0},{2},{1}", "{2},{0},{1}"])
@pytest.mark.parametrize(
    "notes", [{200: '"oops'}, {0: '"'}, {9: '"', 10: '"'}, {9: '"a', 30: '5"'}, {1999: '"a'}]
)
def test_stray_quotes_lose_no_row(fit, monkeypatch, notes, pattern, chunk):
    monkeypatch.setattr(source, "CHUNK", chunk)
    rows = [("x", "y", "note"), *((i, 3 * i, notes.get(i, "ok")) for i in range(2000))]
    assert brief(fit("".join(pattern.format(*r) + "\n" for r in rows), "x", "y")) == (2000, 0, 3)


def test_a_row_torn_inside_its_quotes_is_skipped(fit):
    assert brief(fit('x,y\n"1","2"\n"2","4\n"3","6"\n"4","8"\n"5","1', "x", "y")) == (3, 2, 2)


def test_a_short_last_number_with_no_newline_is_a_reading(fit):
    found = fit("x,y\n0,95\n1,80\n2,62\n3,41\n4,22\n5,8", "x", "y")
    assert brief(found) == (6, 0, pytest.approx(-18))


def test_cells_after_nuls_may_be_another_rows(fit):
    assert brief(fit("x,note,y\n1,a,2\n2,a,4\n3,a\0\0\0,99\n4,a,8\n", "x", "y")) == (3, 1, 2)


@pytest.mark.parametrize("first_wide", [3, 5])
def test_columns_that_were_added_later(fit, first_wide):
    lines = each_row("{t},{y}").splitlines()
    content = "".join(f"{line}{',7,8' * (i >= first_wide)}\n" for i, line in enumerate(lines))
    assert brief(fit(content, 1, 2)) == (8, 0, 2)


def test_unquoted_decimal_commas_do_not_pass_for_added_columns(fit):
    rows = [f"{x},{2 * x}" for x in range(6)] + ["6,12,5", "7,14,5", "8,16,5"]
    assert brief(fit("x,y\n" + "\n".join(rows), "x", "y")) == (6, 3, 2)


def test_a_new_header_that_moves_a_column_is_refused(fit):
    content = "x,y\n" + "1,2.0\n2,4.0\n" * 3 + "x,new,y\n" + "3,0.5,6.0\n" * 3
    assert "line 8 repeats the header in another order" in fit(content, "x", "y")[1]


def test_a_header_alone(fit):
    assert "a header and no rows" in fit("Time,Probe 1,Probe 2\n", "time", "probe 1")[1]


@pytest.mark.parametrize("between", [",", "\t", " "])
def test_too_many_columns_are_refused(fit, between):
    code, message = fit((between.join("1" * 100_000) + "\n") * 3, 1, 2)
    assert code == 2 and "100,000 columns are over the limit of 10,000" in message


def test_the_limits_hold_far_down_and_in_json(fit):
    rows = "x,y,note\n" + "1,2.5,a\n2,3.5,a\n" * 100
    assert "line 202: a cell is longer" in fit(f"{rows}3,4,{'a' * 200_000}\n4,5,a\n", 1, 2)[1]
    assert "line 202: 100,001 columns" in fit(f"{rows}{'1,' * 100_000}\n", 1, 2)[1]
    wide = json.dumps({f"k{i}": i for i in range(20_000)})
    assert "limit of 10,000" in fit(wide, 1, 2)[1]


@pytest.mark.parametrize("escape", ["\x1b[2J", "\x1b]0;title\x07", "\x9b31m", "\u202e"])
def test_no_escape_sequence_reaches_the_terminal(cli, saved, escape):
    rows = "".join(f"{i // 2},{escape}{'ab'[i % 2]},{i % 5}\n" for i in range(12))
    path = saved(f"time,kind{escape},y{escape} (m{escape})\n{rows}")
    for options in (
        ("fit", "--x", "1,2", "--y", 3),
        ("fit", "--x", 1, "--y", 3),
        ("fit", "--x", 1, "--y", 3, "--by", 2),
        ("fit", "--x", 1, "--y", 3, "--where", "2=zzzzzzzzzzzzzzz"),
        ("fit", "--x", 1, "--y", "zzz"),
        ("classify", "--x", 3, "--y", 2),
    ):
        _, out, err = cli(*options, path)
        assert "\ufffd" in out + err and (out + err).replace("\n", "").isprintable()
