"""Describing the appliance to Home Assistant, as one device."""

import re
from collections.abc import Iterator
from typing import Any, get_args

from pi_regress import __version__
from pi_regress.config.values import Channel, Config
from pi_regress.report.fields import FIELDS, TEXT
from pi_regress.report.report import FitInfo, Verdict

Entity = tuple[str, str, dict[str, Any]]
"""Its platform, its ID within the device, and its own settings."""

_CLASS_BY_UNIT = {
    **dict.fromkeys(("°C", "°F", "K"), "temperature"),
    **dict.fromkeys(("Pa", "hPa", "kPa", "mbar", "bar", "psi", "inHg", "mmHg"), "pressure"),
    **dict.fromkeys(("V", "mV"), "voltage"),
    **dict.fromkeys(("A", "mA"), "current"),
    **dict.fromkeys(("W", "kW"), "power"),
    **dict.fromkeys(("m", "cm", "mm"), "distance"),
    **dict.fromkeys(("g", "kg"), "weight"),
    "lx": "illuminance",
    "Hz": "frequency",
}
_CLASS_BY_NAME = {("humidity", "%"): "humidity", ("co2", "ppm"): "carbon_dioxide"}


def discovery_messages(
    config: Config, prefix: str, node: str, base: str
) -> dict[str, dict[str, Any]]:
    """By topic. `base` is where the appliance's own topics begin."""
    device = {
        "identifiers": [f"pi-regress-{node}"],
        "name": node,
        "model": "pi-regress",
        "sw_version": __version__,
    }
    messages = {}
    for platform, name, settings in _entities(config):
        # One spelling for each name, since IDs allow fewer characters than names do.
        object_id = re.sub(r"[^A-Za-z0-9_]", lambda match: f"-{ord(match[0]):x}-", name)
        topic = f"{base}/{settings.pop('topic')}"
        availability = [{"topic": f"{base}/availability"}]
        if is_missing := settings.pop("unavailable_if", None):
            template = f"{{{{ 'offline' if {is_missing} else 'online' }}}}"
            availability.append({"topic": topic, "value_template": template})
        messages[f"{prefix}/{platform}/{node}/{object_id}/config"] = {
            **{key: value for key, value in settings.items() if value},
            "unique_id": f"pi-regress-{node}-{object_id}",
            "state_topic": topic,
            "availability": availability,
            "availability_mode": "all",
            "device": device,
        }
    return messages


def _entities(config: Config) -> Iterator[Entity]:
    for sensor in config.sensors.values():
        yield from map(_reading, sensor.channels.values())
    for fit in config.fits.values():
        for key, title, settings in _fit_values(fit.info):
            common = {
                "name": f"{fit.label} {title}",
                "topic": f"fit/{fit.name}",
                "value_template": f"{{{{ value_json['{key}'] }}}}",
                "unavailable_if": "value_json['state'] == 'stale'",
            }
            yield "sensor", f"fit_{fit.name}_{key}", common | settings
    for name in config.alarms:
        settings = {"name": name, "topic": f"alarm/{name}", "device_class": "problem"}
        yield (
            "binary_sensor",
            f"alarm_{name}",
            settings | {"value_template": "{{ value_json['state'] | upper }}"},
        )


def _reading(channel: Channel) -> Entity:
    kind = _CLASS_BY_NAME.get((channel.name.removesuffix("relative"), channel.unit))
    kind = (
        kind
        or _CLASS_BY_UNIT.get(channel.unit)
        or ("volume_storage" if channel.unit == "L" else None)
    )
    value = f"value_json['{channel.name}']"
    return (
        "sensor",
        f"reading_{channel.sensor}__{channel.name}",
        _measurement(channel.unit, 2)
        | {
            "name": f"{channel.sensor} {channel.name}",
            "topic": f"sensor/{channel.sensor}",
            "device_class": kind,
        }
        | {"value_template": f"{{{{ {value} }}}}", "unavailable_if": f"{value} is none"},
    )


def _fit_values(fit: FitInfo) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for key in fit.keys:
        field = FIELDS[key]
        settings: dict[str, Any] = {"device_class": field.device_class}
        settings["entity_category"] = "diagnostic" * field.is_diagnostic
        if field.unit is TEXT:
            settings["options"] = list(get_args(Verdict) if key == "verdict" else fit.classes)
        else:
            settings |= _measurement(field.unit_in(fit), 0 if field.unit == "s" else 3)
        if field.instead:
            reached = "0 if value_json['eta'] == 'reached'"
            settings["value_template"] = f"{{{{ {reached} else value_json['{key}'] }}}}"
        if field.title:
            yield key, field.title, settings


def _measurement(unit: str, decimals: int) -> dict[str, Any]:
    return {
        "state_class": "measurement",
        "unit_of_measurement": unit,
        "suggested_display_precision": decimals,
    }
