"""Simulated chips that take commands rather than register addresses."""

from math import inf

from pi_regress.sensors.sensirion import crc8
from pi_regress.simulation.bus import SimulatedChip, nack


def _with_crcs(*words: float) -> bytes:
    pairs = (min(0xFFFF, max(0, round(word))).to_bytes(2, "big") for word in words)
    return b"".join(pair + bytes((crc8(pair),)) for pair in pairs)


class Sensirion(SimulatedChip):
    """A simulated Sensirion chip. It acknowledges a read only when an answer is ready."""

    frame: bytes | None = None
    """Raw data to give instead of the truth."""

    def power_on(self) -> None:
        self._reply, self._ready_at = b"", inf

    def read(self, count: int) -> bytes:
        if self.clock.uptime() < self._ready_at:
            raise nack()
        self._ready_at = inf
        return self._reply

    def _answer(self, reply: bytes, after: float = 0.0) -> None:
        self._reply, self._ready_at = reply, self.clock.uptime() + after

    def _climate(self, humidity_floor: float = 0, humidity_range: float = 100) -> bytes:
        humidity = (self.sense("humidity", 45) - humidity_floor) / humidity_range
        return _with_crcs((self.sense("temperature", 21) + 45) / 175 * 65535, humidity * 65535)


class SHT3x(Sensirion):
    """A simulated SHT3x."""

    def write(self, data: bytes) -> None:
        self._ready_at = inf
        if data == b"\x24\x00":
            self._answer(self.frame or self._climate(), after=0.015)
        elif data == b"\x2c\x06":  # it stretches the clock instead of refusing the read
            self._answer(self.frame or self._climate())
        elif data == b"\xf3\x2d":
            self._answer(_with_crcs(0x8010))


class SHT4x(Sensirion):
    """A simulated SHT4x, which counts the commands that would heat it."""

    times_heated = 0

    def write(self, data: bytes) -> None:
        if data[0] == 0xFD:
            self._answer(self.frame or self._climate(-6, 125), after=0.0083)
        elif data[0] == 0x89:
            self._answer(_with_crcs(0x1234, 0x5678), after=0.001)
        elif data[0] in (0x15, 0x1E, 0x24, 0x2F, 0x32, 0x39):
            self.times_heated += 1
        elif data[0] != 0x94:
            raise nack()


class SCD4x(Sensirion):
    """A simulated SCD4x."""

    def power_on(self) -> None:
        super().power_on()
        self._next_sample, self._deaf_until = inf, 0.0

    def write(self, data: bytes) -> None:
        now, command = self.clock.uptime(), data.hex()
        if now < self._deaf_until:
            raise nack()
        if command == "3f86":
            self._next_sample, self._deaf_until = inf, now + 0.499
        elif command == "e4b8":
            self._answer(_with_crcs(0x8006 if now >= self._next_sample else 0x8000))
        elif command == "ec05":
            if now >= self._next_sample:
                self._next_sample += (now - self._next_sample) // 5 * 5 + 5
                self._answer(self.frame or _with_crcs(self.sense("co2", 600)) + self._climate())
        elif command == "21b1" and self._next_sample == inf:
            self._next_sample = now + 4.95
        else:
            raise nack()


class AHT20(SimulatedChip):
    """A simulated AHT20."""

    frame: bytes | None = None

    def power_on(self) -> None:
        self._data, self._ready_at = bytes(5), inf

    def write(self, data: bytes) -> None:
        if data[0] == 0xAC:
            self._ready_at = self.clock.uptime() + 0.075

    def read(self, count: int) -> bytes:
        if self.clock.uptime() >= self._ready_at:
            humidity = min(2**20 - 1, round(self.sense("humidity", 45) / 100 * 2**20))
            temperature = round((self.sense("temperature", 21) + 50) / 200 * 2**20)
            self._data, self._ready_at = (humidity << 20 | temperature).to_bytes(5, "big"), inf
        body = (b"\x1c" if self._ready_at == inf else b"\x9c") + self._data
        return self.frame or body + bytes((crc8(body),))


class BH1750(SimulatedChip):
    """A simulated BH1750."""

    frame: bytes | None = None

    def power_on(self) -> None:
        self._count, self._ready_at, self._counts_per_lux = 0, inf, 1.2

    def write(self, data: bytes) -> None:
        if data[0] in (0x10, 0x11, 0x20, 0x21):
            self._ready_at = self.clock.uptime() + 0.12
            self._counts_per_lux = 2.4 if data[0] & 1 else 1.2

    def read(self, count: int) -> bytes:
        if self.clock.uptime() >= self._ready_at:
            self._count = min(0xFFFF, round(self.sense("light", 300) * self._counts_per_lux))
            self._ready_at = inf
        return self.frame or self._count.to_bytes(2, "big")
