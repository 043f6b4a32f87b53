"""Bosch BME280 and BMP280, in forced mode so that the chip does not warm itself."""

import struct
from collections.abc import Mapping

from pi_regress.hardware.i2c import Chip
from pi_regress.sensors.base import I2CSensor, Values
from pi_regress.steps import Steps

CHIP_ID, RESET, HUMIDITY_CONTROL, STATUS, CONTROL, DATA = 0xD0, 0xE0, 0xF2, 0xF3, 0xF4, 0xF7
MODELS = {0x60: "bme280", 0x58: "bmp280"}
MEASURE_ONCE = bytes((CONTROL, 0x25))
CONVERSION_SECONDS = 0.0095
AFTER_RESET = bytes.fromhex("800000 800000 8000")
HAS_MEASURED = 0x24  # MEASURE_ONCE, and asleep again
NO_HUMIDITY = {"humidity": "this chip is a BMP280, which measures no humidity"}


def identify(chip: Chip) -> str | None:
    return MODELS.get(chip.registers(CHIP_ID, 1)[0])


class Trimming:
    """One chip's factory calibration, and the data sheet's formulas that apply it."""

    def __init__(self, data: bytes) -> None:
        self._t = struct.unpack_from("<Hhh", data)
        self._p = struct.unpack_from("<H8h", data, 6)
        h2, h3, h4_high, nibbles, h5_high, h6 = struct.unpack("<hBbBbb", data[26:].ljust(7, b"\0"))
        self._h = data[25], h2, h3, h4_high * 16 + (nibbles & 15), h5_high * 16 + (nibbles >> 4), h6

    def fine_temperature(self, raw: int) -> float:
        """°C times 5120."""
        t1, t2, t3 = self._t
        d = raw / 2**14 - t1 / 2**10
        return float(d * t2 + d * d * t3 / 64)

    def pascals(self, raw: int, fine: int) -> float:
        p1, p2, p3, p4, p5, p6, p7, p8, p9 = self._p
        u = fine / 2 - 64000
        offset = u * u * p6 / 2**17 + u * p5 / 2 + p4 * 2**16
        gain = p1 * (1 + (p3 * u * u / 2**19 + p2 * u) / 2**34)
        q = 6250 * (2**20 - raw - offset / 4096) / gain
        return float(q + (p9 * q * q / 2**31 + p8 * q / 2**15 + p7) / 16)

    def humidity(self, raw: int, fine: int) -> float:
        h1, h2, h3, h4, h5, h6 = self._h
        v = fine - 76800
        k = 1 + h3 * v / 2**26
        g = (raw - 64 * h4 - h5 * v / 2**14) * h2 / 2**16 * k * (1 + h6 * v * k / 2**26)
        return float(g * (1 - h1 * g / 2**19))


class BME280(I2CSensor):
    """A temperature, pressure and humidity sensor."""

    addresses = (0x76, 0x77)
    channels: Mapping[str, str] = {"temperature": "°C", "pressure": "hPa", "humidity": "%"}
    fastest = 20
    holds_result = True

    def prepare(self) -> Steps[None]:
        model = identify(self.chip)
        self.expect_identity(model)
        self._humid = model == "bme280" and "humidity" in self.channels
        self.lacks = NO_HUMIDITY if model == "bmp280" else {}
        self.chip.write(RESET, 0xB6)
        yield 0.005
        self.expect(not self.chip.registers(STATUS, 1)[0] & 1, "did not finish its reset")
        # There is no CRC, and one bad bit here would bend every later reading.
        trimming = self._read_trimming()
        self.expect(trimming == self._read_trimming() and any(trimming[6:8]), "sent garbage")
        self._trimming = Trimming(trimming)
        if self._humid:
            self.chip.write(HUMIDITY_CONTROL, 1)

    def measure(self) -> Steps[Values]:
        self.chip.transfer(MEASURE_ONCE, 0)
        yield CONVERSION_SECONDS
        data = self.chip.registers(DATA, 8 if self._humid else 6)
        p, t = int.from_bytes(data[:3], "big"), int.from_bytes(data[3:6], "big")
        h = int.from_bytes(data[6:], "big")
        if data[:6] == AFTER_RESET[:6] or data[6:] == AFTER_RESET[6:]:
            # Mid-scale is also an ordinary room's reading, though hardly on all three at once.
            self.expect(data != AFTER_RESET and self._kept_settings(), "was reset, or lost power")
        self.expect(p and t and not (p | t) & 15, "sent garbage")
        fine = self._trimming.fine_temperature(t >> 4)
        celsius, pascals = fine / 5120, self._trimming.pascals(p >> 4, int(fine))
        if not -40 <= celsius <= 85:
            return [None] * len(self.channels)
        pressure = round(pascals / 100, 4) if 30_000 <= pascals <= 110_000 else None
        if self._humid:
            humidity = min(100.0, max(0.0, self._trimming.humidity(h, int(fine))))
            return round(celsius, 4), pressure, round(humidity, 4)
        return (round(celsius, 4), pressure, None)[: len(self.channels)]

    def _kept_settings(self) -> bool:
        humidity_control, _, control = self.chip.registers(HUMIDITY_CONTROL, 3)
        return control == HAS_MEASURED and (humidity_control & 7 == 1 or not self._humid)

    def _read_trimming(self) -> bytes:
        return self.chip.registers(0x88, 26) + (
            self.chip.registers(0xE1, 7) if self._humid else b""
        )


class BMP280(BME280):
    """A BME280 without the humidity."""

    channels: Mapping[str, str] = {"temperature": "°C", "pressure": "hPa"}
    lacks = NO_HUMIDITY
