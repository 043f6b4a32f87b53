"""A formula in `--x` or `--y`, in place of a column."""

import re
from typing import NamedTuple

from pi_regress.errors import InputError
from pi_regress.formula import CONSTANTS, Formula
from pi_regress.tables.table import Column, Table

_ARITHMETIC = re.compile(r"[-+*/^×·−(]")


class Derived(NamedTuple):
    """A formula, and the column behind each of its variables."""

    formula: Formula
    inputs: dict[str, Column]


def derived_or_column(
    table: Table, spelling: str, *, may_be_date: bool
) -> tuple[Column, Derived | None]:
    """A column's own name wins over a formula, and over a constant's name within one."""
    if table.find(spelling) is not None or not _ARITHMETIC.search(spelling):
        return table.column(spelling, may_be_date=may_be_date), None
    try:
        formula = Formula(spelling, [name for name in CONSTANTS if table.find(name) is not None])
    except ValueError as reason:
        try:
            return table.column(spelling), None
        except InputError as error:
            problem = str(error) + "." * (not str(error).endswith("?"))
            advice = "In one, a name with spaces or signs goes in double quotes"
            raise InputError(f"{problem} Nor is it a formula: {reason}. {advice}") from None
    inputs = {name: table.column(name, may_be_date=False) for name in formula.variables}
    if not inputs or any(column.kind != "number" for column in inputs.values()):
        raise InputError(f"the formula {spelling[:60]!r} needs columns of numbers")
    first, *more = inputs.values()
    is_inverse = not more and first.unit and re.fullmatch(r'1\s*/\s*("[^"]*"|\w+)', spelling)
    unit = f"1/{first.unit}" if is_inverse else ""
    return first._replace(name=spelling, unit=unit), Derived(formula, inputs)


def words_in(spelling: str) -> list[str]:
    """What a formula may call columns."""
    found = re.findall(r'"([^"]+)"|([^\W\d]\w*)(?![\w(])', spelling[:500])
    return [quoted or bare for quoted, bare in found] if _ARITHMETIC.search(spelling) else []


def split_at_commas(text: str) -> list[str]:
    """But not at those between a function's brackets."""
    parts, depth = [""], 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if character == "," and depth <= 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts]
