"""This machine's address on its network, found without sending anything."""

import fcntl
import socket
import struct
from contextlib import suppress
from pathlib import Path

_GET_ADDRESS = 0x8915  # SIOCGIFADDR


def reachable_host(listen: str) -> str:
    """What to type into a browser, for a server that listens on `listen`."""
    if listen not in ("0.0.0.0", "::"):
        return f"[{listen}]" if ":" in listen else listen
    with suppress(OSError, IndexError), socket.socket(type=socket.SOCK_DGRAM) as any_socket:
        # The kernel lists the default route first.
        interface = Path("/proc/net/route").read_bytes().splitlines()[1].split()[0]
        answer = fcntl.ioctl(any_socket, _GET_ADDRESS, struct.pack("40s", interface))
        return socket.inet_ntoa(answer[20:24])
    return f"{socket.gethostname().partition('.')[0]}.local"
