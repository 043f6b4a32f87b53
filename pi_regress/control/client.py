"""Asking the running daemon: one line of JSON there, one object back."""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zlib import crc32

from pi_regress.errors import InputError, PiRegressError

Message = dict[str, Any]
SOCKET = "control.sock"
"""In `log.dir`, where the daemon does not run as a service."""
SERVICE_RUNTIME_DIR = Path("/run/pi-regress")


def runtime_file(log_dir: Path, suffix: str, usual_folder: Path | None = None) -> Path | None:
    """A file in the service's own folder, which is in memory, where no failing card takes it."""
    folder = os.environ.get("RUNTIME_DIRECTORY") or usual_folder
    return Path(folder, f"{crc32(bytes(log_dir.resolve())):08x}{suffix}") if folder else None


def snapshot_path(socket_file: Path) -> Path:
    """The service's latest status, for users who may not use its socket."""
    return socket_file.with_suffix(".json")


@contextmanager
def socket_address(path: Path) -> Iterator[str]:
    """A socket's address must be short, however deep its folder is."""
    if len(bytes(path)) < 100:
        yield str(path)
        return
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)


def ask(log_dir: Path, request: Message) -> Message:
    for path in filter(
        None, [runtime_file(log_dir, ".sock", SERVICE_RUNTIME_DIR), log_dir / SOCKET]
    ):
        try:
            answer = _exchange(path, request)
        except (FileNotFoundError, ConnectionError, NotADirectoryError, ValueError):
            continue
        except TimeoutError:
            raise PiRegressError(
                "the daemon does not answer; see `journalctl -u pi-regress`"
            ) from None
        except PermissionError:
            if request["ask"] == "status" and snapshot_path(path).exists():
                return dict(json.loads(snapshot_path(path).read_bytes()))
            cure = "use sudo, or join its group with `sudo adduser $USER pi-regress`"
            raise PiRegressError(f"this user may not control the daemon; {cure}") from None
        if "error" in answer:
            raise InputError(answer["error"])
        return answer
    cure = "start it with `sudo systemctl start pi-regress`, or see `journalctl -u pi-regress`"
    raise PiRegressError(f"no daemon is running on {log_dir}; {cure}")


def _exchange(path: Path, request: Message) -> Message:
    with socket.socket(socket.AF_UNIX) as connection, socket_address(path) as address:
        connection.settimeout(10)
        connection.connect(address)
        connection.sendall(json.dumps(request).encode() + b"\n")
        with connection.makefile("rb") as answer:
            return dict(json.load(answer))
