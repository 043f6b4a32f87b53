"""What sensors and displays have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from contextlib import ExitStack
from typing import TYPE_CHECKING, ClassVar, Protocol, TypeVar

from pi_regress.settings.setting import Setting
from pi_regress.steps import Steps

if TYPE_CHECKING:
    from pi_regress.hardware.board import Board


class Closable(Protocol):
    """Anything with a `close` method."""

    def close(self) -> None: ...


C = TypeVar("C", bound=Closable)


class Device(ABC):
    """A sensor or a display. The constructor reads its settings and touches no hardware."""

    options: ClassVar[tuple[str, ...]] = ()
    """The configuration keys that the driver reads."""
    lane: str | None = "pins"
    """Devices with the same lane share a thread and must never block. None: a thread of its own."""
    bus: int | None = None
    place: str = ""
    """Where to check the wires, in a few characters."""
    claims: tuple[str, ...] = ()
    """The pins and addresses that nothing else may use."""

    def __init__(self, settings: Setting) -> None:
        self.name = settings["driver"].text("").lower()
        self._held = ExitStack()

    @abstractmethod
    def set_up(self, board: Board) -> Steps[None] | None:
        """Bring the device from any state into working order. Called again after each fault."""

    def hold(self, resource: C) -> C:
        """Have `resource` closed with the device: before the next `set_up`, and at the end."""
        self._held.callback(resource.close)
        return resource

    def close(self) -> None:
        self._held.close()

    def use_i2c(self, settings: Setting, usual: tuple[int, ...]) -> int:
        """Read the `bus` and `address` settings. Return the address."""
        address = settings["address"].address(usual) if settings["address"] else usual[0]
        self.bus = settings["bus"].integer(1, 0, 255)
        self.lane, self.place = f"i2c-{self.bus}", f"{address:#04x}"
        self.claims = (i2c_claim(self.bus, address),)
        return address

    def use_pins(self, *pins: int) -> None:
        self.claims = tuple(f"GPIO{pin}" for pin in pins)
        self.place = self.claims[-1]


def i2c_claim(bus: int, address: int) -> str:
    return f"address {address:#04x} on I2C bus {bus}"
