"""Running a user's program, and keeping up with what it prints."""

import os
import select
import signal
import subprocess
import threading
from contextlib import suppress

from pi_regress.errors import DeviceError

KEPT_BYTES = 256 * 1024
GRACE_SECONDS = 1.0
REST_SECONDS = 0.005  # between reads, so that a flood of short lines wakes us seldom
_PRIVATE_VARIABLES = ("NOTIFY_SOCKET", "CREDENTIALS_DIRECTORY")


class Program:
    """A running program, and the newest part of its output.

    A thread empties the pipe all the time. A full pipe would hold the program up, and its
    last line would be old by the next sample.
    """

    def __init__(self, arguments: list[str]) -> None:
        environment = {k: v for k, v in os.environ.items() if k not in _PRIVATE_VARIABLES}
        self._process = subprocess.Popen(
            arguments,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            env=environment | {"PYTHONUNBUFFERED": "1"},
            process_group=0,
        )
        self._unread, self._is_first_line_cut = bytearray(), False
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._reader = threading.Thread(target=self._read, name="program", daemon=True)
        self._reader.start()

    def new_lines(self) -> list[bytes]:
        """The whole lines since the last call, oldest first."""
        has_ended = not self._reader.is_alive()
        with self._lock:
            *lines, unfinished = bytes(self._unread).split(b"\n")
            self._unread = bytearray(unfinished)
            if lines and self._is_first_line_cut:
                lines, self._is_first_line_cut = lines[1:], False
        if has_ended and not lines:
            self.close()
            status = self._process.returncode
            raise DeviceError(f"{self._process.args!r} ended, with status {status}", "it ended")
        return lines

    def close(self) -> None:
        """End the program and its children: by asking, and after a while by force."""
        if self._closed.is_set():
            return
        self._signal(signal.SIGTERM)
        self._reader.join(GRACE_SECONDS)  # the pipe ends when the last of them does
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0 if self._reader.is_alive() else GRACE_SECONDS)
        self._signal(signal.SIGKILL)
        self._closed.set()
        self._process.kill()  # it may have left its group
        self._process.wait()

    def _signal(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, number)

    def _read(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as pipe:
            poller = select.poll()
            poller.register(pipe, select.POLLIN)
            while not self._closed.wait(REST_SECONDS):
                if not poller.poll(1000):
                    continue
                if not (data := os.read(pipe.fileno(), KEPT_BYTES)):
                    return
                with self._lock:
                    self._unread += data
                    self._is_first_line_cut |= len(self._unread) > KEPT_BYTES
                    del self._unread[:-KEPT_BYTES]
