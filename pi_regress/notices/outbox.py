"""The notices that some recipient has yet to get."""

from collections.abc import Sequence
from typing import Any

from pi_regress.notices.text import Notice

MOST_WAITING = 200


def address_key(key: str, address: int) -> str:
    """Each mailbox, chat or topic of a URL has its own place in the queue."""
    return f"{key}+{address}" if address else key


class Outbox:
    """Numbered notices, and for each address's key, the number that it is to get next."""

    def __init__(self) -> None:
        self._notices: list[Notice] = []
        self._end = 0
        self._next: dict[str, int] = {}

    def set_recipients(self, keys: Sequence[str]) -> None:
        """A URL that has been corrected gets what waited for the old one. With none, all waits."""
        kept = {key: n for key, n in self._next.items() if key.partition("+")[0] in keys}
        left = min((n for key, n in self._next.items() if key not in kept), default=self._end)
        self._next = dict.fromkeys(keys, left) | kept or self._next or {"": left}

    def addresses(self, key: str) -> int:
        return sum(each.partition("+")[0] == key for each in self._next)

    def add_addresses(self, key: str, count: int) -> range:
        """A URL has turned out to name `count`. Return the new ones, which start at its place."""
        new = range(self.addresses(key), count)
        self._next |= {address_key(key, address): self._next[key] for address in new}
        return new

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
        return {"notices": self._notices, "end": self._end, "next": dict(self._next)}

    def load(self, saved: dict[str, Any]) -> None:
        notices, end = [Notice(*each) for each in saved["notices"]], int(saved["end"])
        numbers = {key: min(int(number), end) for key, number in saved["next"].items()}
        self._notices, self._end, self._next = notices, end, numbers
