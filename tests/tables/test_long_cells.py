"""One very long cell costs its row at most. In quadratic time these would take many minutes."""

import json

import pytest

LONG = {
    "spaces": "a" + " " * 120_000 + "x",
    "spaces before a bracket": "a" + " " * 120_000 + "(b) c",
    "accents": "a" + "\u0301\u0316" * 60_000,
    "letters": "h" * 120_000,
    "digits": "1" * 120_000 + ":30",
    "dots": "1." * 60_000,
}


@pytest.fixture
def fit(cli, tmp_path):
    def run(row, column, cell):
        rows = [["t", "y"], *([f"12:{minute:02}", str(2 * minute)] for minute in range(20))]
        rows[row][column] = cell
        (tmp_path / "t.csv").write_text("".join(f"{x},{y}\n" for x, y in rows), "utf-8")
        return cli("fit", tmp_path / "t.csv", "--x", 1, "--y", "y", "--per", "min", "--json")

    return run


@pytest.mark.parametrize("kind", LONG)
@pytest.mark.parametrize(("row", "count"), [(0, 20), (5, 19)])
def test_the_other_rows_are_fitted(fit, kind, row, count):
    found = json.loads(fit(row, 0, LONG[kind]).out)
    assert (found["n"], found["coefficients"][1]) == (count, pytest.approx(2))


@pytest.mark.parametrize(
    "cell", ["x" * 200_000, '"' + "x," * 100_000 + '"'], ids=["bare", "quoted"]
)
@pytest.mark.parametrize("row", [0, 5, 20])
def test_a_cell_past_the_limit_is_refused(fit, row, cell):
    code, _, err = fit(row, 1, cell)
    assert code == 2 and "limit of" in err and f"line {row + 1}" in err
