"""What a cell looks like, and the numbers in a column of them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from math import nan

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

MISSING = frozenset(("", "nan", "na", "n/a", "#n/a", "null", "none", "nil", "-", "--", "?", "."))
CLOCK = r"\d{1,4}:\d{2}(?::\d{2})?(?:[.,]\d+)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DAY = (
    rf"\d{{4}}[-/.]\d{{1,2}}[-/.]\d{{1,2}}|\d{{1,2}}[-/.]\d{{1,2}}[-/.](?:\d{{4}}|\d{{2}})(?!\d)"
    rf"|\d{{1,2}}\w{{0,2}}[-. ]+{_MONTH}[-, ]+\d{{2,4}}|{_MONTH} +\d{{1,2}}\b"
)
_DATE = re.compile(
    rf"(?:[a-z]{{3,9}},? +)?(?:{DAY}|{CLOCK}|\d{{8}}[T_ -]\d\d)(?![.,]\d{{3}}[.,])", re.I
)
_QUANTITY = re.compile(
    r"(?P<open>\()?(?P<sign>[-+]?) ?(?P<currency>[$€£¥]?) ?(?P<late_sign>-?)"
    r"(?P<digits>\d{1,3}(?:[ '’_]\d{3})+(?:[.,]\d*)?|[.,]?\d[\d.,]*)(?P<exponent>[eE][-+]?\d+)?"
    r"(?P<minus>-?) ?(?P<unit>(?:[^\W\d]|[°%‰$€£¥])[\w°%/·^ ]{0,11})?(?(open)\))"
)
_GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+") for mark in ".,"}
_DASHES = str.maketrans(dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}\N{HYPHEN}", "-"))
_PREFIXES = frozenset("pnuμmkKMG")
LONGEST_TIDIED = 1000  # Unicode's normalisation takes quadratic time on a run of accents
OTHER_MARK = {".": ",", ",": "."}


class BadCell(Exception):
    """A cell that must not be guessed at or skipped. `index` is its place in the batch."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index


def printable(text: str) -> str:
    """Without the control characters, which a terminal would obey."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)


def tidy(cell: str) -> str:
    if len(cell := printable(cell).strip()) > LONGEST_TIDIED:
        return cell
    return unicodedata.normalize("NFKC", cell).translate(_DASHES).strip()


def category(cell: str) -> str:
    """The same for all the spellings of one value, such as `1` and `1.0`, or `On` and `on`."""
    return tidy(cell).casefold().removesuffix(".0").rstrip(".")


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING


def is_date(cell: str) -> bool:
    return _DATE.match(tidy(cell)) is not None


@lru_cache(4096)
def is_value(cell: str) -> bool:
    return is_date(cell) or _QUANTITY.fullmatch(tidy(cell)) is not None


def decimal_marks(cells: Iterable[str]) -> Iterable[tuple[str, bool, str]]:
    """For each cell with a mark in it: the likely decimal mark, whether that is sure, the cell."""
    for cell in cells:
        match = None if is_date(cell) else _QUANTITY.fullmatch(tidy(cell))
        if match and (marks := re.findall("[.,]", digits := match["digits"])):
            if len(marks) > 1 and len(set(marks)) == 1:
                yield OTHER_MARK[marks[0]], True, cell
            else:
                yield marks[-1], not _GROUPED[marks[-1]].fullmatch(digits), cell


class Numbers:
    """A converter from one column's cells to numbers.

    `decide` finds the decimal mark. It may read the whole file, so it is asked only in need.
    """

    def __init__(self, decide: Callable[[], str]) -> None:
        self._decide = decide
        self.mark: str | None = None
        self.unit = ""
        self._has_bare_numbers = False

    def convert(self, cells: Sequence[str] | Floats) -> Floats:
        """NaN where a cell holds no finite number."""
        values = cells if isinstance(cells, np.ndarray) else self._parse(cells)
        return np.where(np.isinf(values), nan, values)

    def _parse(self, cells: Sequence[str]) -> Floats:
        if self.mark is None and re.search("[.,]", "".join(cells)):
            self.mark = self._decide()
        plain = cells
        if self.mark == ",":  # and any point turns into something that is no float
            plain = "\0".join(cells).replace(".", "?").replace(",", ".").split("\0")
        try:
            values = np.fromiter(map(float, plain), float, len(cells))
            self._has_bare_numbers = True
        except ValueError:
            values = np.array([self._one(*each) for each in enumerate(cells)], float)
        if self._has_bare_numbers and self.unit in _PREFIXES:
            raise BadCell(0, f"some numbers end in {self.unit} and some do not; write them out")
        return values

    def _one(self, index: int, cell: str) -> float:
        mark = self.mark or "."
        if OTHER_MARK[mark] not in cell:
            with suppress(ValueError):
                value = float(cell.replace(mark, "."))
                self._has_bare_numbers |= value == value
                return value
        if not (match := _QUANTITY.fullmatch(tidy(cell))) or is_date(cell):
            return nan
        whole, _, fraction = re.sub("[ '’_]", "", match["digits"]).partition(mark)
        if OTHER_MARK[mark] in whole and _GROUPED[OTHER_MARK[mark]].fullmatch(whole):
            whole = whole.replace(OTHER_MARK[mark], "")
        if OTHER_MARK[mark] in whole + fraction:
            raise BadCell(
                index, f"{cell!r} does not have {mark!r} as its decimal mark, as others do"
            )
        if unit := match["unit"] or match["currency"]:
            if self.unit and unit.casefold() != self.unit.casefold():
                raise BadCell(index, f"{cell!r} is not in {self.unit}, as others are")
            self.unit = self.unit or unit
        is_negative = match["open"] or "-" in match["sign"] + match["late_sign"] + match["minus"]
        with suppress(ValueError):
            return float(f"{'-' * bool(is_negative)}{whole}.{fraction}{match['exponent'] or ''}")
        return nan
