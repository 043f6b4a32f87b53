"""Microchip MCP3008 converter, on SPI."""

from pi_regress.errors import DeviceError
from pi_regress.hardware.board import Board
from pi_regress.sensors.base import Sensor, Values, chosen_inputs
from pi_regress.settings.setting import Setting

INPUTS = tuple(f"a{number}" for number in range(8))
HIGHEST = 1023


class MCP3008(Sensor):
    """A sensor for the voltages on an MCP3008's eight inputs."""

    options = ("inputs", "select", "vref")
    fastest = 10

    def __init__(self, settings: Setting) -> None:
        super().__init__(settings)
        self.channels = dict.fromkeys(chosen_inputs(settings, INPUTS, INPUTS), "V")
        self._select = settings["select"].integer(0, 0, 1)
        self._vref = settings["vref"].number(3.3, 0.25, 5.5)
        self.use_pins(8 - self._select)
        self.place, self.scale = "SPI", repr(self._vref)

    def set_up(self, board: Board) -> None:
        numbers = map(INPUTS.index, self.channels)
        self._inputs = [self.hold(board.pins().mcp3008(n, self._select)) for n in numbers]

    def measure(self) -> Values:
        counts = [converter.raw_value for converter in self._inputs]
        if set(counts) in ({0}, {HIGHEST}):  # the chip has no ID; this is how its absence looks
            problem = f"every input of the mcp3008 reads {counts[0]}: it is absent or saturated"
            raise DeviceError(problem, "no answer")
        return [None if n == HIGHEST else round(n * self._vref / 1024, 6) for n in counts]
