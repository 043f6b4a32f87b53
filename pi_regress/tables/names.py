"""What a column's heading says."""

import re

from pi_regress.tables.cells import tidy

TIME_NAME = re.compile(r"(t|ts|zeit|utc|day|when|.*(time|date|datum|stamp|epoch|unix).*)")
DATE_PARTS = (
    "year|yr|yyyy",
    "month|mon|mo",
    "day|dy|dd",
    "hour|hr|hh",
    "minute|min|mn",
    "second|sec|ss",
)
_IN_BRACKETS = re.compile(r"(.+)[(\[]([^()\[\]]*)[)\]]")
_AFTER_COMMA = re.compile(r"(.+), (\w{1,3}|(?=.*[°%/²³:])\S{1,12})")


def name_and_unit(heading: str) -> tuple[str, str]:
    """
    >>> name_and_unit("Depth [m]"), name_and_unit("Temp, °C (S/N: 11)")
    (('Depth', 'm'), ('Temp', '°C'))
    """
    name = heading.strip()
    if match := _IN_BRACKETS.fullmatch(name.replace("（", "(").replace("）", ")")):
        name = match[1].rstrip()
        if ": " not in match[2]:  # or it is a remark, such as a serial number
            return name, match[2]
    match = _AFTER_COMMA.fullmatch(name) if len(name) < 200 else None
    return (match[1], match[2]) if match else (name, "")


def key(name: str) -> str:
    """Names match whatever their case, spaces and underscores."""
    return re.sub(r"[\s_-]", "", tidy(name).casefold())


def words(name: str) -> list[str]:
    """
    >>> words("Air_tempF")
    ['air', 'temp', 'f']
    """
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+", spaced.casefold())
