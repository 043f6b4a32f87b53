"""The real command, with only the ioctl under smbus2 replaced: a BME280 and an LCD answer.

When the command ends, what the LCD shows is printed.
"""

import sys

from pi_regress.cli import main
from pi_regress.hardware.clock import Clock
from pi_regress.simulation import ioctl
from pi_regress.simulation.bus import SimulatedBus
from pi_regress.simulation.byte_chips import BME280
from pi_regress.simulation.lcd import LCD

if __name__ == "__main__":
    clock = Clock()
    bus, lcd, began = SimulatedBus(clock), LCD(clock), clock.uptime()
    bus.chips = {
        0x27: lcd,
        0x76: BME280(clock, temperature=lambda: 20 + (clock.uptime() - began) / 2),
    }
    ioctl.install(bus)
    status = main()
    print("LCD:", "|".join(line.rstrip() for line in lcd.lines))
    sys.exit(status)
