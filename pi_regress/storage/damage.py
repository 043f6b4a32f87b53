"""Telling damaged rows from whole ones, and saying once which file has them."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, repeat
from pathlib import Path
from typing import TypeVar

from pi_regress.storage.rows import Stamp, Stretch

T = TypeVar("T")
WITNESSES = 2  # on each side, since the nearest may be the damaged one
JITTER = 2  # milliseconds by which two daemons may differ on the clock's offset
reported: set[Path] = set()


def report(path: Path, problem: str = "passing over its damaged rows") -> None:
    if path not in reported:
        reported.add(path)
        with suppress(OSError):  # stderr may be on the very disk that has failed
            print(f"pi-regress: {path}: {problem}", file=sys.stderr)


def believable(
    items: Iterable[tuple[Stretch, T]], on_damage: Callable[[T], None], *, is_dense: bool = True
) -> Iterator[tuple[Stretch, T]]:
    """Leave out each single row whose boot or times the rows around it contradict.

    Rows are not `is_dense` where the clock may well have been stepped between any two.
    """
    before: deque[Stamp] = deque(maxlen=WITNESSES)
    waiting: deque[tuple[Stretch, T] | None] = deque()
    for item in chain(items, repeat(None, WITNESSES)):
        waiting.append(item)
        if len(waiting) > WITNESSES and (judged := waiting.popleft()):
            stretch, after = judged[0], [each[0].first for each in waiting if each]
            if stretch.times[1:2] or _agrees(stretch.first, list(before), after, is_dense):
                before.append(stretch.last)
                yield judged
            else:
                on_damage(judged[1])


def _agrees(row: Stamp, before: Sequence[Stamp], after: Sequence[Stamp], is_dense: bool) -> bool:
    def of_its_boot(rows: Iterable[Stamp]) -> list[Stamp]:
        return [r for r in rows if (r.position.boot, r.boot_id) == (row.position.boot, row.boot_id)]

    def same_clock(one: Stamp, other: Stamp) -> bool:
        is_close = abs(one.clock.offset - other.clock.offset) <= JITTER
        return is_close and one.clock.is_trusted == other.clock.is_trusted

    earlier, later = of_its_boot(before), of_its_boot(after)
    if any(same_clock(row, other) for other in earlier + later):
        return True
    if (before and row.position < before[-1].position) or (
        after and all(row.position > other.position for other in after)
    ):
        return False
    if not earlier + later:  # a whole boot in one row, unless half of its name has changed
        return not any(
            other.position.boot == row.position.boot or other.boot_id == row.boot_id
            for other in (*before[-1:], *after[:1])
        )
    nearest = earlier[-1] if earlier else later[0]
    if nearest.clock.is_trusted != row.clock.is_trusted:
        return True
    if earlier and later:
        return not same_clock(nearest, later[0])
    # At an end. A step of the clock moves the wall time far, and damage to the uptime moves that.
    uptime_step = row.position.uptime - nearest.position.uptime
    return not (is_dense and 0 < (row.wall - nearest.wall) * uptime_step < uptime_step**2)
