"""Durations and moments. Both are whole milliseconds, so arithmetic on them is exact."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from time import time

Millis = int

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
UNITS = {"ms": 1, "s": SECOND, "min": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
EARLIEST = -62_135_596_800_000  # the year 1

_EPOCH, _ONE_MINUTE = datetime(1970, 1, 1), timedelta(minutes=1)
_YEAR_9999 = 253_370_764_800_000
_SPELLINGS = {
    "ms": "ms msec millisecond milliseconds",
    "s": "s sec secs second seconds",
    "min": "m min mins minute minutes",
    "h": "h hr hrs hour hours",
    "d": "d day days",
    "w": "w wk week weeks",
}
UNIT_NAMES = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_PART = r"((?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d{1,2})?)\s*([a-z]+)\s*"


def parse_duration(text: str) -> Millis:
    """
    >>> parse_duration("1h 30 Min"), parse_duration("0.25s")
    (5400000, 250)
    """
    words = text.strip().lower()
    if words == "0":
        return 0
    if len(words) < 50 and re.fullmatch(f"(?:{_PART})+", words):
        parts = re.findall(_PART, words)
        if all(unit in UNIT_NAMES for _, unit in parts):
            return round(sum(float(amount) * UNITS[UNIT_NAMES[unit]] for amount, unit in parts))
    raise ValueError(f"{text[:40]!r} is not a duration; write it like 250ms, 10s, 4min, 1.5h or 7d")


def format_duration(duration: float) -> str:
    """A rough duration for people.

    >>> [format_duration(d) for d in (250, 45_000, 134 * MINUTE, 20.3 * DAY)]
    ['250 ms', '45 s', '2.2 h', '20 d']
    """
    if duration >= 999 * DAY:
        return f"{duration / (365.25 * DAY):.2g} y"
    steps = (("ms", SECOND), ("s", 100 * SECOND), ("min", 100 * MINUTE), ("h", 2 * DAY))
    unit = next((unit for unit, limit in steps if duration < limit), "d")
    amount = duration / UNITS[unit]
    return f"{round(amount, 1 if amount < 10 else 0):g} {unit}"


def timestamp(unix: Millis) -> str:
    """
    >>> timestamp(1798868710042)
    '2027-01-02T05:45:10.042Z'
    >>> timestamp(parse_moment("9999999d")), timestamp(parse_moment("2100-01-01"))
    ('0001-01-01T00:00:00.000Z', '2100-01-01T00:00:00.000Z')
    """
    minute, rest = divmod(unix, MINUTE)
    return f"{_minute(minute)}{rest / SECOND:06.3f}Z"


@lru_cache(maxsize=2)
def _minute(minute: int) -> str:
    # Not with gmtime, which stops at 2038 on 32-bit Bookworm.
    return (_EPOCH + minute * _ONE_MINUTE).isoformat()[:17]


def day_at(time: float) -> str:
    """
    >>> day_at(-float("inf")), day_at(1798868710042.5), day_at(1e300)
    ('1970-01-01', '2027-01-02', '9999-01-01')
    """
    return timestamp(int(min(max(time, 0), _YEAR_9999)))[:10]


def parse_timestamp(text: str) -> Millis:
    """The reverse of `timestamp`."""
    return round(datetime.fromisoformat(text).timestamp() * SECOND)


def parse_moment(text: str, *, is_end: bool = False, zone: tzinfo | None = None) -> Millis:
    """A user's ISO 8601 time, or a duration, meaning that long ago.

    Without an offset, it is in `zone`, or else UTC. As the end of a range, a date alone takes in
    its whole day.
    """
    with suppress(ValueError):
        return max(EARLIEST, round(time() * SECOND) - parse_duration(text))
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise ValueError(
            f"{text[:40]!r} is not like 2027-01-02, 2027-01-02T05:45 or 7d (ago)"
        ) from None
    if is_end and len(text.strip()) <= len("2027-01-02"):
        moment = moment.replace(hour=23, minute=59, second=59, microsecond=999_000)
    return round(moment.replace(tzinfo=moment.tzinfo or zone or UTC).timestamp() * SECOND)
