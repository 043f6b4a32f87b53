"""The kernel's GPIO character device: edges on a pin, and who holds a pin.

This speaks version 2 of <linux/gpio.h> itself. lgpio polls while it watches a pin, and
python-periphery gets a queue of only 16 edges, and loses the rest without a sign.
"""

import errno
import fcntl
import os
import select
import struct
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")
QUEUED_EDGES = 1024  # the most that the kernel allows

_GET_CHIP_INFO, _CHIP_INFO = 0x8044B401, struct.Struct("=32x32s4x")  # label
_GET_LINE_INFO, _LINE_INFO = 0xC100B405, struct.Struct("=32x32sI188x")  # holder, pin
# pin, holder, flags, attributes, (its kind, microseconds, mask), lines, queue, file
_GET_LINE, _LINE_REQUEST = 0xC250B407, struct.Struct("=I252x32sQI20xI4xI4xQ216xII20xi")
_GET_VALUES, _VALUES = 0xC010B40E, struct.Struct("=QQ")  # levels, mask
_EVENT = struct.Struct("=QI8xI24x")  # nanoseconds, kind, serial number
_INPUT, _DEBOUNCE, _ROSE = 0x4, 3, 1
_EDGES = {"rising": 0x10, "falling": 0x20, "both": 0x30}
_PULLS = {"up": 0x100, "down": 0x200, "none": 0x400}


class Edge(NamedTuple):
    """A change of a pin's level."""

    seconds: float
    """When it happened, in uptime: a Pi never suspends."""
    is_high: bool
    """With both edges asked for, this is the level a moment later, which may have changed back."""
    lost: int = 0
    """How many edges just before this one the queue had no room for."""


class Edges(ABC):
    """The queue of one pin's edges. Either `read` it or `watch` it."""

    @property
    @abstractmethod
    def is_high(self) -> bool:
        """The pin's level now."""

    @abstractmethod
    def read(self) -> list[Edge]:
        """The edges since the last call. It does not wait."""

    @abstractmethod
    def watch(self, on_edge: Callable[[Edge], None]) -> None:
        """Call `on_edge` for each edge as it comes, on another thread. It must not raise."""

    @abstractmethod
    def close(self) -> None:
        """Free the pin."""


class HeaderChip:
    """The GPIO controller of the 40-pin header, whose number varies with model and kernel."""

    def __init__(self, dev: Path = Path("/dev")) -> None:
        self._dev = dev

    def path(self) -> Path:
        for path in sorted(self._dev.glob("gpiochip*")):
            [label] = _ioctl(path, _GET_CHIP_INFO, _CHIP_INFO, b"")
            if _text(label) in HEADER_LABELS:
                return path
        raise OSError(errno.ENODEV, "no GPIO chip is a Pi's header")

    def holder(self, pin: int) -> str:
        """The name that the driver or program with the pin has given. Empty if none is known."""
        with suppress(OSError):
            return _text(_ioctl(self.path(), _GET_LINE_INFO, _LINE_INFO, b"", pin)[0])
        return ""

    def edges(self, pin: int, pull: str, which: str, steady_seconds: float) -> Edges:
        flags = _INPUT | _PULLS[pull] | _EDGES[which]
        debounce = (_DEBOUNCE, round(steady_seconds * 1e6), 1)
        request = (pin, b"pi-regress", flags, 1, *debounce, 1, QUEUED_EDGES, 0)
        return KernelEdges(_ioctl(self.path(), _GET_LINE, _LINE_REQUEST, *request)[-1])


class KernelEdges(Edges):
    """Edges that the kernel stamps, numbers and queues. They cost nothing while there are none."""

    def __init__(self, file: int) -> None:
        os.set_blocking(file, False)
        self._file, self._serial = file, 0
        self._thread: threading.Thread | None = None

    @property
    def is_high(self) -> bool:
        return bool(_VALUES.unpack(fcntl.ioctl(self._file, _GET_VALUES, _VALUES.pack(0, 1)))[0])

    def read(self) -> list[Edge]:
        edges = []
        with suppress(BlockingIOError):
            events = os.read(self._file, QUEUED_EDGES * _EVENT.size)
            for nanoseconds, kind, serial in _EVENT.iter_unpack(events):
                lost, self._serial = (serial - self._serial - 1) % 2**32, serial
                edges.append(Edge(nanoseconds / 1e9, kind == _ROSE, lost))
        return edges

    def watch(self, on_edge: Callable[[Edge], None]) -> None:
        self._stop = os.eventfd(0)
        poller = select.poll()
        poller.register(self._file, select.POLLIN)
        poller.register(self._stop, select.POLLIN)

        def serve() -> None:
            while self._stop not in dict(poller.poll()):
                for edge in self.read():
                    on_edge(edge)

        self._thread = threading.Thread(target=serve, name="edges", daemon=True)
        self._thread.start()

    def close(self) -> None:
        if self._thread:
            os.eventfd_write(self._stop, 1)
            self._thread.join()
            os.close(self._stop)
        os.close(self._file)


def _ioctl(path: Path, call: int, layout: struct.Struct, *fields: int | bytes) -> tuple[Any, ...]:
    with path.open("rb", buffering=0) as chip:
        return layout.unpack(fcntl.ioctl(chip, call, layout.pack(*fields)))


def _text(field: bytes) -> str:
    return field.partition(b"\0")[0].decode(errors="replace")
