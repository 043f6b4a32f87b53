"""A column of dates, as Unix milliseconds. Without an offset, a time is taken as UTC."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, time
from functools import cache, lru_cache
from math import nan

import numpy as np

from pi_regress.tables.cells import CLOCK, BadCell, Floats, tidy
from pi_regress.times import DAY, HOUR, MINUTE, SECOND

ORDERS = ("day-first", "month-first", "year-first")
SHORT_CLOCKS = ("hh:mm", "mm:ss")
NUMERIC_STYLES = ("unix", "compact", "excel")
_LONGEST_DATE = 100  # dateutil takes more than linear time on a long text
_EXCEL_AT_1970 = 25569
THREE_NUMBERS = re.compile(r"(?<![\d:])(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d{2})(?!\d)")
_CLOCK_AND_ZONE = re.compile(
    rf"(?:(?<=\d)T)?({CLOCK}(?: ?[AP]\.?M\.?)?) ?(Z|[A-Z]{{2,5}}(?![A-Z]))?"
    r"(?: ?([-+])(\d\d):?(\d\d)?)?",
    re.I,
)
_PLAIN_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?Z?)?")


def numeric_style(values: Sequence[float]) -> str | None:
    """How plain numbers could be dates of this century or the last."""
    texts = [f"{value:.0f}" for value in values]
    if all(
        re.fullmatch(r"(19|20)\d\d(0\d|1[0-2])[0-3]\d([0-2]\d[0-5]\d([0-5]\d)?)?", t) for t in texts
    ):
        return "compact"
    if any(all(3e8 < value / 1000**power < 4.2e9 for value in values) for power in range(4)):
        return "unix"
    return "excel" if all(30_000 < value < 73_000 for value in values) else None


def from_numbers(values: Floats, style: str) -> Floats:
    if style == "excel":
        return np.round((values - _EXCEL_AT_1970) * DAY)
    if style == "unix":  # in s, ms, µs or ns
        per_second = 1000.0 ** np.clip(np.log10(np.maximum(values, 1) / 1e8) // 3, 0, 3)
        millis: Floats = np.round(values / per_second * SECOND, 3)
        return millis
    return np.array([_iso(f"{value:014.0f}".lstrip("0").ljust(14, "0"), 8) for value in values])


class Dates:
    """A converter from one column's cells to Unix milliseconds.

    `order` and `short_clock` may read the whole file, so they are asked only in need. Where the
    caller `knows_zone`, the names of its summer and winter time may both appear.
    """

    def __init__(
        self, order: Callable[[], str], short_clock: Callable[[], str], *, knows_zone: bool
    ) -> None:
        self._knows_zone = knows_zone
        self._order, self._short_clock = cache(order), cache(short_clock)
        self._midnight = lru_cache(4096)(self._parse_day)
        self._hours: dict[str, float] = {}
        self._zone: str | None = None
        self._last_clock, self._days_passed = 0.0, 0

    def convert(self, cells: Sequence[str]) -> Floats:
        """NaN where a cell holds no date."""
        if cells and _PLAIN_ISO.fullmatch(cells[0]) and len(set(map(len, cells))) == 1:
            naive = "\0".join(cells).replace("Z", "").split("\0") if cells[0][-1] == "Z" else cells
            with suppress(ValueError):
                micros: Floats = np.array(naive, "datetime64[us]").astype(np.int64) / 1000
                return micros
        self._hours.clear()
        return np.array([self._by_the_hour(*each) for each in enumerate(cells)], float)

    def _by_the_hour(self, index: int, cell: str) -> float:
        """A date is slow to parse, but many rows share their date and hour."""
        hour, _, rest = cell.partition(":")
        if len(hour) < 8 or (within := _within_hour(rest)) is None:
            return self._one(index, cell)
        if hour not in self._hours:
            self._hours[hour] = self._one(index, f"{hour}:00")
        return self._hours[hour] + within

    def _one(self, index: int, cell: str) -> float:
        if len(cell) >= 10 and not np.isnan(moment := _iso(cell)):
            return moment
        if len(cell := tidy(cell)) > _LONGEST_DATE:
            return nan
        if re.fullmatch(CLOCK, cell):
            return self._clock_alone(cell)
        if match := re.fullmatch(r"(\d{8})[T_ -](\d{4}|\d{6})", cell):
            return _iso(match[1] + match[2], 8)
        if not (match := _CLOCK_AND_ZONE.search(cell)):
            return self._midnight(cell)
        clock, zone, sign, hours, minutes = match.groups()
        since_midnight = _time_of_day(clock)
        if sign:
            since_midnight -= int(f"{sign}1") * (int(hours) * HOUR + int(minutes or 0) * MINUTE)
        elif zone and not self._knows_zone:
            if self._zone not in (None, zone):
                problem = f"the time zone changes from {self._zone} to {zone}"
                raise BadCell(
                    index,
                    f"{problem}; such names are ambiguous, so give --timezone, like Europe/Paris",
                )
            self._zone = zone
        day = f"{cell[: match.start()]} {cell[match.end() :]}".strip(" ,_")
        return self._midnight(day) + since_midnight if day else self._past_midnights(since_midnight)

    def _clock_alone(self, text: str) -> float:
        """A time of day, or a stopwatch that may run past 24 hours."""
        is_minutes = text.count(":") == 1 and self._short_clock() == "mm:ss"
        parts = zip(text.split(":"), (HOUR, MINUTE, SECOND)[is_minutes:], strict=False)
        return self._past_midnights(
            sum(float(part.replace(",", ".")) * unit for part, unit in parts)
        )

    def _past_midnights(self, clock: float) -> float:
        if clock == clock:
            self._days_passed += clock < self._last_clock - 12 * HOUR
            self._last_clock = clock
        return self._days_passed * DAY + clock

    def _parse_day(self, text: str) -> float:
        from dateutil.parser import parse

        order = self._order() if THREE_NUMBERS.search(text) else None
        try:
            # Two different defaults give one date only if the text is a whole date.
            first, second = (
                parse(
                    text, default=default, dayfirst=order == ORDERS[0], yearfirst=order == ORDERS[2]
                )
                for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
            )
        except (ValueError, OverflowError):
            return nan
        return _millis(first) if first == second else nan


@lru_cache(4096)
def _within_hour(text: str) -> float | None:
    match = re.fullmatch(r"([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]{1,3})?))?", text)
    return match and int(match[1]) * MINUTE + round(float(match[2] or 0) * SECOND)


def _iso(text: str, date_digits: int = 0) -> float:
    try:
        spelt = f"{text[:date_digits]}T{text[date_digits:]}" if date_digits else text
        return _millis(datetime.fromisoformat(spelt))
    except ValueError:
        return nan


def _millis(moment: datetime) -> float:
    return round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * SECOND, 3)


def _time_of_day(text: str) -> float:
    clock, half = re.fullmatch(r"([\d:.,]+) ?([APap])?.*", text).groups()  # type: ignore[union-attr]
    try:
        parsed = time.fromisoformat(clock if clock[1] != ":" else f"0{clock}")
    except ValueError:
        return nan
    hour = parsed.hour % 12 + 12 * (half in "Pp") if half else parsed.hour
    return hour * HOUR + parsed.minute * MINUTE + parsed.second * SECOND + parsed.microsecond / 1000
