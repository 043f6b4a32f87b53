"""Sending from a short-lived process, so that Apprise never takes up the daemon's memory."""

import json
import signal
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import NamedTuple

from pi_regress.notices.text import Notice
from pi_regress.notices.urls import Recipient

MOST_SECONDS = 180  # loading Apprise is slow on a small Pi
CHILD = Path(__file__).with_name("child.py")


class Outcome(NamedTuple):
    """How one try went."""

    cause: str
    """What went wrong, or nothing."""
    is_refused: bool = False
    """Whether the server answered in a way that the text may be to blame for."""
    addresses: int = 1
    """How many mailboxes, chats or topics the URL names, as far as is known."""


class Sender:
    """Sends to one recipient, one notice at a time."""

    def __init__(self, recipient: Recipient) -> None:
        self.recipient = recipient
        self._process: Popen[bytes] | None = None

    def send(self, notice: Notice, address: int | None = None) -> Outcome:
        """Wait until it is sent to the URL's address of that index, or to each of them."""
        # Every user can see a process's arguments, so the URL goes through a pipe.
        command = [sys.executable, "-P", str(CHILD), str(MOST_SECONDS)]
        request = json.dumps([self.recipient.url, address, *notice]).encode()
        try:
            self._process = process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
            said, _ = process.communicate(request)
        except OSError as error:
            return Outcome(f"cannot start the sending process: {error.strerror}")
        with suppress(IndexError, ValueError, TypeError):  # it ended before it could say
            return Outcome(**json.loads(said.splitlines()[-1]))
        if process.returncode == -signal.SIGALRM:
            return Outcome(f"it was not sent within {MOST_SECONDS} s")
        return Outcome(f"the sending process ended with status {process.returncode}")

    def abort(self) -> None:
        """May be called from any thread."""
        if self._process:
            self._process.kill()
