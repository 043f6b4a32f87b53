"""SSD1306 and SH1106 controllers, as far as it takes to know which pixels are lit."""

import random
from typing import ClassVar

from pi_regress.simulation.bus import SimulatedChip

_ARGUMENTS = {0x21: 2, 0x22: 2} | dict.fromkeys(bytes.fromhex("20 81 8d a8 ad d3 d5 d9 da db"), 1)


class SSD1306(SimulatedChip):
    """A simulated OLED. `pixels` is what it shows."""

    memory_width: ClassVar[int] = 128

    def power_on(self) -> None:
        self._memory = bytearray(random.Random(0).randbytes(8 * self.memory_width))
        self._page = self._column = 0
        self._command: list[int] = []
        self._settings = {0x20: [2], 0x21: [0, 127], 0x22: [0, 7], 0xA8: [63], 0x8D: [0x10]}
        self._is_on = False
        self.pixel_bytes = 0

    def write(self, data: bytes) -> None:
        for byte in data[1:]:
            self._put(byte) if data[0] & 0x40 else self._obey(byte)

    def read(self, count: int) -> bytes:
        return b"\x43"

    @property
    def pixels(self) -> list[list[bool]]:
        """Row by row."""
        width, is_lit = self.memory_width, self._is_on and self._has_power()
        columns = range((width - 128) // 2, (width + 128) // 2)
        return [
            [is_lit and bool(self._memory[y // 8 * width + x] >> y % 8 & 1) for x in columns]
            for y in range(self._settings[0xA8][0] + 1)
        ]

    def _has_power(self) -> bool:
        return self._settings[0x8D] == [0x14]

    def _put(self, byte: int) -> None:
        self._memory[self._page * self.memory_width + self._column % self.memory_width] = byte
        self._column += 1
        self.pixel_bytes += 1
        if self._settings[0x20] == [0] and self._column > self._settings[0x21][1]:
            self._column, self._page = self._settings[0x21][0], (self._page + 1) % 8

    def _obey(self, byte: int) -> None:
        self._command.append(byte)
        if len(self._command) <= _ARGUMENTS.get(self._command[0], 0):
            return
        (command, *arguments), self._command = self._command, []
        self._settings[command] = arguments
        if command < 0x10:
            self._column = self._column & 0xF0 | command
        elif command < 0x20:
            self._column = self._column & 0x0F | (command & 15) << 4
        elif command == 0x21:
            self._column = arguments[0]
        elif command == 0x22 or 0xB0 <= command < 0xB8:
            self._page = (arguments or [command])[0] & 7
        elif command in (0xAE, 0xAF):
            self._is_on = command == 0xAF


class SH1106(SSD1306):
    """A simulated OLED with 132 columns of memory, and no charge pump to switch on."""

    memory_width = 132

    def _has_power(self) -> bool:
        return True
