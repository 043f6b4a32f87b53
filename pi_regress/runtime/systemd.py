"""Telling systemd that the daemon is ready, and still alive."""

import os
import socket
from contextlib import suppress
from math import inf


class Notifier:
    """The sending end of systemd's notification socket, if there is one."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._interval = int(os.environ.get("WATCHDOG_USEC", 0)) / 4e6 or inf
        self._fed = -inf

    def send(self, message: str) -> None:
        if self._address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
                sender.sendto(message.encode(), socket.MSG_DONTWAIT, self._address)

    def feed_watchdog(self, now: float) -> None:
        if self._interval < inf and now - self._fed >= self._interval:
            self._fed = now
            self.send("WATCHDOG=1")
