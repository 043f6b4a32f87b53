"""Finding refills: a rise or fall that is large and lasts."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from pi_regress.engine.levels import Level
from pi_regress.engine.spikes import LONGEST, Row

CONFIRMED_BY = 6  # samples that a jump must last on a sensor that has been reliable
LONGEST_WAIT = 30  # and on one that has not
WAIT_PER_FALSE = 6  # each false reading adds this many samples to the wait
FORGIVEN_IN = 20  # and this many samples take one off again
CALM = 10  # a refill is over after this many samples with no further rise


class Jump(NamedTuple):
    """A refill, or more of one. Rows from `began` until before `resumes` belong to no segment."""

    began: int
    resumes: int
    side: int  # 1 for a rise, -1 for a fall, 0 for the return from a dropout
    is_new: bool
    confirmed: int = 0  # the time of the row that made a new one certain


class Decided(NamedTuple):
    """What one update decided: the rows to keep, the times of false readings, and the jumps."""

    kept: list[Row]
    false: list[int]
    jumps: list[Jump]


class _Refill(NamedTuple):
    """The latest refill, and how long it may still go on. Levels are y times its side."""

    side: int
    resumes: int
    top: float  # the highest level so far
    mark: float  # the level at the last marked rise
    until: int  # the count of samples at which it is over
    calm: int  # the samples that each marked rise adds
    is_gradual: bool


class JumpDetector:
    """Holds rows that may be a refill until they last or come back. Other rows pass at once."""

    def __init__(self, rise: float | None, fall: float | None, memory: int) -> None:
        sizes = ((1, rise), (-1, fall))
        self._levels = {side: Level(side, size, memory) for side, size in sizes if size}
        self.held: list[Row] = []
        self._side = 0  # of the held rows
        self._count = 0  # of kept rows
        self._trusted_at = 0  # the count at which false readings are forgiven
        self._refill: _Refill | None = None

    def update(self, rows: Iterable[Row]) -> Decided:
        out = Decided([], [], [])
        levels, keep = list(self._levels.values()), out.kept.append
        for row in rows:
            if self.held and self._judge(row, out):
                continue
            for level in levels:
                if level.side * row[1] - level.floor >= level.size:
                    self.held, self._side = [row], level.side
                    break
            else:
                keep(row)
                self._count += 1
                for level in levels:
                    level.update(self._count, row[0], row[1])
                if self._refill and self._count <= self._refill.until:
                    self._follow(self._refill, row[0], out)
        return out

    def _judge(self, row: Row, out: Decided) -> bool:
        """Decides on the held rows if it can. Returns whether `row` has joined them."""
        level, side = self._levels[self._side], self._side
        y, before, size = side * row[1], level.recent[-1], level.size
        doubt = max(self._trusted_at - self._count, 0)
        if y - level.floor < size and y - before < size / 2:
            false = [r[0] for r in self.held if side * r[1] - max(before, y) >= size]
            # One or two readings of a reliable sensor are for the spike filter to judge.
            self._release(out, false if doubt or len(false) > LONGEST else [])
            return False
        self.held.append(row)
        if len(self.held) >= CONFIRMED_BY + doubt // FORGIVEN_IN:
            self._confirm(level, out)
        return True

    def _confirm(self, level: Level, out: Decided) -> None:
        """Keeps held rows that have lasted, and announces them if they are a refill."""
        held = self.held
        ys = [level.side * row[1] for row in held]
        if sum(y - level.floor >= level.size for y in ys) <= LONGEST:
            return self._release(out, [])
        dropout = level.start_of_dropout(self._count, held[0][0], ys)
        # Where both sides are declared, the fall into a dropout began a segment. So must its end.
        if dropout is None or len(self._levels) > 1:
            self._announce(level, ys, out)
            self._release(out, [])
        else:
            false = [r[0] for r in held if level.side * r[1] - ys[-1] > level.size]
            out.jumps.append(Jump(dropout, held[0][0], 0, is_new=False))
            self._release(out, false)
        self._restart(held[-1][0])

    def _announce(self, level: Level, ys: list[float], out: Decided) -> None:
        top, high, side = ys[-1], max(ys[-3:]), level.side
        first = next(index for index, y in enumerate(ys) if y >= top - level.size / 10)
        count, began = level.start_of_rise(top)
        took, resumes = self._count - count + first, self.held[first][0]
        if count == self._count:
            began = self.held[0][0]
        calm = max(CALM, took // 3)
        last, is_new = self._refill, True
        # It is the same refill if the level has neither rested nor fallen since.
        least = level.floor + level.size / 2
        if last and last.side == side and count <= last.until and last.top < least:
            began, calm, is_new = last.resumes, max(calm, last.calm), False
        out.jumps.append(Jump(began, resumes, side, is_new, self.held[-1][0]))
        until = self._count + len(ys) + calm
        self._refill = _Refill(side, resumes, high, high, until, calm, took >= CONFIRMED_BY)

    def _follow(self, refill: _Refill, time: int, out: Decided) -> None:
        """Moves the start of the new segment along with a refill that is still rising."""
        level = self._levels[refill.side]
        y = min(level.recent)
        if y - refill.mark >= level.size / 10:
            refill = refill._replace(mark=y, until=self._count + refill.calm, is_gradual=True)
        if refill.is_gradual and y > refill.top:
            out.jumps.append(Jump(refill.resumes, time, refill.side, False))
            refill = refill._replace(resumes=time, top=y)
            self._restart(time)
        self._refill = refill

    def _release(self, out: Decided, false: list[int]) -> None:
        """Keeps the held rows, but for those at the times `false`, which lengthen the wait."""
        for row in self.held:
            if row[0] not in false:
                out.kept.append(row)
                self._count += 1
                for level in self._levels.values():
                    level.update(self._count, row[0], row[1])
        self.held = []
        out.false.extend(false)
        doubt = max(self._trusted_at - self._count, 0) + len(false) * WAIT_PER_FALSE * FORGIVEN_IN
        self._trusted_at = self._count + min(doubt, (LONGEST_WAIT - CONFIRMED_BY) * FORGIVEN_IN)

    def _restart(self, time: int) -> None:
        for level in self._levels.values():
            level.restart(self._count, time)

    def save(self) -> dict[str, Any]:
        return {
            "levels": [level.save() for level in self._levels.values()],
            "held": self.held[:],
            "side": self._side,
            "count": self._count,
            "trusted_at": self._trusted_at,
            "refill": self._refill and self._refill._asdict(),
        }

    def load(self, saved: dict[str, Any]) -> None:
        for level, state in zip(self._levels.values(), saved["levels"], strict=True):
            level.load(state)
        self.held = [tuple(row) for row in saved["held"]]
        self._side, self._count = saved["side"], saved["count"]
        self._trusted_at = saved["trusted_at"]
        self._refill = _Refill(**saved["refill"]) if saved["refill"] else None
