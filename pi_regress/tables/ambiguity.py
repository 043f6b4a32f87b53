"""Settling what a column's cells mean from the evidence in the file, or refusing to guess."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from pi_regress.errors import InputError
from pi_regress.tables import dates
from pi_regress.tables.cells import decimal_marks
from pi_regress.tables.names import TIME_NAME, key
from pi_regress.tables.shape import Shape


class Ambiguous(InputError):
    """An error for cells that could be read in two ways. It names the option that settles it."""

    def __init__(self, problem: str, option: str, *choices: str) -> None:
        super().__init__(f"{problem}; say {' or '.join(f'{option} {each}' for each in choices)}")


def numeric_date_style(name: str, sample: Sequence[str], said: str | None) -> str | None:
    """Plain numbers are dates only if they are in the range of dates and named like them."""
    plain = (text for text in sample if re.fullmatch(r"\d+([.,]\d+)?([eE]\+?\d+)?", text))
    numbers = [float(text.replace(",", ".")) for text in plain]
    style = dates.numeric_style(numbers) if numbers and said != "none" else None
    if said in dates.NUMERIC_STYLES:
        return said if style or TIME_NAME.fullmatch(key(name)) else None
    # Each further series, or restart, makes a column of times fall once.
    mostly_rises = 4 * sum(a > b for a, b in pairwise(numbers)) < len(numbers) - 1
    if not (TIME_NAME.fullmatch(key(name)) if name else mostly_rises):
        return None
    if style == "excel" and "date" not in key(name):
        if name and any(number % 1 for number in numbers):
            problem = f"{sample[0]} in {name!r} may be a spreadsheet's date or a plain number"
            raise Ambiguous(problem, "--dates", "excel", "none")
        return None
    return style


def date_order(cells: Iterable[str]) -> str:
    """Which comes first in dates like 01/02/26."""
    days = dict.fromkeys(cell.partition(":")[0] for cell in cells)
    matches = [match for day in days if (match := dates.THREE_NUMBERS.search(day))]
    firsts, seconds, lasts = ({int(match[field]) for match in matches} for field in (1, 3, 4))
    if not matches or max(firsts) > 31:
        return "year-first"
    example = matches[0][0]
    if max(lasts) <= 31 and max(seconds) <= 12 and len(firsts) < len(lasts):
        raise Ambiguous(f"{example!r} could have its year first or last", "--dates", *dates.ORDERS)
    if max(firsts) > 12 and max(seconds) > 12:
        one, other = (next(m[0] for m in matches if int(m[field]) > 12) for field in (1, 3))
        raise InputError(f"{one} and {other} are not in the same order")
    if max(seconds) > 12:
        return "month-first"
    if max(firsts) > 12 or matches[0][2] == ".":
        return "day-first"
    problem = f"{example!r} could have its day or its month first, and no other row tells"
    raise Ambiguous(problem, "--dates", *dates.ORDERS[:2])


def short_clock_style(heading: str, cells: Iterable[str]) -> str:
    """Whether a lone 12:30 is a time of day, or a stopwatch's minutes and seconds."""
    if said := re.search(r"(h|m|min):(m+|s+)\b", heading.lower()):
        return "hh:mm" if said[1] == "h" else "mm:ss"
    clocks = [
        match
        for cell in cells
        if (match := re.fullmatch(r"(\d{1,4}):(\d\d)([.,]\d+)?", cell.strip()))
    ]
    if any(clock[3] for clock in clocks):
        return "mm:ss"
    if clocks and (int(clocks[0][1] + clocks[0][2]) == 0 or any(int(c[1]) > 24 for c in clocks)):
        problem = f"{clocks[-1][0]!r} could be hours or minutes"
        raise Ambiguous(problem, "--dates", *dates.SHORT_CLOCKS)
    return "hh:mm"


def decimal_mark(shape: Shape, sample: Sequence[str], cells: Iterable[str]) -> str:
    """By the column's first cells, or else by all of them, or else by the other columns."""
    own = list(decimal_marks(sample))
    if sure := [mark for mark, is_sure, _ in own if is_sure]:
        return max(sure, key=sure.count)
    head = list(decimal_marks(text for row in shape.rows for text in row))
    if own and shape.delimiter != ";" and {mark for mark, _, _ in head} == {"."}:
        return "."
    example = ""
    for mark, is_sure, text in decimal_marks(cells):
        example = example or text
        if is_sure or (mark == "." and shape.delimiter == ","):
            return mark
    if len(others := {mark for mark, is_sure, _ in head if is_sure}) == 1 or not example:
        return others.pop() if others else "."
    raise Ambiguous(f"{example!r} could be a fraction or thousands", "--decimal", "comma", "point")
