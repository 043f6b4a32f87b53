"""Two tables, saved in every way that people save them."""

import bz2
import gzip
import json
import lzma
import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone

import pytest

from pi_regress.tables import source
from tests.conftest import PROJECT

rng = random.Random(1)
LOG = [
    (
        datetime(2026, 1, 11, 23, 30, tzinfo=UTC) + timedelta(minutes=97 * i),
        round(1013 - i / 3 + rng.random(), 2),
    )
    for i in range(40)
]
LAB = [(round(0.5 * i - 3, 1), round(2.25 * i - 20 + rng.gauss(0, 1), 3)) for i in range(25)]
TABLES = {
    "log": (["time", "pressure"], [[f"{t:%Y-%m-%d %H:%M:%S}", f"{p:.2f}"] for t, p in LOG]),
    "lab": (["load", "strain"], [[f"{x:.1f}", f"{y:.3f}"] for x, y in LAB]),
}


def text(header, rows, between=","):
    return "".join(between.join(row) + "\n" for row in [header, *rows] if row is not None)


def commas(rows, pattern="{}"):
    return [[pattern.format(cell.replace(".", ",")) for cell in row] for row in rows]


FORMS = {
    **{
        f"by {name}": lambda h, r, d=d: text(h, r, d)
        for name, d in {
            "semicolon": ";",
            "tab": "\t",
            "bar": "|",
            "space": " ",
            "spaces": "   ",
            "comma and space": ", ",
        }.items()
    },
    "decimal commas": lambda h, r: text(h, commas(r), ";"),
    "decimal commas and tabs": lambda h, r: text(h, commas(r), "\t"),
    "quoted decimal commas": lambda h, r: text(h, commas(r, '"{}"')),
    "bom and crlf": lambda h, r: text(h, r).replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": lambda h, r: text(h, r).replace("\n", "\r"),
    "utf-16": lambda h, r: text(h, r, "\t").encode("utf-16"),
    "windows-1252": lambda h, r: text([h[0], f"{h[1]} (µm/°C)"], r).encode("cp1252"),
    "titles": lambda h, r: "Bench 3, second try\nInterval,10\n\n" + text(h, r),
    "comments": lambda h, r: "# by logger 2.1\n# " + text(h, [*r[:9], ["# restarted"], *r[9:]]),
    "blank rows": lambda h, r: "\n" + text(h, [*r[:9], [""], ["", ""], *r[9:]]) + "\n\n",
    "repeated header": lambda h, r: text(h, [*r[:9], h, *r[9:]]),
    "units row": lambda h, r: text(h, [["s", "hPa"], *r]),
    "units in cells": lambda h, r: text(h, [[x, f"{y} hPa"] for x, y in r]),
    "row names": lambda h, r: text(
        [f'"{n}"' for n in h], [[f'"{i + 140}"', *row] for i, row in enumerate(r)]
    ),
    "index column": lambda h, r: text(["", *h], [[str(i), *row] for i, row in enumerate(r)]),
    "trailing commas": lambda h, r: text(h, [[*row, ""] for row in r]),
    "notes": lambda h, r: text(
        [*h, "note"], [[*row, '"a, b\nc"' * (i == 7)] for i, row in enumerate(r)]
    ),
    "dashes for minus": lambda h, r: text(
        h, [[x, y.replace("-", "\N{EN DASH}\N{MINUS SIGN}"[len(x) % 2])] for x, y in r]
    ),
    "capitals": lambda h, r: text([f" {name.upper()} " for name in h], r),
    "no last newline": lambda h, r: text(h, r).rstrip(),
    **{
        packer.__name__: lambda h, r, p=packer: p.compress(text(h, r).encode())
        for packer in (gzip, bz2, lzma)
    },
}
WITH_A_BAD_ROW = {
    **{
        f"{cell!r} cell": lambda h, r, c=cell: text(h, [*r[:5], [r[5][0], c], *r[5:]])
        for cell in ("", "NaN", "ERR", "inf")
    },
    "broken first row": lambda h, r: text(h, [[r[0][0], "#VALUE!"], *r]),
    "short row": lambda h, r: text(h, [*r[:5], r[5][:1], *r[5:]]),
    "torn into the next": lambda h, r: text(h, [*r[:5], [r[5][0], "1" + r[6][0], r[6][1]], *r[5:]]),
    "torn last row": lambda h, r: text(h, r) + r[-1][0],
    "torn, with nuls": lambda h, r: text(h, r) + f"{r[-1][0]},1" + "\0" * 50,
    "total": lambda h, r: text(h, [*r, ["Total", "4000"]]),
}
DATES = {
    **{spec: lambda t, s=spec: t.strftime(s) for spec in (
        "%Y-%m-%dT%H:%M:%SZ", "%Y/%m/%d %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%d.%m.%y %H:%M",
        "%Y%m%d%H%M%S", "%Y%m%dT%H%M%S", "%Y%m%d_%H%M", "%d %b %Y %H:%M", "%a %b %d %H:%M:%S UTC %Y",
        '"%B %d, %Y %H:%M"',
    )},
    "offsets": lambda t: t.astimezone(timezone(timedelta(hours=1 + t.day % 2))).isoformat(),
    "unix": lambda t: f"{t.timestamp():.0f}",
    "unix ms": lambda t: f"{t.timestamp() * 1000:.0f}",
}  # fmt: skip


def answer(found):
    return [found[key] for key in ("n", "coefficients", "r2", "ci95")]


@pytest.mark.parametrize("chunk", [source.CHUNK, 400])
@pytest.mark.parametrize("form", [*FORMS, *WITH_A_BAD_ROW])
@pytest.mark.parametrize("table", TABLES)
def test_every_form_gives_the_clean_result(fit, monkeypatch, table, form, chunk):
    header, rows = TABLES[table]
    clean = fit(text(header, rows), *header)
    monkeypatch.setattr(source, "CHUNK", chunk)
    found = fit((FORMS | WITH_A_BAD_ROW)[form](header, rows), *header)
    assert (answer(found), found["skipped"]) == (answer(clean), form in WITH_A_BAD_ROW)


@pytest.mark.parametrize("table", TABLES)
def test_without_a_header_columns_have_numbers(fit, table):
    header, rows = TABLES[table]
    assert answer(fit(text(None, rows), 1, 2)) == answer(fit(text(header, rows), *header))
    assert "no header" in fit(text(None, rows), *header)[1]


@pytest.mark.parametrize("style", DATES)
def test_every_date_gives_the_clean_result(fit, style):
    header, rows = TABLES["log"]
    dated = [[DATES[style](moment), row[1]] for (moment, _), row in zip(LOG, rows, strict=True)]
    assert answer(fit(text(header, dated), *header)) == answer(fit(text(header, rows), *header))


@pytest.mark.parametrize("x", ["date", "time"])
def test_a_date_and_a_time_in_columns_of_their_own(fit, x):
    header, rows = TABLES["log"]
    apart = text(["date", *header], [[*row[0].split(), row[1]] for row in rows])
    assert answer(fit(apart, x, "pressure")) == answer(fit(text(header, rows), *header))


def test_a_clock_alone_passes_midnight(fit):
    assert fit("time,y\n23:00,1\n23:30,2\n0:00,3\n0:30,4\n", "time", "y")["slope"] == 2


def test_the_first_skipped_line_is_named(fit):
    assert fit("title\n\nx,y\n1,2\n\n2,\n3,4\n4,x\n5,7\n", "x", "y")["first_skipped_line"] == 6


@pytest.mark.parametrize(
    ("content", "option", "slopes"),
    [
        ("t,y\n01/02/2026,0\n01/03/2026,672\n", "--dates", {"day-first": 1, "month-first": 28}),
        ('t,y\n1,"1,000"\n2,"3,000"\n', "--decimal", {"comma": 2, "point": 2000}),
        ("t;y\n1;1.000\n2;3.000\n", "--decimal", {"point": 2, "comma": 2000}),
        ("t,y\n00:00,0\n00:30,1\n", "--dates", {"hh:mm": 2, "mm:ss": 120}),
        ("t,y\n26-03-14,0\n26-03-15,24\n", "--dates", {"year-first": 1}),
        ("t,y\n46024.5,0\n46025.5,24\n", "--dates", {"excel": 1, "none": 24}),
    ],
)
def test_ambiguity_is_refused_with_the_option_that_settles_it(fit, content, option, slopes):
    code, message = fit(content, "t", "y")
    assert code == 2 and all(f"{option} {choice}" in message for choice in slopes)
    assert {choice: fit(content, "t", "y", option, choice)["slope"] for choice in slopes} == slopes


def test_a_row_far_down_settles_an_ambiguity(fit):
    rows = [
        [f"{1 + i // 1440:02}/02/2026 {i // 60 % 24}:{i % 60:02}", str(i)] for i in range(18_000)
    ]
    assert fit(text(["t", "y"], rows), "t", "y")["slope"] == 60


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("x,y\n", "no rows"),
        (b"PK\x03\x04....", "save the sheet as CSV"),
        (gzip.compress(b"x,y\n1,2\n" * 99)[:-9], "damaged"),
        (random.Random(0).randbytes(3000), "table.csv"),
        ("x,y\n1,5,2,5\n2,5,3,5\n", "but its rows have 4"),
        ("x,y\n1,20 °C\n2,70 °F\n3,20 °C\n", "line 3: '70 °F' is not in °C"),
        ("x,y\n0,20,50\n1,21,53\n2,22,57\n", "give each column one name"),
        ("x,y\n1,20,5\n2,21,3\n3,22,1\n", "quote decimal commas"),
        ("x the y\n1 2\n2 3\n", "header has 3 names"),
        ("x,y\n0,3.3k\n20,1.5k\n40,680\n", "end in k"),
        ("x;y\n1;2,5\n2;3.5\n3;4,5\n", "line 3"),
        ("x,y\n13/01/2026,1\n01/14/2026,2\n", "not in the same order"),
        ("x,y\n2026-03-29 01:30 CET,1\n2026-03-29 03:30 CEST,2\n", "from CET to CEST"),
        ("x,y\n1,2\n2,3\ny,x\n3,4\n", "another order"),
        ("x,y,y\n1,2,3\n2,3,4\n", "use a number: 2 or 3"),
        ("x,why\n1,2\n2,3\n", "unknown column 'y'"),
        ("x,y\n1,2\n1,3\n", "never varies"),
        ("x,y\n1," + "2" * 2_000_000, "a line of over"),
    ],
    ids=range(19),
)
def test_what_cannot_be_read_is_refused_with_the_cause(fit, content, message):
    code, err = fit(content, "x", "y")
    assert code == 2 and message in err


def test_standard_input():
    command = [sys.executable, "-m", "pi_regress", "fit", "-", "--x", "1", "--y", "2", "--json"]
    out = subprocess.run(
        command, input=gzip.compress(b"1 2\n2 5\n"), capture_output=True, cwd=PROJECT
    ).stdout
    assert json.loads(out)["slope"] == 3


@pytest.mark.parametrize(
    ("content", "x", "y", "slope"),
    [
        ("Time (s) Temp (C) Hum (%)\n0 20 50\n1 21 53\n2 22 56\n", "time", "temp", 1),
        ("run time  air temp\n0  20\n1  22\n2  24\n", "run time", "air temp", 2),
        ("Time (mm:ss),T\n00:00,20\n00:30,21\n25:00,70\n", 1, 2, 120),
        ("t,T\n00:00.0,20\n00:30.0,21\n", 1, 2, 120),
        ("t,T\n0:00:00,0\n23:00:00,23\n124:00:00,124\n", 1, 2, 1),
        (",0,1\n0,10,7\n1,12,13\n2,14,19\n", 2, 3, 3),
        ("x y\n1 0 5\n2 1 7\n3 2 9\n", "x", "y", 2),
        (
            '"Date Time, GMT",y\n01/13/26 01:00 PM,1\n01/13/26 02:00 PM,3\n',
            "Date Time, GMT",
            "y",
            2,
        ),
    ],
)
def test_headers_and_clocks_that_could_mislead(fit, content, x, y, slope):
    found = fit(content, x, y)
    assert (found["slope"], found["skipped"]) == (pytest.approx(slope), 0)
