"""Sending from a short-lived process, so that Apprise never takes up the daemon's memory."""

import json
import signal
import sys
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

from pi_regress.notices.text import Notice
from pi_regress.notices.urls import Recipient

MOST_SECONDS = 180  # loading Apprise is slow on a small Pi
CHILD = Path(__file__).with_name("child.py")


class Sender:
    """Sends to one recipient, one notice at a time."""

    def __init__(self, recipient: Recipient) -> None:
        self.recipient = recipient
        self._process: Popen[bytes] | None = None

    def send(self, notice: Notice) -> str:
        """Wait until it is sent. Return what went wrong, or nothing."""
        # Every user can see a process's arguments, so the URL goes through a pipe.
        command = [sys.executable, "-P", str(CHILD), str(MOST_SECONDS)]
        try:
            self._process = process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
            said, _ = process.communicate(json.dumps([self.recipient.url, *notice]).encode())
        except OSError as error:
            return f"cannot start the sending process: {error.strerror}"
        if process.returncode == -signal.SIGALRM:
            return f"it was not sent within {MOST_SECONDS} s"
        if process.returncode:
            cause = said.decode(errors="replace").strip()
            return cause or f"the sending process ended with status {process.returncode}"
        return ""

    def abort(self) -> None:
        """May be called from any thread."""
        if self._process:
            self._process.kill()
