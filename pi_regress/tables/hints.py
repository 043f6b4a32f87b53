"""What a user has said about a table."""

from collections.abc import Sequence
from datetime import tzinfo
from typing import NamedTuple


class Hints(NamedTuple):
    """How a file is to be read, whatever it looks like."""

    delimiter: str | None = None
    decimal: str | None = None
    dates: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    timezone: tzinfo | None = None


class Selection(NamedTuple):
    """Which of a table's rows are wanted."""

    where: Sequence[tuple[str, str]] = ()
    """Columns and values. A row must have, in each column, one of the values given for it."""
    is_pooled: bool = False
    """Whether rows of several series, or of a clock that starts again, are wanted as one."""

    def narrowed(self, column: str, value: str) -> "Selection":
        others = [pair for pair in self.where if pair[0] != column]
        return self._replace(where=[*others, (column, value)])
