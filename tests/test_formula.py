import math

import numpy as np
import pytest

from pi_regress.formula import FUNCTIONS, Formula


@pytest.mark.parametrize(
    ("text", "x", "expected"),
    [
        ("x * 9/5 + 32", 100, 212),
        ("10000 * x / (3.3 - x)", 1.65, 10_000),
        (
            "1000 * 2 * (0.25 * acos((0.5 - x) / 0.5) - (0.5 - x) * sqrt(x - x^2))",
            0.5,
            250 * math.pi,
        ),
        ("-x^2", 3, -9),
        ("2 × LN(e) − max(x, pi)", 4, -2),
        *(
            (text, 0, math.nan)
            for text in (
                "1/x",
                "1/(1/x)",
                "1/log(x)",
                "sqrt(x - 1)",
                "(x - 8)^(1/3)",
                "x + 9^9^9^9",
                "min(1/x, 1)",
            )
        ),
    ],
)
def test_a_reading_and_a_column_give_the_same_value(text, x, expected):
    found = [Formula(text)(x=x), *Formula(text).of_columns({"x": np.array([float(x)])})]
    assert found == pytest.approx([expected] * 2, nan_ok=True)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_is_the_same_on_both(name):
    formula = Formula(f"{name}({', '.join(['x', '0.2'][: FUNCTIONS[name][2]])})")
    assert formula(x=0.6) == pytest.approx(formula.of_columns({"x": np.array([0.6])})[0])


@pytest.mark.parametrize(
    "text",
    ["", "x.real", "open('f')", "__import__('os')", "[x]", "x if x else 1", "lambda: 1", "x < 1", "True", "2 x", "1,5", "1j", "log(x, 2)", "sqrt(x=1)", "f'{x}'", "9" * 400, "(" * 240 + "x" + ")" * 240, "-" * 490 + "x", "x+" * 400 + "x", "x\0"],
    ids=lambda text: repr(text[:12]),
)  # fmt: skip
def test_nothing_but_arithmetic_is_accepted(text):
    with pytest.raises(ValueError):
        Formula(text)
