"""One place in the configuration, read as whatever it should be or refused with its line."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from math import inf
from typing import NoReturn, TypeVar

from pi_regress.errors import ConfigError, unknown
from pi_regress.settings.document import Entry, Node
from pi_regress.times import DAY, Millis, format_duration, parse_duration

T = TypeVar("T")
LARGEST = 1e100
"""Of any setting or reading, which leaves room to multiply a few of them in a float."""
LONGEST_DURATION = 3660 * DAY
NAME = re.compile(r"[^\W\d_][\w-]{0,39}")
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Setting:
    """One place in a YAML document. A key that was left out is falsy, and gives defaults."""

    def __init__(self, node: Node, source: str, path: str = "", given: bool = True) -> None:
        self._node, self._source, self._path, self._given = node, source, path, given

    def __bool__(self) -> bool:
        return self._given

    def fail(self, problem: str) -> NoReturn:
        raise ConfigError(self._source, self._node.line, problem, self._path)

    @property
    def is_empty(self) -> bool:
        return self._node.value is None

    @property
    def is_mapping(self) -> bool:
        return isinstance(self._node.value, dict)

    @property
    def is_list(self) -> bool:
        return isinstance(self._node.value, list)

    @property
    def is_flag(self) -> bool:
        return isinstance(self._node.value, str) and self._node.value.casefold() in _TRUTH

    def mentions(self, text: str) -> bool:
        """Whether it occurs in any key or value here, however deep."""
        return text in repr(self._node)

    def __getitem__(self, key: str) -> Setting:
        entry = self._entries().get(key.casefold())
        path = f"{self._path}.{key[:40]}".lstrip(".")
        node = Node(entry.line, entry.node.value) if entry else Node(self._node.line, None)
        return Setting(node, self._source, path, given=entry is not None)

    def allow(self, *keys: str) -> Setting:
        """Refuse any other key."""
        for folded, entry in self._entries().items():
            if folded not in keys:
                if ":" in folded:
                    self._at(entry).fail(f"put a space after the colon in {entry.key[:40]!r}")
                self._at(entry).fail(unknown("key", entry.key, keys))
        return self

    def one_of(self, *keys: str) -> str:
        """Which one of these keys is given."""
        given = [key for key in keys if self[key]]
        if len(given) != 1:
            self.fail(f"give exactly one of {', '.join(keys)}")
        return given[0]

    def named(self, most: int) -> Iterator[tuple[str, Setting]]:
        """Entries whose keys the user chose. They become folder names and log fields."""
        if len(self._entries()) > most:
            self.fail(f"more than {most} entries")
        for entry in self._entries().values():
            if not NAME.fullmatch(entry.key):
                rule = "start with a letter, then up to 39 letters, digits, _ or -"
                self._at(entry).fail(f"{entry.key[:50]!r} cannot be a name; {rule}")
            yield entry.key, self[entry.key]

    def each(self, most: int = 100) -> list[Setting]:
        """The items of a list. A lone value is a list of one."""
        if not isinstance(self._node.value, list):
            return [self]
        if not 0 < len(self._node.value) <= most:
            self.fail(f"needs 1 to {most} items")
        return [Setting(node, self._source, self._path) for node in self._node.value]

    def text(self, default: str | None = None) -> str:
        if not self and default is not None:
            return default
        if not isinstance(self._node.value, str):
            if self.is_empty:
                self.fail("has no value" if self else "is missing")
            self.fail("needs a single value, not a list or keys")
        if "\0" in self._node.value:
            self.fail("holds a NUL character")
        return self._node.value

    def caption(self, default: str | None = None) -> str:
        """Short text to show on a display or in a log."""
        text = self.text(default)
        if len(text) > 40 or not text.isprintable():
            self.fail("needs at most 40 printable characters, on one line")
        return " ".join(text.split())

    def choice(self, kind: str, choices: Iterable[str], default: str | None = None) -> str:
        return self.pick(kind, {choice: choice for choice in choices}, self.text(default))

    def pick(self, kind: str, choices: Mapping[str, T], word: str) -> T:
        for name, value in choices.items():
            if name.casefold() == word.casefold():
                return value
        self.fail(unknown(kind, word, choices))

    def flag(self, default: bool = False) -> bool:
        return self.pick("answer", _TRUTH, self.text()) if self else default

    def number(self, default: float | None = None, least: float = -inf, most: float = inf) -> float:
        if not self and default is not None:
            return default
        text = self.text()
        try:
            number = float(text.replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            hint = "use a decimal point and no commas" if "," in text else "write just the number"
            self.fail(f"{text[:40]!r} is not a number; {hint}")
        if not abs(number) <= LARGEST:
            self.fail(f"must be a finite number, up to {LARGEST:g}")
        if not least <= number <= most:
            self.fail(
                f"must be at least {least:g}" if number < least else f"must be at most {most:g}"
            )
        return number

    def integer(self, default: int | None = None, least: float = -inf, most: float = inf) -> int:
        number = self.number(default, least, most)
        if number != int(number):
            self.fail("must be a whole number")
        return int(number)

    def bounds(self) -> tuple[float, float]:
        numbers = [item.number() for item in self.each()]
        if len(numbers) != 2 or numbers[0] >= numbers[1]:
            self.fail("needs [lowest, highest]")
        return numbers[0], numbers[1]

    def duration(self, default: Millis | None = None, least: Millis = 0) -> Millis:
        if not self and default is not None:
            return default
        try:
            duration = parse_duration(self.text())
        except ValueError as error:
            self.fail(str(error))
        if duration < least:
            self.fail(f"must be at least {format_duration(least)}")
        if duration > LONGEST_DURATION:
            self.fail(f"must be at most {format_duration(LONGEST_DURATION)}")
        return duration

    def pin(self) -> int:
        match = re.fullmatch(r"(?:gpio|bcm)?\s*([0-9]{1,2})", self.text().lower())
        if not match or int(match[1]) > 27:
            self.fail("needs a GPIO number from 0 to 27 (the BCM number, not the header position)")
        return int(match[1])

    def address(self, usual: Collection[int]) -> int:
        """An I2C address. i2cdetect prints hex without the 0x, and people copy that."""
        text = self.text().lower()
        readings = set()
        if match := re.fullmatch(r"(?:0x)?([0-9a-f]{1,3})h?", text):
            readings.add(int(match[1], 16))
        if re.fullmatch(r"[0-9]{1,3}", text):
            readings.add(int(text))
        plausible = sorted(readings.intersection(usual))
        if len(plausible) > 1:
            self.fail(f"{text} could be {plausible[1]:#04x} or {plausible[0]:#04x}; write the 0x")
        if plausible:
            return plausible[0]
        if text.startswith("0x") and readings and 0x08 <= min(readings) <= 0x77:
            return min(readings)
        self.fail(f"{text[:40]!r} is not this chip's address; it is usually {min(usual):#04x}")

    def _entries(self) -> dict[str, Entry]:
        if self._node.value is None:
            return {}
        if not isinstance(self._node.value, dict):
            self.fail("needs `key: value` lines, with a space after each colon and no dashes")
        return self._node.value

    def _at(self, entry: Entry) -> Setting:
        return Setting(Node(entry.line, None), self._source, self._path)
