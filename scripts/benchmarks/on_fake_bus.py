"""Run `pi-regress ARGUMENTS` or the usual script with a fake kernel that costs next to nothing."""

import sys
from itertools import cycle

from pi_regress.simulation import ioctl

TRIMMING = bytes.fromhex("706B436718FC7D8E43D6D00B270B8C00F9FF8C3CF8C67017004B")


class Bus:
    def __init__(self):
        self._registers = bytearray(256)
        self._registers[0x88:0xA2], self._registers[0xD0] = TRIMMING, 0x60
        self._registers[0xE1:0xE8] = bytes.fromhex("6A01001329031E")
        self._frames = cycle(
            bytes([0x65, 0x5A + i % 7, 0xC0, 0x7E, 0xED - i % 5, 0, 0x75, i]) for i in range(99)
        )

    def transfer(self, address, data, count):
        if address not in (0x27, 0x76):
            raise OSError(121, "Remote I/O error")
        if address == 0x27 or not count:
            return bytes(count)
        return (
            next(self._frames)
            if data[0] == 0xF7
            else bytes(self._registers[data[0] : data[0] + count])
        )


def usual_script(path):
    import csv
    import time
    from collections import deque

    import bme280
    import numpy as np
    import smbus2
    from RPLCD.i2c import CharLCD

    bus, lcd = smbus2.SMBus(1), CharLCD("PCF8574", 0x27, cols=16, rows=2)
    calibration = bme280.load_calibration_params(bus, 0x76)
    xs, ys, began, shown = deque(maxlen=600), deque(maxlen=600), time.monotonic(), 0
    with open(path, "a") as file:
        log = csv.writer(file)
        while True:
            sample, now = bme280.sample(bus, 0x76, calibration), time.monotonic() - began
            xs.append(now)
            ys.append(sample.pressure)
            slope, intercept = np.polyfit(xs, ys, 1) if len(xs) > 2 else (0, 0)
            log.writerow(
                [
                    sample.timestamp,
                    sample.temperature,
                    sample.pressure,
                    sample.humidity,
                    slope,
                    intercept,
                ]
            )
            file.flush()
            if now - shown >= 1:
                shown, lcd.cursor_pos = now, (0, 0)
                lcd.write_string(f"Press {sample.pressure:7.2f}hPa{slope * 3600:+9.2f}/h     ")
            time.sleep(0.05 - (time.monotonic() - began) % 0.05)


ioctl.install(Bus())
if sys.argv[1] == "usual":
    usual_script(sys.argv[2])
else:
    from pi_regress.cli import main
    from pi_regress.hardware.clock import Clock

    Clock.is_trusted = lambda _: True

    sys.exit(main())
