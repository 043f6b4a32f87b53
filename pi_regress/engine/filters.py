"""Deciding which of a fit's rows are false readings, and where its level has jumped."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from pi_regress.config.values import FitConfig
from pi_regress.engine.jumps import Jump, JumpDetector
from pi_regress.engine.spikes import LAST_REVIEW, Row, SpikeFilter
from pi_regress.times import Millis

LONGEST_MEMORY = 10_000


class Filters:
    """A spike filter for each of a fit's channels, and then the detector for `restart_on`."""

    def __init__(self, config: FitConfig) -> None:
        self._config = config
        channels = enumerate([config.y, *config.others], 1)
        self._spikes = {
            column: SpikeFilter()
            for column, channel in channels
            if not (config.keeps_spikes or channel.is_discrete)
        }
        self._jumps = self._new_detector()
        self._left_out: list[Millis] = []
        self._forgotten = 0

    def update(self, rows: Sequence[Row]) -> tuple[Sequence[Row], Sequence[Jump], bool]:
        """The rows to fit, the jumps among them, and whether those rows replace all so far."""
        starts_over = False
        for column in self._spikes:
            if starts_over:
                self._spikes[column] = SpikeFilter()
            watched = rows if column == 1 else [(row[0], row[column], *row) for row in rows]
            kept, spikes, is_revised = self._spikes[column].update(watched)
            rows = kept if column == 1 else [row[2:] for row in kept]
            if is_revised:
                starts_over, again = True, {*spikes, *(row[0] for row in kept)}
                self._left_out = [time for time in self._left_out if time not in again]
            self._leave_out(spikes)
        if starts_over:
            self._jumps = self._new_detector()
        if not self._jumps:
            return rows, (), starts_over
        rows, false, jumps = self._jumps.update(rows)
        self._leave_out(false)
        return rows, jumps, starts_over

    @property
    def is_confirming(self) -> bool:
        """Whether rows that may be a jump are being held back."""
        return bool(self._jumps and self._jumps.held)

    @property
    def has_left_out(self) -> bool:
        return bool(self._left_out or self._forgotten)

    def held(self) -> list[Row]:
        """The rows that are not decided yet."""
        rows = [*self._jumps.held] if self._jumps else []
        for column, each in self._spikes.items():
            rows += each.held if column == 1 else [row[2:] for row in each.held]
        return sorted(rows)

    def left_out(self) -> set[Millis]:
        """The times of the rows in a sliding window that did not reach the model."""
        return {*self._left_out, *(row[0] for row in self.held())}

    def spikes_since(self, time: float) -> int:
        """`time` is where a sliding window begins. A run counts them all."""
        if self._config.is_sliding:
            return len(self._left_out) - bisect_left(self._left_out, time)
        return self._forgotten + len(self._left_out)

    def forget_before(self, time: float) -> None:
        count = bisect_left(self._left_out, time) - LAST_REVIEW
        if count > 0:
            self._forgotten += count
            del self._left_out[:count]

    def count_from(self, time: Millis) -> None:
        """A run starts afresh at `time`."""
        self._left_out, self._forgotten = [each for each in self._left_out if each >= time], 0

    def save(self) -> dict[str, Any]:
        return {
            "spikes": [each.save() for each in self._spikes.values()],
            "jumps": self._jumps and self._jumps.save(),
            "left_out": self._left_out[:],
            "forgotten": self._forgotten,
        }

    def load(self, saved: dict[str, Any]) -> None:
        for each, state in zip(self._spikes.values(), saved["spikes"], strict=False):
            each.load(state)
        if self._jumps:
            self._jumps.load(saved["jumps"])
        self._left_out, self._forgotten = saved["left_out"][:], saved["forgotten"]

    def _leave_out(self, times: Sequence[Millis]) -> None:
        if times:
            self._left_out = sorted([*self._left_out, *times])

    def _new_detector(self) -> JumpDetector | None:
        sizes = {limit.quantity: limit.level for limit in self._config.restart_on}
        memory = jump_memory(self._config)
        return JumpDetector(sizes.get("rise"), sizes.get("fall"), memory) if sizes else None


def jump_memory(fit: FitConfig) -> int:
    """Within how many samples a change is a jump and not a trend: a quarter of the window."""
    window = fit.samples or (fit.span or 0) // fit.every
    return min(max(window // 4, 100), LONGEST_MEMORY) if window else LONGEST_MEMORY
