"""GPIO through gpiozero, which is slow to import and so is imported only from here."""

import os
import tempfile
import warnings
from collections.abc import Callable
from contextlib import chdir, suppress
from pathlib import Path
from typing import Any

import gpiozero

from pi_regress.errors import DeviceError

HEADER_CHIPS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")


def header_factory(dev: Path = Path("/dev")) -> Any:
    """lgpio on the header's chip, whose number varies. None leaves the choice to gpiozero."""
    if "GPIOZERO_PIN_FACTORY" in os.environ:
        return None
    try:
        # The import makes a FIFO in the working directory, which may be read-only.
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            import lgpio
        from gpiozero.pins.lgpio import LGPIOFactory, LGPIOPin
    except ImportError:
        return None
    for device in sorted(dev.glob("gpiochip*")):
        with suppress(lgpio.error):
            number = int(device.name.removeprefix("gpiochip"))
            handle = lgpio.gpiochip_open(number)
            if lgpio.gpio_get_chip_info(handle)[3] not in HEADER_CHIPS:
                lgpio.gpiochip_close(handle)
                continue
            # gpiozero 2.0.1 ignores LGPIOFactory(chip=...), so its constructor is passed over.
            factory = LGPIOFactory.__new__(LGPIOFactory)
            super(LGPIOFactory, factory).__init__()
            factory._handle, factory._chip, factory.pin_class = handle, number, LGPIOPin
            return factory
    return None


class Pins:
    def __init__(self, factory: Any) -> None:
        # Passing it to each device is not enough: software SPI uses the default regardless.
        if factory is not None:
            gpiozero.Device.pin_factory = factory

    def input(self, pin: int, pull: str) -> "Input":
        pull_up = {"up": True, "down": False, "none": None}[pull]
        active = True if pull_up is None else None
        return Input(self._open("InputDevice", pin, pull_up=pull_up, active_state=active))

    def output(self, pin: int, *, high: bool = False) -> Any:
        return self._open("OutputDevice", pin, initial_value=high)

    def mcp3008(self, channel: int, select: int) -> Any:
        return self._open("MCP3008", channel, device=select)

    def _open(self, kind: str, *args: Any, **options: Any) -> Any:
        try:
            with warnings.catch_warnings(action="ignore", category=gpiozero.PinFactoryFallback):
                return getattr(gpiozero, kind)(*args, **options)
        except Exception as error:  # each pin library has errors of its own
            cure = "it needs a Pi, python3-lgpio, the gpio group and a pin that is free"
            raise DeviceError(f"GPIO is not available ({error}): {cure}", "no GPIO") from error


class Input:
    def __init__(self, device: Any) -> None:
        self._device = device

    @property
    def is_high(self) -> bool:
        return bool(self._device.pin.state)

    def watch(self, on_edge: Callable[[float, bool], None]) -> None:
        """Call `on_edge(seconds, is_high)` from the pin library's thread. It must not raise."""
        self._on_edge = on_edge
        self._last_ticks: Any = None
        self._seconds = 0.0
        self._device.pin.edges = "both"
        self._device.pin.when_changed = self._changed

    def close(self) -> None:
        self._device.close()

    def _changed(self, ticks: Any, state: int) -> None:
        if self._last_ticks is not None:
            self._seconds += self._device.pin_factory.ticks_diff(ticks, self._last_ticks)
        self._last_ticks = ticks
        self._on_edge(self._seconds, bool(state))
