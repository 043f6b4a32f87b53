"""gpiozero's mock pins on the simulated clock, and the things that hang on them."""

from collections.abc import Callable, Mapping

from gpiozero import Device
from gpiozero.pins.mock import MockFactory, MockPin, MockSPIDevice
from gpiozero.pins.pi import PiPin

from pi_regress.hardware.clock import Clock
from pi_regress.sensors.hcsr04 import METRES_PER_ECHO_SECOND
from pi_regress.simulation.lcd import LCD


class _Pin(MockPin):  # type: ignore[misc]
    on_fall: Callable[[], None] | None = None

    def _change_state(self, value: bool) -> bool:
        # Unlike MockPin this keeps no history, which would grow for ever.
        has_changed: bool = self._state != value  # type: ignore[has-type]
        self._state = value
        if has_changed and not value and self.on_fall:
            self.on_fall()
        return has_changed


class Header:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.factory = Device.pin_factory = MockFactory(pin_class=_Pin)
        self.factory.reset()  # gpiozero 1.6 shares pins between factories

    def is_high(self, number: int) -> bool:
        return bool(self.factory.pin(number).state)

    def drive(self, number: int, is_high: bool, delay: float = 0.0) -> None:
        """Change an input's level, with the edge stamped `delay` from now."""
        pin = self.factory.pin(number)
        if pin._change_state(is_high) and pin.when_changed:
            PiPin._call_when_changed(pin, self._clock.uptime() + delay, is_high)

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
    def __init__(self, counts: Callable[[int], int]) -> None:
        super().__init__(11, 10, 9, 8)
        self._counts = counts

    def on_bit(self) -> None:
        # A start bit, the mode and three bits of channel. Two clocks later the answer begins.
        if any(self.rx_buf) and len(self.rx_buf) - self.rx_buf.index(True) == 5:
            self.tx_word(self._counts(self.rx_word() & 7), 12)
