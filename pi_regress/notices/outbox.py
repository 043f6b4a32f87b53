"""The notices that some recipient has yet to get."""

from collections.abc import Sequence
from typing import Any

from pi_regress.notices.text import Notice

MOST_WAITING = 200


class Outbox:
    """Numbered notices, and for each recipient's key, the number that it is to get next."""

    def __init__(self) -> None:
        self._notices: list[Notice] = []
        self._end = 0
        self._next: dict[str, int] = {}

    def set_recipients(self, keys: Sequence[str]) -> None:
        """A URL that has been corrected gets what waited for the old one. With none, all waits."""
        left = min((n for key, n in self._next.items() if key not in keys), default=self._end)
        self._next = {key: self._next.get(key, left) for key in keys} or self._next or {"": left}

    def put(self, notice: Notice) -> None:
        self._notices = [*self._notices, notice][-MOST_WAITING:]
        self._end += 1

    def first_for(self, key: str) -> tuple[int, Notice] | None:
        oldest = self._end - len(self._notices)
        number = max(self._next[key], oldest)
        if number == self._end:
            return None
        notice = self._notices[number - oldest]
        if lost := number - self._next[key]:
            notice = notice.with_line(f"Earlier notices that were dropped unsent: {lost}")
        return number, notice

    def mark_sent(self, key: str, number: int) -> None:
        self._next[key] = number + 1
        needed = self._end - min(self._next.values())
        self._notices = self._notices[-needed:] if needed else []

    def save(self) -> dict[str, Any]:
        return {"notices": self._notices, "end": self._end, "next": self._next}

    def load(self, saved: dict[str, Any]) -> None:
        notices, end = [Notice(*each) for each in saved["notices"]], int(saved["end"])
        numbers = {key: min(int(number), end) for key, number in saved["next"].items()}
        self._notices, self._end, self._next = notices, end, numbers
