"""What a sensor driver is."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from pi_regress.errors import DeviceError
from pi_regress.hardware.device import Device
from pi_regress.settings.setting import Setting
from pi_regress.steps import Steps
from pi_regress.times import SECOND, Millis

if TYPE_CHECKING:
    from pi_regress.hardware.board import Board
    from pi_regress.hardware.i2c import Chip

MOST_CHANNELS = 32

Values = Sequence[float | None]
"""A reading for each channel, in order. None where it is saturated or missing."""


class Sensor(Device):
    """A driver that gives a reading for each of its channels."""

    channels: Mapping[str, str] = {}
    """Each channel's unit, by its lower-case name."""
    lacks: Mapping[str, str] = {}
    """Channels that people expect but this chip has not, with the reason."""
    fastest: Millis = 5
    usual_every: Millis = SECOND
    every: Millis = SECOND
    """The configured interval."""
    holds_result = False
    """`measure` waits exactly once, and it does no harm if that wait is longer."""
    is_discrete = False
    """Its channels count, or have two states, so none of their readings is a spike."""
    scale: str = ""
    """Any settings besides the wiring that change what the readings mean."""

    @abstractmethod
    def measure(self) -> Steps[Values] | Values:
        """Take one reading. Any exception is a fault, after which the sensor is set up again."""

    def resume(self, last: Mapping[str, float]) -> None:
        """Learn the last stored reading, before the first `set_up`."""


class I2CSensor(Sensor):
    """A driver for a chip at one I2C address."""

    options: ClassVar[tuple[str, ...]] = ("address", "bus")
    addresses: ClassVar[tuple[int, ...]]
    """Where the chip can be, the default first."""
    chip: Chip

    def __init__(self, settings: Setting) -> None:
        super().__init__(settings)
        self.address = self.use_i2c(settings, self.addresses)

    def set_up(self, board: Board) -> Steps[None] | None:
        assert self.bus is not None
        self.chip = board.chip(self.bus, self.address)
        self.chip.check_bus()
        return self.prepare()

    def prepare(self) -> Steps[None] | None:
        """Check that `self.chip` is the right kind, and configure it."""
        return None

    def expect(self, condition: object, problem: str) -> None:
        if not condition:
            raise DeviceError(f"the {self.name} at {self.place} {problem}")

    def expect_identity(self, condition: object) -> None:
        if not condition:
            problem = f"the chip at {self.place} does not answer like a {self.name}"
            raise DeviceError(f"{problem}; `pi-regress scan` shows what is there", "wrong chip")


def chosen_inputs(settings: Setting, usual: Sequence[str], known: Sequence[str]) -> list[str]:
    """An ADC's `inputs:`."""
    if not settings["inputs"]:
        return list(usual)
    return list(dict.fromkeys(item.choice("input", known) for item in settings["inputs"].each()))
