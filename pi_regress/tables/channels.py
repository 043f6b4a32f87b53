"""Which of a table's columns holds a sensor's channel, and whether it is in the right unit."""

import re

from pi_regress.config.values import SensorConfig
from pi_regress.errors import InputError
from pi_regress.storage.rows import RAW
from pi_regress.tables.names import key, words
from pi_regress.tables.table import Column, Table

_UNITS_OF_ONE_QUANTITY = (
    {"c", "f", "k"},
    {"pa", "hpa", "kpa", "bar", "psi", "inhg", "mmhg"},
    {"v", "mv"},
    {"a", "ma"},
    {"w", "kw"},
    {"m", "cm", "mm", "ft"},
)
_SYMBOLS = {"celsius": "c", "fahrenheit": "f", "kelvin": "k", "mbar": "hpa", "lux": "lx"}


def channel_column(
    table: Table, sensor: SensorConfig, name: str, time: Column, said: str | None
) -> Column:
    """The column that the user has `said`, or one named after the channel, or the only one."""
    channel = sensor.channels[name]
    for spelling in (said, str(channel), name):  # `export` writes the second
        if spelling and (spelling == said or table.find(spelling) is not None):
            return table.column(spelling, may_be_date=False)
    numeric = [
        column
        for column in table.columns()
        if column.kind == "number" and column.cell not in time.cells and table.sample(column.cell)
    ]
    shortened = [column for column in numeric if _is_short_for(column.name, name)]
    if len(shortened) == 1:
        return shortened[0]
    if len(numeric) == len(sensor.driver.channels) == 1:
        return numeric[0]
    try:
        return table.column(name, may_be_date=False)
    except InputError as error:
        raise InputError(f"{error}. Say which holds it with --column {channel}=COL") from None


def refuse_other_unit(table: Table, column: Column, sensor: SensorConfig, name: str) -> None:
    """A column must hold what the driver would have given, since any calibration is yet to come."""
    channel = sensor.channels[name]
    if key(column.name) == key(str(channel)):
        if channel.is_calibrated and column.unit != RAW:
            raise InputError(f"{table.name} has {channel} calibrated already; use `export --raw`")
        return
    ours, drivers = _plain_unit(channel.unit), _plain_unit(sensor.driver.channels[name])
    akin = next((units for units in _UNITS_OF_ONE_QUANTITY if ours in units), set())
    in_name = (word for word in words(column.name)[-1:] if _plain_unit(word) in akin)
    unit = column.unit or next(in_name, "")
    theirs, problem = _plain_unit(unit), f"{table.name} has {column.name} in {unit}"
    is_spelt_out = theirs.startswith(ours) or ours.startswith(theirs)
    if channel.is_calibrated:
        if theirs and theirs == ours != drivers:
            raise InputError(f"{problem} already; replay it with no `calibrate` for {channel}")
    elif theirs != ours and (theirs in akin or not is_spelt_out):
        cure = f"give {channel} that `unit`, or a `calibrate` that converts it"
        raise InputError(f"{problem}, not {channel.unit}; {cure}")


def _is_short_for(heading: str, name: str) -> bool:
    """As `Temp` and `temperature_C` are for `temperature`."""
    units = set().union(*_UNITS_OF_ONE_QUANTITY, ("ppm", "lx", "pct", ""))
    stem = "".join(word for word in words(heading) if _plain_unit(word) not in units)
    return len(stem) >= 3 and key(name).startswith(stem)


def _plain_unit(unit: str) -> str:
    plain = re.sub(r"°|º|deg(rees?)?|rh|\s", "", key(unit))
    return _SYMBOLS.get(plain, plain)
