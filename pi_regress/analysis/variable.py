"""A column as a model sees it."""

from collections.abc import Sequence
from math import inf, nan

import numpy as np

from pi_regress.formula import Formula
from pi_regress.tables.cells import BadCell, Floats, category, is_missing, tidy
from pi_regress.tables.table import Column

MOST_CATEGORIES = 30


class Variable:
    """A column that the model uses, with the words in it if it holds text."""

    def __init__(self, column: Column, formula: Formula | None) -> None:
        self.formula, self.is_time = formula, column.is_time
        self.input_range = [inf, -inf]
        """Of a formula's first variable."""
        self.name, self.unit, self.kind = column.name, column.unit, column.kind
        self.categories: list[str] = []
        """As first spelt, in the order in which they were met."""
        self.is_closed = False
        self._codes: dict[str, int] = {}

    def encode(self, cells: Sequence[str]) -> Floats:
        codes = {cell: self._code(cell, cells) for cell in dict.fromkeys(cells)}
        return np.fromiter(map(codes.__getitem__, cells), float, len(cells))

    def _code(self, cell: str, cells: Sequence[str]) -> float:
        word, key = tidy(cell), category(cell)
        if key not in self._codes:
            if (is_missing(word) and key != "none") or self.is_closed:
                return nan
            if len(self._codes) == MOST_CATEGORIES:
                problem = f"{self.name!r} is text with over {MOST_CATEGORIES} different values"
                raise BadCell(cells.index(cell), f"{problem}, such as {word[:30]!r}")
            self._codes[key] = len(self.categories)
            self.categories.append(word)
        return self._codes[key]
