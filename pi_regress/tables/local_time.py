"""Dates as a clock on the wall showed them, and the moments that they stand for."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from math import nan

import numpy as np

from pi_regress.tables.cells import CLOCK, BadCell, Floats
from pi_regress.tables.table import Column, Table
from pi_regress.times import HOUR, MINUTE, SECOND

_OFFSET = re.compile(r":\d\d(?:[.,]\d+)?(?: ?[AP]M)? ?(?:Z|UTC|GMT|[-+]\d\d)", re.I)
_EPOCH = datetime(1970, 1, 1)
_STEP = 15 * MINUTE  # clocks change only at a multiple of this


def is_local(table: Table, column: Column) -> bool:
    """Whether a column holds dates that do not say how far they are from UTC."""
    if column.kind != "date" or column.style == "unix":
        return False
    if all(re.fullmatch(f"{CLOCK}( ?[AP]M)?", text, re.I) for text in table.sample(column.cell)):
        return False
    # GMT is also the name of Britain's winter time.
    return any(
        text.endswith("GMT") or not _OFFSET.search(text) for text in table.sample(column.cells[-1])
    )


def zone_of(table: Table, column: Column) -> tzinfo | None:
    """The user's, or one from a heading like `Time, GMT-05:00`."""
    if not is_local(table, column):
        return None
    said = re.fullmatch(r"(?:GMT|UTC) ?([-+])([01]?\d)(?::?([0-5]\d))?", column.unit)
    if table.hints.timezone or not said:
        return table.hints.timezone
    return timezone(int(f"{said[1]}1") * timedelta(hours=int(said[2]), minutes=int(said[3] or 0)))


def wall_time(millis: float) -> datetime:
    return _EPOCH + timedelta(milliseconds=min(max(millis, -6e13), 2e14))


class LocalTimes:
    """A converter from one column's local times to Unix milliseconds.

    The order of the rows tells the two passes of a repeated hour apart.
    """

    def __init__(self, zone: tzinfo) -> None:
        self._zone, self._direction = zone, 0
        self._before = [nan, nan]

    def convert(self, local: Floats, cells: Sequence[str] | Floats) -> Floats:
        """`local` are the `cells` read as UTC. Those with an offset of their own stay so."""
        is_open = ~np.isnan(local)
        if not isinstance(cells, np.ndarray) and _OFFSET.search("\n".join(cells)):
            is_open &= np.array([not _OFFSET.search(cell) for cell in cells])
        rows, moments = np.flatnonzero(is_open), local.copy()
        if not len(rows):
            return moments
        steps, which = np.unique(local[rows] // _STEP, return_inverse=True)
        offsets = np.array([_offsets(self._zone, step * _STEP) for step in steps.tolist()])
        early, late = local[rows] - offsets[which].T
        if len(skipped := rows[early > late]):
            shown = f"{wall_time(local[skipped[0]]):%Y-%m-%d %H:%M}"
            raise BadCell(skipped[0], f"clocks in {self._zone} never showed {shown}")
        self._direction = self._direction or int(np.sign(np.sign(np.diff(early)).sum()))
        sign = self._direction or 1
        first, second = (early, late) if sign > 0 else (late, early)
        chosen = np.concatenate([self._before, first])
        for index in np.flatnonzero(early != late):
            earlier, last = chosen[index : index + 2]
            back, is_hourly = sign * (last - first[index]), sign * (last - earlier) >= HOUR
            if MINUTE < back < 2 * HOUR or (abs(back) <= MINUTE and is_hourly):
                chosen[index + 2] = second[index]
        self._before, moments[rows] = chosen[-2:].tolist(), chosen[2:]
        return moments


@lru_cache(16)
def _offsets(zone: tzinfo, local: float) -> tuple[float, ...]:
    """From UTC, before and after any change of the clocks at that time."""
    offsets = (zone.utcoffset(wall_time(local).replace(fold=fold)) for fold in (0, 1))
    return tuple((offset or timedelta()).total_seconds() * SECOND for offset in offsets)
