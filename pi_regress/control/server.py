"""The daemon's end of the local socket behind `status`, `watch` and `reset`."""

import grp
import json
import os
import socket
import struct
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pi_regress.connections import RequestServer
from pi_regress.control.client import SOCKET, Message, runtime_file, snapshot_path, socket_address
from pi_regress.control.requests import RequestQueue

ADMINISTRATORS = ("adm", "sudo")


class ControlServer:
    """The server on the control socket: one line of JSON in, one object out."""

    def __init__(self, log_dir: Path, requests: RequestQueue) -> None:
        self._requests = requests
        in_memory = runtime_file(log_dir, ".sock")
        self.path, self._is_in_memory = in_memory or log_dir / SOCKET, bool(in_memory)
        self._listener = socket.socket(socket.AF_UNIX)
        try:
            self.path.unlink(missing_ok=True)
            with socket_address(self.path) as address:
                self._listener.bind(address)
            self.path.chmod(0o660)  # nobody can connect before `listen`
        except OSError:
            self._listener.close()
            raise
        admit_administrators(self.path)
        self._listener.listen()
        self._server = RequestServer("control", self._listener, _has_line, self._answer)

    def leave_snapshot(self, status: Callable[[], Message]) -> None:
        """Only where it does not wear the card."""
        if self._is_in_memory:
            draft = self.path.with_suffix(".new")
            with suppress(OSError):
                draft.write_text(json.dumps(status()))
                draft.replace(snapshot_path(self.path))

    def close(self) -> None:
        self._server.close()
        with suppress(OSError):
            self.path.unlink()

    def _answer(self, received: bytes) -> bytes:
        with suppress(ValueError, RecursionError):
            request: Any = json.loads(received.partition(b"\n")[0])
            if isinstance(request, dict):
                return json.dumps(self._requests.ask(request)).encode()
        return b""


def _has_line(received: bytes) -> bool:
    return b"\n" in received


def admit_administrators(path: Path) -> None:
    """Add an access list, in the kernel's format, because a file has only one group."""
    groups = set()
    for name in ADMINISTRATORS:
        with suppress(KeyError):
            groups.add(grp.getgrnam(name).gr_gid)
    owner, own_group, named_group, mask, others, no_id, read_write = 1, 4, 8, 16, 32, 0xFFFFFFFF, 6
    entries = [(owner, read_write, no_id), (own_group, read_write, no_id)]
    entries += [(named_group, read_write, group) for group in sorted(groups)]
    entries += [(mask, read_write, no_id), (others, 0, no_id)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    with suppress(OSError, AttributeError):  # not every file system has them
        os.setxattr(path, "system.posix_acl_access", acl)
