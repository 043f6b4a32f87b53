"""What a command asks of its tables."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pi_regress.errors import InputError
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

    def sources(self, files: Sequence[str]) -> list[Source]:
        wanted = list(filter(None, [self.y, *self.xs, *",".join(self.xs).split(",")]))
        return [Source(file, self.hints, wanted) for file in files]

    def columns(self, table: Table) -> list[Column]:
        """The x, and then y."""
        groups = ([x] if table.find(x) is not None else x.split(",") for x in self.xs)
        xs = table.with_date_joined([table.column(x.strip()) for group in groups for x in group])
        y = table.column(self.y, may_be_date=False)
        # A table's first rows, which show a column's kind, may be those of another series.
        if self.y_kind == "number" and y.kind != "number" and not self.selection.where:
            raise InputError(f"{table.name}: {y.name!r} holds no numbers, so it cannot be y")
        if len({column.cell for column in (*xs, y)}) <= len(xs):
            raise InputError("a column is named twice among --x and --y")
        return [*xs, y._replace(kind=self.y_kind, more_cells=())]

    @staticmethod
    def time_among(xs: Sequence[Column]) -> int | None:
        """Which x makes the rows a series in time. Among several x, only a date does."""
        times = (i for i, x in enumerate(xs) if x.kind == "date" or (x.is_time and len(xs) == 1))
        return next(times, None)
