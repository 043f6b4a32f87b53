"""What a command asks of its tables."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pi_regress.analysis.derived import Derived, derived_or_column, split_at_commas, words_in
from pi_regress.errors import InputError
from pi_regress.tables.cells import Floats
from pi_regress.tables.hints import Hints, Selection
from pi_regress.tables.source import Source
from pi_regress.tables.table import Column, Kind, Table


class Request(NamedTuple):
    """The columns and the rows of a table that a command asks for."""

    xs: Sequence[str]
    """Each is one column, or several with commas between."""
    y: str
    hints: Hints
    selection: Selection
    y_kind: Kind = "number"
    limits: Callable[[Kind], tuple[float, float]] | None = None
    """The range of time, or else of the first x, to keep."""
    holds: Callable[[Floats, str], Any] | None = None
    """Which rows lie in the model's domain, given y's unit. The others are skipped."""

    def sources(self, files: Sequence[str]) -> list[Source]:
        wanted = list(filter(None, [self.y, *self.xs, *",".join(self.xs).split(",")]))
        wanted += [word for spelling in wanted for word in words_in(spelling)]
        return [Source(file, self.hints, wanted) for file in files]

    def columns(self, table: Table) -> tuple[list[Column], dict[int, Derived]]:
        """The x, and then y; and by index, the formulas that stand in for some of them."""
        groups = ([x] if table.find(x) is not None else split_at_commas(x) for x in self.xs)
        found = [derived_or_column(table, x, may_be_date=True) for group in groups for x in group]
        found.append(derived_or_column(table, self.y, may_be_date=False))
        xs, y = table.with_date_joined([column for column, _ in found[:-1]]), found[-1][0]
        by_name = {column.name: derived for column, derived in found if derived}
        # A table's first rows, which show a column's kind, may be those of another series.
        if self.y_kind == "number" and y.kind != "number" and not self.selection.where:
            raise InputError(f"{table.name}: {y.name!r} holds no numbers, so it cannot be y")
        if len({column[:2] for column in (*xs, y)}) <= len(xs):
            raise InputError("a column is named twice among --x and --y")
        columns = [*xs, y._replace(kind=self.y_kind, more_cells=())]
        return columns, {i: by_name[c.name] for i, c in enumerate(columns) if c.name in by_name}

    @staticmethod
    def time_among(xs: Sequence[Column]) -> int | None:
        """Which x makes the rows a series in time. Among several x, only a date does."""
        times = (i for i, x in enumerate(xs) if x.kind == "date" or (x.is_time and len(xs) == 1))
        return next(times, None)
