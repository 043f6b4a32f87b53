"""Finding the readings in a line that a program printed."""

import re
from collections.abc import Mapping
from contextlib import suppress

# A name is sought only from a word's start, or a long word would take quadratic time.
# A comma straight before a digit stays in the value, so that `temp=21,5` is not 21.
_PAIR = re.compile(r'(?<![\w-])([\w-]+)"?\s*[=:]\s*((?:[^\s,;}]|,\d)+)')
_SPACE_BEFORE_UNIT = re.compile(r"(?<=\d) (?=(?:[°%][a-z]{0,2}|\*?[cf])(?:[,;]|\s*$|\s+[^\s=:]))")
_NUMBER_AND_UNIT = re.compile(
    r"([-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?)([^\d.,:=+-]{1,10}(?:(?<=[ms])[23])?)"
)


def readings_in(line: str, units: Mapping[str, str]) -> dict[str, float]:
    """The readings by channel. `units` has each channel's unit, or "" where any will do.

    >>> readings_in("Humidity: 44.00%  Temp: 21.50°C", {"temp": "°C", "co2": "ppm"})
    {'temp': 21.5}
    """
    line = _SPACE_BEFORE_UNIT.sub("", line.lower())
    if pairs := _PAIR.findall(line):
        cells = {name: cell.replace("null", "nan") for name, cell in pairs if name in units}
    elif len(row := re.split(r"\s*[,;]\s*|\s+", line.strip())) == len(units):
        cells = dict(zip(units, row, strict=True))
    else:
        return {}
    try:
        return {name: _number(cell, units[name], bool(pairs)) for name, cell in cells.items()}
    except ValueError:
        return {}


def _number(cell: str, channel_unit: str, is_named: bool) -> float:
    with suppress(ValueError):
        return float(cell)
    if match := _NUMBER_AND_UNIT.fullmatch(cell):
        printed, wanted = _plain(match[2]), _plain(channel_unit)
        # `70°F` is no reading in °C, nor `900mV` in V, and `1.5k` may be 1500.
        is_other_scale = printed == "k" or (wanted and _roots(printed) & _roots(wanted))
        # With no name before it, `3rd` or `10s` is as likely to be a program's chatter.
        is_reading = is_named or match[2][0] in "°%"
        if printed == wanted or (is_reading and not is_other_scale):
            return float(match[1])
    raise ValueError(cell)


def _plain(unit: str) -> str:
    """Without a degree sign, in any of the ways that one arrives, and with one kind of micro."""
    return re.sub("[µμ]", "u", re.sub("[°º*\N{REPLACEMENT CHARACTER}]|deg", "", unit.lower()))


def _roots(unit: str) -> set[str]:
    """What units that differ only in scale have in common."""
    return {"°"} if unit in ("c", "f", "k") else {unit, re.sub("^[umchk](?=.)", "", unit)}
