"""Publishing over MQTT, from threads of its own, so that no broker can delay a sample."""

import json
import os
import re
import socket
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import paho.mqtt.client

from pi_regress.config.values import Config, MqttConfig
from pi_regress.outputs.discovery import discovery_messages
from pi_regress.report.report import Status
from pi_regress.times import SECOND

CREDENTIAL = "pi-regress.mqtt-password"
KEEPALIVE_SECONDS = 30
MOST_WAITING_EVENTS = 1000


class Mqtt:
    """The connection to a broker, and what is published on it."""

    def __init__(
        self, config: Config, status: Callable[[], Status], note: Callable[..., None]
    ) -> None:
        assert config.mqtt is not None
        self._settings, self._status, self._note = config.mqtt, status, note
        self._node = config.mqtt.name or _own_name()
        self._base = f"{config.mqtt.topic}/{self._node}"
        prefix = config.mqtt.discovery
        self._discovery = (
            discovery_messages(config, prefix, self._node, self._base) if prefix else {}
        )
        self._due = threading.Event()
        self._is_closing = self._is_announced = False
        self._is_up: bool | None = None
        library: Any = paho.mqtt.client
        version = (
            [library.CallbackAPIVersion.VERSION2] if hasattr(library, "CallbackAPIVersion") else []
        )
        self._client = library.Client(*version, client_id=f"pi-regress-{self._node}")
        self._client.max_queued_messages_set(MOST_WAITING_EVENTS)
        self._thread = threading.Thread(target=self._serve, name="mqtt", daemon=True)
        self._thread.start()

    def announce(self, event: Mapping[str, object]) -> None:
        """Verdicts and alarms wait for an absent broker. Readings do not: newer ones will come."""
        if event["event"] in ("result", "alarm"):
            self._client.publish(f"{self._base}/event", json.dumps(event), qos=1)
        self._due.set()

    def close(self) -> None:
        self._is_closing = True
        if self._client.is_connected():
            with suppress(RuntimeError, ValueError):
                self._retain("availability", "offline").wait_for_publish(1)
        self._client.disconnect()
        self._due.set()

    def _serve(self) -> None:
        try:
            self._connect(self._settings)
        except (OSError, ValueError) as error:
            self._note(
                "mqtt_down", cause=f"cannot read its password or CA file: {_without_content(error)}"
            )
            return
        last = None
        while not self._is_closing:
            self._due.wait(self._settings.every / SECOND)
            self._due.clear()
            # While a slow broker has not taken the last round, there is no point in another.
            is_free = not self._is_announced or last is None or last.rc or last.is_published()
            if self._client.is_connected() and is_free and not self._is_closing:
                with suppress(TimeoutError):
                    last = self._publish(self._status())
        self._client.loop_stop()

    def _connect(self, settings: MqttConfig) -> None:
        client = self._client
        if settings.username:
            client.username_pw_set(settings.username, _password(settings))
        if settings.tls:
            client.tls_set(settings.ca_file and str(settings.ca_file))
        client.will_set(f"{self._base}/availability", "offline", retain=True)
        client.reconnect_delay_set(1, 20)
        client.on_connect, client.on_message = self._on_connect, self._on_message
        client.on_disconnect = lambda *_: self._went_down("the connection was lost")
        client.on_connect_fail = self._on_connect_fail
        client.connect_async(settings.host, settings.port, KEEPALIVE_SECONDS)
        client.loop_start()

    def _publish(self, status: Status) -> Any:
        is_first, self._is_announced = not self._is_announced, True
        for topic, settings in self._discovery.items() if is_first else ():
            self._client.publish(topic, json.dumps(settings), retain=True)
        sent = [
            self._retain(topic, json.dumps(state | {"time": status["time"]}))
            for topic, state in states(status)
        ]
        # Last, so that nobody takes the numbers of an earlier life for live ones.
        return self._retain("availability", "online") if is_first else sent[-1]

    def _retain(self, topic: str, payload: str) -> Any:
        return self._client.publish(f"{self._base}/{topic}", payload, retain=True)

    def _on_connect(self, client: Any, _data: Any, _flags: Any, reason: Any, *_: Any) -> None:
        if reason != 0:
            why = paho.mqtt.client.connack_string(reason) if isinstance(reason, int) else reason
            self._went_down(f"the broker refused us: {why}")
            return
        self._is_up, self._is_announced = True, False
        self._note("mqtt_up", topic=self._base)
        if self._settings.discovery:
            client.subscribe(f"{self._settings.discovery}/+/{self._node}/+/config")
        self._due.set()

    def _on_connect_fail(self, *_: Any) -> None:
        # paho calls this while it handles the exception, and does not pass it on.
        self._went_down(
            f"cannot connect to {self._settings.host}:{self._settings.port}: {sys.exception()}"
        )

    def _on_message(self, client: Any, _data: Any, message: Any) -> None:
        """Withdraw entities that this appliance once announced and no longer has."""
        is_ours = f'"pi-regress-{self._node}"'.encode() in message.payload
        if is_ours and message.topic not in self._discovery:
            client.publish(message.topic, "", retain=True)

    def _went_down(self, cause: str) -> None:
        if self._is_up is not False and not self._is_closing:
            self._note("mqtt_down", cause=cause)
        self._is_up = False


def states(status: Status) -> Iterator[tuple[str, Status]]:
    for name, sensor in status["sensors"].items():
        yield (
            f"sensor/{name}",
            {key: channel["value"] for key, channel in sensor["channels"].items()},
        )
    for name, fit in status["fits"].items():
        yield f"fit/{name}", fit
    for name, is_on in status["alarms"].items():
        yield f"alarm/{name}", {"state": "on" if is_on else "off"}


def _password(settings: MqttConfig) -> str | None:
    credential = Path(os.environ.get("CREDENTIALS_DIRECTORY", "/nonexistent")) / CREDENTIAL
    file = settings.password_file or (credential if credential.exists() else None)
    return file.read_text("utf-8-sig").strip("\r\n") if file else None


def _without_content(error: Exception) -> str:
    """A decoding error would quote a byte of the password."""
    return "it is not UTF-8 text" if isinstance(error, UnicodeError) else str(error)


def _own_name() -> str:
    """Most Pis are called raspberrypi, so the host name alone would mix their readings."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", socket.gethostname().partition(".")[0])
    with suppress(OSError):
        return f"{name}-{sha256(Path('/etc/machine-id').read_bytes()).hexdigest()[:4]}"
    return name
