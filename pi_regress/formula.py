"""Arithmetic that users write, such as `x * 9/5 + 32`. Nothing else can be said in it."""

from __future__ import annotations

import ast
import math
import operator
from collections.abc import Callable, Collection, Mapping
from copy import deepcopy
from functools import cache
from typing import TYPE_CHECKING, Any

from pi_regress.errors import unknown

if TYPE_CHECKING:
    from numpy.typing import NDArray

MOST_CHARACTERS = 500
MOST_STEPS = 150
CONSTANTS = {"pi": math.pi, "e": math.e}
_SAME_NAME = "sqrt exp log log10 log2 sin cos tan sinh cosh tanh floor ceil"
FUNCTIONS = {
    **{name: (name, name, 1) for name in _SAME_NAME.split()},
    **{f"a{name}": (f"a{name}", f"arc{name}", 1) for name in ("sin", "cos", "tan")},
    "ln": ("log", "log", 1),
    "abs": ("fabs", "fabs", 1),
    "min": ("", "minimum", 2),
    "max": ("", "maximum", 2),
}
"""By name: its name in `math`, its name in numpy, and how many arguments it takes."""
_OPERATORS: dict[type, tuple[Callable[..., float], str]] = {
    ast.Add: (operator.add, "add"),
    ast.Sub: (operator.sub, "subtract"),
    ast.Mult: (operator.mul, "multiply"),
    ast.Div: (operator.truediv, "divide"),
    ast.Pow: (math.pow, "power"),
    ast.USub: (operator.neg, "negative"),
    ast.UAdd: (operator.pos, "positive"),
}

Step = str | float | tuple[Callable[..., float], str, int]
"""A variable, a number, or an operation: for one number, its name in numpy, and its arity."""


class Formula:
    """A checked formula, as steps for a stack. Outside its domain, its value is NaN.

    >>> Formula("2 * sqrt(x) ^ 3")(x=4), Formula("1 / x")(x=0), Formula('"a b" + c').variables
    (16.0, nan, ['a b', 'c'])
    """

    def __init__(self, text: str, own_names: Collection[str] = ()) -> None:
        """Raise ValueError for anything but arithmetic. `own_names` win over the constants'."""
        if len(text) > MOST_CHARACTERS:
            raise ValueError(f"a formula may have {MOST_CHARACTERS} characters at most")
        self._steps: list[Step] = []
        self._constants = {k: v for k, v in CONSTANTS.items() if k not in own_names}
        spelt = text.strip().translate(str.maketrans({"^": "**", "×": "*", "·": "*", "−": "-"}))
        try:
            self._tree = ast.parse(spelt, mode="eval").body
            self._add_steps(self._tree)
        except (SyntaxError, RecursionError, MemoryError, OverflowError):
            raise ValueError(f"{text[:40]!r} is not a formula; write it like 2 * x + 1") from None
        if len(self._steps) > MOST_STEPS:
            raise ValueError(f"a formula may have {MOST_STEPS} numbers and operations at most")
        self.variables = list(dict.fromkeys(step for step in self._steps if isinstance(step, str)))

    def __call__(self, **values: float) -> float:
        def apply(step: Any, arguments: list[float]) -> float:
            if not math.isfinite(result := step[0](*arguments)):
                raise OverflowError
            return float(result)

        try:
            return float(self._run(values, apply))
        except (ArithmeticError, ValueError):
            return math.nan

    def in_x(self) -> str:
        """The text of a formula of one variable, with that called x."""
        [name], tree = self.variables, deepcopy(self._tree)
        functions = [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and node.value == name:
                node.value = "x"
            elif isinstance(node, ast.Name) and node.id == name and node not in functions:
                node.id = "x"
        return ast.unparse(tree).replace("'x'", "x")

    def of_columns(self, columns: Mapping[str, NDArray[Any]]) -> NDArray[Any]:
        import numpy as np

        def apply(step: Any, arguments: list[Any]) -> Any:
            result = getattr(np, step[1])(*arguments)
            return (
                result if np.isfinite(result).all() else np.where(np.isinf(result), np.nan, result)
            )

        with np.errstate(all="ignore"):
            return np.asarray(self._run(columns, apply), float)

    def _run(self, values: Mapping[str, Any], apply: Callable[[Any, list[Any]], Any]) -> Any:
        stack: list[Any] = []
        for step in self._steps:
            if isinstance(step, tuple):
                stack[-step[2] :] = [apply(step, stack[-step[2] :])]
            else:
                stack.append(values[step] if isinstance(step, str) else step)
        return stack[0]

    def _add_steps(self, node: ast.expr) -> None:
        step: Step
        operands: list[ast.expr]
        match node:
            case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
                step, operands = float(number), []
            case ast.Name(id=name) | ast.Constant(value=str() as name):
                is_constant = isinstance(node, ast.Name) and name in self._constants
                step, operands = CONSTANTS[name] if is_constant else name, []
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                step, operands = (*_OPERATORS[type(op)], 2), [left, right]
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                step, operands = (*_OPERATORS[type(op)], 1), [operand]
            case ast.Call(ast.Name(id=name), operands, []):
                step = _function(name.lower(), len(operands))
            case _:
                allowed = "numbers, names, + - * / ^, brackets and functions such as sqrt(x)"
                raise ValueError(f"a formula may have only {allowed}")
        for operand in operands:
            self._add_steps(operand)
        self._steps.append(step)


def _function(name: str, count: int) -> Step:
    if name not in FUNCTIONS:
        raise ValueError(unknown("function", name, FUNCTIONS))
    in_math, in_numpy, arity = FUNCTIONS[name]
    if count != arity:
        raise ValueError(f"{name}() takes {arity} argument{'s' * (arity > 1)}")
    return getattr(math, in_math) if in_math else {"min": min, "max": max}[name], in_numpy, arity


formula = cache(Formula)
"""For the formulas of a configuration, which are used again and again."""
