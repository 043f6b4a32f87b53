"""A row that alone changes the answer."""

import json
import random

import numpy as np
import pytest

from pi_regress.analysis import dataset


@pytest.fixture
def fit(cli, tmp_path):
    def run(rows, *options, text=False):
        (path := tmp_path / "t.csv").write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in rows))
        out = cli("fit", path, "--x", "x", "--y", "y", *options, *["--json"] * (not text)).out
        return out if text else json.loads(out)

    return run


def line(n, seed=1):
    rng = random.Random(seed)
    return [(x, 20 + x / n + rng.gauss(0, 0.05)) for x in range(n)]


@pytest.mark.parametrize("degree", [1, 2])
@pytest.mark.parametrize("bad", [-127, 3.4e38, 1e300])
@pytest.mark.parametrize(("n", "index"), [(8, 0), (8, 4), (8, 7), (3000, 1234)])
def test_a_sentinel_is_named_with_the_answer_without_it(fit, monkeypatch, n, index, bad, degree):
    monkeypatch.setattr(dataset, "ROWS_AT_ONCE", 500)
    rows = line(n)
    rows[index] = index, bad
    row = fit(rows, "--degree", degree)["influential_row"]
    del rows[index]
    assert (row["line"], row["y"], row["without"]["n"]) == (index + 2, bad, n - 1)
    expected = np.polyfit(*np.array(rows).T, degree)[::-1]
    assert row["without"]["coefficients"] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("n", [10, 2000])
def test_a_wild_x_is_named_though_the_line_passes_through_it(fit, n):
    rows = line(n)
    rows[5] = -1e9, 20
    assert fit(rows)["influential_row"]["line"] == 7


def test_the_summary_counts_lines_past_skipped_rows(fit):
    out = fit([(0, 1), (1, ""), (2, 5), (3, "?"), (4, 9), (5, 85), (6, 13), (7, 15)], text=True)
    assert "line 7, where y is 85, alone changes the answer. Without it:\n  2 ± 0 per x" in out


def test_ordinary_noise_names_no_row(fit):
    sizes = [4, 5, 8, 20, 100]
    assert not any(fit(line(n, seed))["influential_row"] for n in sizes for seed in range(10))


def test_rounding_in_an_exact_table_names_no_row(fit):
    assert not fit([(x, 10 * x + 0.01 * (x == 9)) for x in range(10)])["influential_row"]
