"""Summing up an alarm that keeps going on and off.

A change to ON is held back only while the last notice already says ON, so nobody is left
believing that all is well.
"""

from collections.abc import Iterator
from math import inf
from typing import Any, NamedTuple

from pi_regress.notices.text import Notice

FLAPPING_ONSETS = 3
PERIOD_SECONDS = 3600
STEADY_SECONDS = 600


class Held(NamedTuple):
    """A flapping alarm's changes since its last notice. Times are uptimes in seconds."""

    told_at: float
    changed_at: float
    changes: int
    latest: Notice

    def summary(self) -> Notice:
        if self.changes < 2:
            return self.latest
        return self.latest.with_line(f"It has changed {self.changes} times since the last notice.")


class FlapFilter:
    """Passes on each change of an alarm, until it comes on for the third time in an hour."""

    def __init__(self) -> None:
        self._onsets: dict[str, list[float]] = {}
        self._held: dict[str, Held] = {}

    def update(self, now: float, alarm: str, is_on: bool, notice: Notice) -> Notice | None:
        """Return what is to be sent now."""
        onsets = [time for time in self._onsets.get(alarm, []) if now - time < PERIOD_SECONDS]
        self._onsets[alarm] = onsets = (onsets + [now] * is_on)[-FLAPPING_ONSETS:]
        if held := self._held.get(alarm):
            self._held[alarm] = held = Held(held.told_at, now, held.changes + 1, notice)
            if not is_on or now - held.told_at < PERIOD_SECONDS:
                return None
            notice = held.summary()
        elif not is_on or len(onsets) < FLAPPING_ONSETS:
            return notice
        self._held[alarm] = Held(now, now, 0, notice)
        return notice.with_line("It keeps going on and off, so further changes are summed up.")

    def release(self, now: float) -> Iterator[Notice]:
        """The summaries of the alarms that have become steady."""
        for alarm, held in list(self._held.items()):
            if now >= held.changed_at + STEADY_SECONDS:
                del self._held[alarm]
                if held.changes:
                    yield held.summary()

    @property
    def next_release(self) -> float:
        return min((held.changed_at for held in self._held.values()), default=inf) + STEADY_SECONDS

    def save(self) -> dict[str, Any]:
        return {alarm: (held.changes, held.latest) for alarm, held in self._held.items()}

    def load(self, saved: dict[str, Any], now: float) -> None:
        self._held = {
            alarm: Held(now, now, int(changes), Notice(*latest))
            for alarm, (changes, latest) in saved.items()
        }
