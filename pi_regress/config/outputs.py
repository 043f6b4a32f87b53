"""The `notify:`, `mqtt:` and `metrics:` sections."""

import re
from pathlib import Path

from pi_regress.config.values import MetricsConfig, MqttConfig, NotifyConfig
from pi_regress.settings.setting import Setting
from pi_regress.times import SECOND

USUAL_METRICS_PORT = 9847
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_LEVEL = r"[A-Za-z0-9_-]{1,40}"
_TOPIC = rf"{_LEVEL}(/{_LEVEL}){{0,7}}"


def read_notify(setting: Setting, folder: Path) -> NotifyConfig | None:
    if not setting or setting.is_flag:
        return NotifyConfig(None, None) if setting.flag(default=False) else None
    # Checked first, because the usual errors would quote a URL.
    if setting.mentions("://"):
        setting.fail(
            "every user can read this file; put the URLs in /etc/credstore/pi-regress.notify-urls "
            "and write `notify: true`, or name a `urls_file`"
        )
    setting.allow("urls_file", "name")
    return NotifyConfig(
        folder / setting["urls_file"].text() if setting["urls_file"] else None,
        setting["name"].caption("") or None,
    )


def read_mqtt(setting: Setting, folder: Path) -> MqttConfig:
    if setting["password"]:
        setting["password"].fail("every user can read this file; use `password_file` instead")
    setting.allow(
        "host",
        "port",
        "tls",
        "ca_file",
        "username",
        "password_file",
        "name",
        "topic",
        "discovery",
        "every",
    )
    host = read_host(setting["host"], None)
    username = setting["username"].text() if setting["username"] else None
    if setting["password_file"] and not username:
        setting["password_file"].fail("needs a `username`")
    # A password never crosses the network in the clear unless the file says so.
    needs_tls = bool(username and host not in _LOOPBACK) or bool(setting["ca_file"])
    tls = setting["tls"].flag(needs_tls or setting["port"].integer(0) == 8883)
    if setting["ca_file"] and not tls:
        setting["ca_file"].fail("needs `tls: true`")
    return MqttConfig(
        host=host,
        port=setting["port"].integer(8883 if tls else 1883, 1, 65535),
        tls=tls,
        ca_file=folder / setting["ca_file"].text() if setting["ca_file"] else None,
        username=username,
        password_file=folder / setting["password_file"].text()
        if setting["password_file"]
        else None,
        name=_matching(setting["name"], _LEVEL) if setting["name"] else None,
        topic=_matching(setting["topic"], _TOPIC) if setting["topic"] else "pi-regress",
        discovery=_discovery_prefix(setting["discovery"]),
        every=setting["every"].duration(10 * SECOND, least=SECOND),
    )


def read_metrics(setting: Setting) -> MetricsConfig:
    setting.allow("listen", "port")
    return MetricsConfig(
        read_host(setting["listen"], "127.0.0.1"),
        setting["port"].integer(USUAL_METRICS_PORT, 1, 65535),
    )


def _discovery_prefix(setting: Setting) -> str:
    if setting and not setting.is_flag:
        return _matching(setting, _TOPIC)
    return "homeassistant" if setting.flag(default=True) else ""


def read_host(setting: Setting, default: str | None) -> str:
    # Not quoted back, because a URL may have a password in it.
    if not re.fullmatch(
        r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9a-fA-F]*:[0-9a-fA-F:]*:[0-9a-fA-F]*",
        setting.text(default),
    ):
        setting.fail("needs just a host name or an IP address; the port has a key of its own")
    return setting.text(default)


def _matching(setting: Setting, pattern: str) -> str:
    if not re.fullmatch(pattern, setting.text()):
        setting.fail(
            "may have only the letters A to Z, digits, _ and -"
            + " between slashes" * ("/" in pattern)
        )
    return setting.text()
