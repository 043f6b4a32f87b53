"""What a display driver is."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from pi_regress.hardware.device import Device
from pi_regress.steps import Steps

Points = Sequence[tuple[float, float]]


class Screen(NamedTuple):
    """What a display shows: lines of text, and a plot for one that can draw."""

    lines: Sequence[str]
    points: Points = ()
    curve: Points = ()


class Display(Device):
    """A display driver. `set_up` is repeated to heal scrambling, so it must not blank the text."""

    columns: int
    rows: int
    plot_width = 0
    """How many points it can draw under the text."""
    is_optional = False
    """It was not configured, so its absence is no news."""

    @abstractmethod
    def draw(self, screen: Screen) -> Steps[None]:
        """Send what differs from the last screen, or everything after a `set_up`."""
