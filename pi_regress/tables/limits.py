"""How large a table's parts may be."""

from collections.abc import Sequence

from pi_regress.errors import InputError

HEAD_LINES = 150
"""The lines from which a table's layout is worked out."""
LONGEST_CELL = 131_072  # the csv module's
MOST_COLUMNS = 10_000
CELL_TOO_LONG = f"a cell is longer than the limit of {LONGEST_CELL:,} characters"


def refuse_oversize(cells: Sequence[str], place: str) -> None:
    if len(cells) > MOST_COLUMNS:
        raise InputError(f"{place}: {len(cells):,} columns are over the limit of {MOST_COLUMNS:,}")
    if max(map(len, cells), default=0) > LONGEST_CELL:
        raise InputError(f"{place}: {CELL_TOO_LONG}")


def has_long_line(text: str) -> bool:
    """Whether a line could hold a cell that is too long. It looks at only a few of the lines."""
    start = 0
    while len(text) - start > LONGEST_CELL:
        if not (start := text.rfind("\n", start, start + LONGEST_CELL) + 1):
            return True
    return False
