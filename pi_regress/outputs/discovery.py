"""Describing the appliance to Home Assistant, as one device."""

import re
from collections.abc import Iterator
from typing import Any

from pi_regress import __version__
from pi_regress.config.values import Channel, Config, FitConfig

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
        for key, title, settings in _fit_values(fit):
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


def _fit_values(fit: FitConfig) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """A slope has no device class: Home Assistant would convert °C/h like a temperature."""
    if fit.classifier:
        yield "class", "state", {"device_class": "enum", "options": list(fit.classifier.classes)}
        return
    if fit.has_slope:
        yield "slope", "slope", _measurement(fit.slope_unit, 3)
        yield (
            "ci95",
            "slope ±95%",
            _measurement(fit.slope_unit, 3) | {"entity_category": "diagnostic"},
        )
    yield "r2", "R²", _measurement("", 3) | {"entity_category": "diagnostic"}
    if fit.baseline is not None:
        yield "rate", "rate", _measurement(f"1/{fit.per}", 3)
    if fit.target:
        seconds = "{{ 0 if value_json['eta'] == 'reached' else value_json['eta_s'] }}"
        yield (
            "eta_s",
            "time to target",
            _measurement("s", 0) | {"device_class": "duration", "value_template": seconds},
        )
    if fit.run:
        yield (
            "verdict",
            "verdict",
            {"device_class": "enum", "options": ["PASS", "FAIL", "UNSURE", "INVALID"]},
        )


def _measurement(unit: str, decimals: int) -> dict[str, Any]:
    return {
        "state_class": "measurement",
        "unit_of_measurement": unit,
        "suggested_display_precision": decimals,
    }
