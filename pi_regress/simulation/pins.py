"""gpiozero's mock pins on the simulated clock, and the things that hang on them."""

import errno
from collections import deque
from collections.abc import Callable, Mapping

from gpiozero import Device
from gpiozero.pins.mock import MockFactory, MockPin, MockSPIDevice

from pi_regress.hardware.clock import Clock
from pi_regress.hardware.gpiochip import QUEUED_EDGES, Edge, Edges, HeaderChip
from pi_regress.runtime.scheduler import Task
from pi_regress.sensors.hcsr04 import METRES_PER_ECHO_SECOND
from pi_regress.simulation.lcd import LCD


class _Pin(MockPin):  # type: ignore[misc]
    """A mock pin that tells of its edges."""

    on_fall: Callable[[], None] | None = None
    queue: "_Edges | None" = None
    changed_at = 0.0

    def _change_state(self, value: bool) -> bool:
        # Unlike MockPin this keeps no history, which would grow for ever.
        has_changed: bool = self._state != value  # type: ignore[has-type]
        self._state = value
        if has_changed and not value and self.on_fall:
            self.on_fall()
        return has_changed


class _Edges(Edges):
    """One pin's edges, filtered and queued as the kernel does it."""

    def __init__(self, pin: _Pin, which: str, steady_seconds: float) -> None:
        self._pin, self._which, self.steady_seconds = pin, which, steady_seconds
        self.steady_level = self.is_high
        self._queue: deque[Edge] = deque(maxlen=QUEUED_EDGES)
        self._unread = 0
        self._on_edge: Callable[[Edge], None] | None = None

    @property
    def is_high(self) -> bool:
        return bool(self._pin.state)

    def put(self, seconds: float, is_high: bool, is_misread: bool = False) -> None:
        if self._which in ("both", "rising" if is_high else "falling"):
            edge = Edge(seconds, is_high != (is_misread and self._which == "both"))
            if self._on_edge:
                self._on_edge(edge)
            else:
                self._queue.append(edge)
                self._unread += 1

    def read(self) -> list[Edge]:
        edges = [self._queue.popleft() for _ in range(len(self._queue))]
        lost, self._unread = self._unread - len(edges), 0
        return edges and [edges[0]._replace(lost=lost), *edges[1:]]

    def watch(self, on_edge: Callable[[Edge], None]) -> None:
        self._on_edge = on_edge

    def close(self) -> None:
        self._pin.queue = None


class Header(HeaderChip):
    """A simulated 40-pin header. `script` starts a task on the simulated clock."""

    def __init__(self, clock: Clock, script: Callable[[Task[None]], None]) -> None:
        self._clock, self._script = clock, script
        self.factory = Device.pin_factory = MockFactory(pin_class=_Pin)
        self.factory.reset()  # gpiozero 1.6 shares pins between factories

    def holder(self, pin: int) -> str:
        return "pi-regress" if self.factory.pin(pin).queue else ""

    def edges(self, pin: int, pull: str, which: str, steady_seconds: float) -> Edges:
        if self.holder(pin):
            raise OSError(errno.EBUSY, "Device or resource busy")
        mock = self.factory.pin(pin)
        if pull != "none":
            mock._change_state(pull == "up")
        mock.queue = edges = _Edges(mock, which, steady_seconds)
        return edges

    def is_high(self, number: int) -> bool:
        return bool(self.factory.pin(number).state)

    def drive(
        self, number: int, is_high: bool, delay: float = 0.0, *, is_misread: bool = False
    ) -> None:
        """Change an input's level, with the edge stamped `delay` from now.

        `is_misread`: the level will have changed back by the time that the kernel reads it.
        """
        pin = self.factory.pin(number)
        if pin._change_state(is_high) and pin.queue:
            pin.changed_at = seconds = self._clock.uptime() + delay
            if pin.queue.steady_seconds:
                self._script(self._report_if_steady(pin, pin.queue, seconds))
            else:
                pin.queue.put(seconds, is_high, is_misread)

    def _report_if_steady(self, pin: _Pin, edges: _Edges, since: float) -> Task[None]:
        yield since + edges.steady_seconds
        if pin.changed_at == since and edges.steady_level != edges.is_high:
            edges.steady_level = edges.is_high
            edges.put(self._clock.uptime(), edges.is_high)

    def attach_hcsr04(self, trigger: int, echo: int, metres: Callable[[], float | None]) -> None:
        """`metres` gives None when the sensor is unplugged."""

        def ping() -> None:
            if (distance := metres()) is not None:
                self.drive(echo, True, 0.0005)
                self.drive(echo, False, 0.0005 + min(0.038, distance / METRES_PER_ECHO_SECOND))

        self.factory.pin(trigger).on_fall = ping

    def attach_lcd(self, lcd: LCD, pins: Mapping[str, int]) -> None:
        def latch() -> None:
            nibble = sum(self.is_high(pins[f"d{bit + 4}"]) << bit for bit in range(4))
            lcd.latch(nibble, is_text=self.is_high(pins["rs"]))

        self.factory.pin(pins["e"]).on_fall = latch

    def attach_mcp3008(self, counts: Callable[[int], int]) -> None:
        _MCP3008(counts)


class _MCP3008(MockSPIDevice):  # type: ignore[misc]
    """A simulated MCP3008 on SPI 0. `counts` gives each input's reading."""

    def __init__(self, counts: Callable[[int], int]) -> None:
        super().__init__(11, 10, 9, 8)
        self._counts = counts

    def on_bit(self) -> None:
        # A start bit, the mode and three bits of channel. Two clocks later the answer begins.
        if any(self.rx_buf) and len(self.rx_buf) - self.rx_buf.index(True) == 5:
            self.tx_word(self._counts(self.rx_word() & 7), 12)
