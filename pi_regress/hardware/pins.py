"""The header's pins. gpiozero is slow to import, and so is imported only from here."""

import os
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from typing import Any

import gpiozero

from pi_regress.errors import DeviceError
from pi_regress.hardware.gpiochip import Edges, HeaderChip

_CONFIG = "/boot/firmware/config.txt"
# By the name that a holder gives the kernel, without its address.
_HOLDERS = {
    "onewire": f"1-Wire; use another pin, or remove dtoverlay=w1-gpio from {_CONFIG} and reboot",
    "lg": "a program that uses gpiozero or lgpio; use another pin, or stop that program",
    "pi-regress": "another pi-regress; use another pin, or stop it",
}
_OTHER_HOLDER = f"a program, or a dtoverlay or dtparam in {_CONFIG}; use another pin, or free it"


def header_factory(chip: HeaderChip) -> Any:
    """lgpio on the header's chip. None leaves the choice to gpiozero."""
    if "GPIOZERO_PIN_FACTORY" in os.environ:
        return None
    try:
        number = int(chip.path().name.removeprefix("gpiochip"))
        # The import makes a FIFO in the working directory, which may be read-only.
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            import lgpio
        from gpiozero.pins.lgpio import LGPIOFactory, LGPIOPin
    except (ImportError, OSError):
        return None
    try:
        handle = lgpio.gpiochip_open(number)
    except lgpio.error:
        return None
    # gpiozero 2.0.1 ignores LGPIOFactory(chip=...), so its constructor is passed over.
    factory = LGPIOFactory.__new__(LGPIOFactory)
    super(LGPIOFactory, factory).__init__()
    factory._handle, factory._chip, factory.pin_class = handle, number, LGPIOPin
    return factory


class Pins:
    """Opens pins: levels, outputs and SPI through gpiozero, and edges from the kernel."""

    def __init__(self, factory: Any, chip: HeaderChip) -> None:
        self._factory, self._chip = factory, chip
        # Passing it to each device is not enough: software SPI uses the default regardless.
        if factory is not None:
            gpiozero.Device.pin_factory = factory

    def input(self, pin: int, pull: str) -> "Input":
        pull_up = {"up": True, "down": False, "none": None}[pull]
        active = True if pull_up is None else None
        return Input(self._device(gpiozero.InputDevice, pin, pull_up=pull_up, active_state=active))

    def edges(self, pin: int, pull: str, which: str, steady_seconds: float = 0) -> Edges:
        """`which` is rising, falling or both.

        With `steady_seconds`, the kernel reports a level only once it has lasted that long.
        It times that in ticks of up to 10 ms, which suits a hand but not a meter.
        """
        with self._opening(pin):
            return self._chip.edges(pin, pull, which, steady_seconds)

    def output(self, pin: int, *, high: bool = False) -> Any:
        return self._device(gpiozero.OutputDevice, pin, initial_value=high)

    def mcp3008(self, channel: int, select: int) -> Any:
        with self._opening():  # the kernel's SPI holds its pins by right
            return gpiozero.MCP3008(channel, device=select)

    def _device(self, kind: Any, pin: int, **options: Any) -> Any:
        with self._opening(pin):
            # A device that fails on a busy pin keeps it reserved, so that no retry could succeed.
            if self._factory is not None:
                self._factory.pin(pin)
            return kind(pin, **options)

    @contextmanager
    def _opening(self, pin: int | None = None) -> Iterator[None]:
        """Turn a failure into a DeviceError that names its cause."""
        try:
            with warnings.catch_warnings(action="ignore", category=gpiozero.PinFactoryFallback):
                yield
        except Exception as error:  # each pin library has errors of its own
            if pin is not None and (holder := self._chip.holder(pin)):
                meaning = _HOLDERS.get(holder.partition("@")[0], _OTHER_HOLDER)
                problem = f"GPIO{pin} is busy: {holder!r} holds it, which is {meaning}"
                raise DeviceError(problem, "pin busy") from error
            cure = "it needs a Pi, python3-lgpio, the gpio group and a pin that is free"
            raise DeviceError(f"GPIO is not available ({error}): {cure}", "no GPIO") from error


class Input:
    """A pin whose level can be read."""

    def __init__(self, device: Any) -> None:
        self._device = device

    @property
    def is_high(self) -> bool:
        return bool(self._device.pin.state)

    def close(self) -> None:
        self._device.close()
