"""Texas Instruments ADS1115 and ADS1015 converters, one single shot for each input."""

from pi_regress.sensors.base import I2CSensor, Values, chosen_inputs
from pi_regress.settings.setting import Setting
from pi_regress.steps import Steps

CONVERSION, CONFIGURATION = 0, 1
START_OR_IDLE, SINGLE_SHOT_AT_USUAL_RATE = 0x8000, 0x0183
INPUTS = ("a0_a1", "a0_a3", "a1_a3", "a2_a3", "a0", "a1", "a2", "a3")
RANGES = (6.144, 4.096, 2.048, 1.024, 0.512, 0.256)


class ADS1115(I2CSensor):
    """A 16-bit converter with four inputs."""

    options = (*I2CSensor.options, "inputs", "range")
    addresses = (0x48, 0x49, 0x4A, 0x4B)
    conversion_seconds = 1.1 / 128
    highest = 0x7FFF

    def __init__(self, settings: Setting) -> None:
        super().__init__(settings)
        self._volts = settings["range"].number(4.096)
        if self._volts not in RANGES:
            settings["range"].fail(f"must be one of {', '.join(map(str, RANGES))} (volts)")
        inputs = chosen_inputs(settings, INPUTS[4:], INPUTS)
        self.channels = dict.fromkeys(inputs, "V")
        self.fastest = max(5, round(len(inputs) * (self.conversion_seconds * 1000 + 3)))
        common = START_OR_IDLE | RANGES.index(self._volts) << 9 | SINGLE_SHOT_AT_USUAL_RATE
        self._requests = [common | INPUTS.index(name) << 12 for name in inputs]

    def measure(self) -> Steps[Values]:
        values = []
        for request in self._requests:
            self.chip.write_word(CONFIGURATION, request)
            for _ in range(3):
                yield self.conversion_seconds
                if (answer := self.chip.word(CONFIGURATION)) & START_OR_IDLE:
                    break
            # Any other answer means that the result is the previous input's, or no result.
            self.expect(answer == request, "did not convert; it may have lost power")
            raw = self.chip.word(CONVERSION, signed=True)
            is_saturated = raw >= self.highest or raw == -0x8000
            values.append(None if is_saturated else round(raw * self._volts / 0x8000, 10))
        return values


class ADS1015(ADS1115):
    """A faster ADS1115, with 12 bits."""

    conversion_seconds = 1.1 / 1600
    highest = 0x7FF0
