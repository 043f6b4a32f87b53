"""Laying the boots of a record end to end, on the one time line that the engine runs on.

A boot is *anchored* if its wall clock was ever trusted. Between anchored boots, the wall clock
gives the gap. Any other boot is taken to have begun as the one before it ended.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from pi_regress.inputs import Gap
from pi_regress.storage.rows import BEGINNING, Position, Stamp
from pi_regress.times import DAY, Millis

PATIENCE = 30 * DAY
"""The running time after which a clock comes too late to tell the gap before it."""


class Boot(NamedTuple):
    """What the rows of one boot tell of its length and its clock."""

    number: int
    length: Millis
    first_trusted: Stamp | None
    last_trusted: Stamp | None


class Timeline:
    """Each boot's *shift*: the engine's time less its uptime.

    `rows_of` gives a boot's turning points, and `latest` the last boot's number. One boot's shift
    is given, and the rest follow.
    """

    def __init__(
        self,
        rows_of: Callable[[int], Iterable[Stamp]],
        latest: Callable[[], int],
        boot: int,
        shift: Millis,
    ) -> None:
        self._rows_of, self._latest = rows_of, latest
        self._shifts = {boot: shift}
        self._boot, self._link = cache(self._read_boot), cache(self._find_link)

    def is_anchored(self, boot: int) -> bool:
        found = self._boot(boot)
        return bool(found and found.first_trusted)

    def is_joined(self, boot: int) -> bool:
        """Whether clocks tell of the gap between this boot and an earlier one."""
        return self._previous(boot) is not None and self._link(boot)[1] is not Gap.UNKNOWN

    def gap(self, after: int, up_to: int) -> Gap:
        """The least known of the gaps between two boots."""
        gaps = {self._link(boot)[1] for boot in range(after + 1, up_to + 1)}
        return next((gap for gap in (Gap.UNKNOWN, Gap.BOUNDED) if gap in gaps), Gap.KNOWN)

    def shift(self, boot: int) -> Millis:
        shifts = self._shifts
        for later in range(max(shifts) + 1, boot + 1):
            shifts[later] = shifts[later - 1] + self._link(later)[0]
        for later in range(min(shifts), boot, -1):
            shifts[later - 1] = shifts[later] - self._link(later)[0]
        return shifts[boot]

    def position_at(self, time: float, latest: int) -> Position:
        """Where a time on the line falls, in the boot `latest` or before."""
        for boot in range(latest, 0, -1):
            if time >= self.shift(boot) and self._boot(boot):
                return Position(boot, int(time - self.shift(boot)))
        return BEGINNING

    def _read_boot(self, number: int) -> Boot | None:
        rows = sorted(self._rows_of(number))
        trusted = [row for row in rows if row.clock.is_trusted]
        if not rows:
            return None
        return Boot(
            number, rows[-1].position.uptime, min(trusted, default=None), max(trusted, default=None)
        )

    def _find_link(self, number: int) -> tuple[Millis, Gap]:
        """By how much a boot's shift exceeds that of the one before, and how well that is known."""
        boot, previous = self._boot(number), self._previous(number)
        if not (boot and previous):
            return 0, Gap.KNOWN
        later = self._up_to_anchored(range(number, self._latest() + 1))
        earlier = self._up_to_anchored(range(number - 1, 0, -1)) if later else []
        if earlier:
            (*before, left), (*after, right) = earlier, later
            assert left.last_trusted and right.first_trusted
            unanchored = sum(each.length for each in before + after)
            apart = right.first_trusted.clock.offset - left.last_trusted.clock.offset
            time_off = apart - left.length - unanchored
            if time_off >= 0 and unanchored + right.first_trusted.position.uptime <= PATIENCE:
                gap = Gap.BOUNDED if before + after else Gap.KNOWN
                return previous.length + (time_off if boot is right else 0), gap
        return previous.length, Gap.UNKNOWN

    def _up_to_anchored(self, numbers: range) -> list[Boot]:
        """These boots as far as the first that is anchored. Empty if none is near enough."""
        found: list[Boot] = []
        for boot in self._boots(numbers):
            found.append(boot)
            if boot.first_trusted:
                return found
            if sum(each.length for each in found) > PATIENCE:
                break
        return []

    def _previous(self, number: int) -> Boot | None:
        return next(self._boots(range(number - 1, 0, -1)), None)

    def _boots(self, numbers: range) -> Iterator[Boot]:
        return filter(None, map(self._boot, numbers))
