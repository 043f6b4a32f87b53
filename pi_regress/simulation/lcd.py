"""An HD44780 behind a PCF8574 backpack, decoding whatever reaches its pins."""

from functools import cache

from pi_regress.displays import font
from pi_regress.hardware.clock import Clock
from pi_regress.simulation.bus import SimulatedChip

ROMS = {
    "A00": {0x5C: "¥", 0x7E: "→", 0x7F: "←", 0xDF: "°", 0xE4: "µ", 0xF6: "Σ", 0xFF: "█"},
    "A02": {0x18: "↑", 0x19: "↓", 0x94: "Σ", 0xB0: "°", 0xB2: "²", 0xB5: "µ"},
}
UNKNOWN = "▒"
# The data sheet's 37 µs and 1.52 ms, at the slowest oscillator that it allows: 190 kHz for 270.
COMMAND_SECONDS, HOME_SECONDS = 53e-6, 2.16e-3
WAKING_SECONDS = (4.1e-3, 100e-6)  # for the first two instructions after power-up


@cache
def _characters_by_shape() -> dict[bytes, str]:
    shapes = {font.lcd_rows(character): character for character in reversed(font.glyphs())}
    return shapes | {font.lcd_rows("\N{GREEK SMALL LETTER MU}"): "µ"}


class LCD(SimulatedChip):
    """A simulated character LCD. `lines` is what it shows."""

    def __init__(self, clock: Clock, columns: int = 16, rows: int = 2, rom: str = "A00") -> None:
        self.columns, self.rows, self._rom = columns, rows, ROMS[rom]
        self.clears = self.hurried = 0
        """How often it was blanked, and sent something while busy."""
        super().__init__(clock)

    def power_on(self) -> None:
        self._cells, self._glyphs = bytearray(b" " * 128), bytearray(64)
        self._address, self._in_glyphs, self._step, self._scroll = 0, False, 1, 0
        self._is_four_bit = self._is_on = self._has_two_lines = False
        self._high_nibble: int | None = None
        self._port, self._busy_until = 0xFF, 0.0
        self._waking = iter(WAKING_SECONDS)

    def write(self, data: bytes) -> None:
        for index, port in enumerate(data, 1):
            if self._port & 0x04 and not port & 0x04 and not self._port & 0x02:
                ago = (len(data) - index) * self.byte_seconds
                self.latch(self._port >> 4, is_text=bool(self._port & 1), ago=ago)
            self._port = port

    def read(self, count: int) -> bytes:
        return bytes((self._port,)) * count

    def latch(self, nibble: int, *, is_text: bool, ago: float = 0.0) -> None:
        """What a falling edge on E does, be it meant or noise."""
        now = self.clock.uptime() - ago
        self.hurried += now < self._busy_until
        if self._is_four_bit and self._high_nibble is None:
            self._high_nibble = nibble
            return
        # In 8-bit mode the four unwired data lines float high.
        high, self._high_nibble = self._high_nibble, None
        byte = nibble << 4 | 15 if high is None else high << 4 | nibble
        self._put(byte) if is_text else self._obey(byte)
        usual = HOME_SECONDS if byte < 4 and not is_text else COMMAND_SECONDS
        self._busy_until = now + next(self._waking, usual)

    @property
    def lines(self) -> list[str]:
        return ["".join(map(self._character, row)) for row in self.codes]

    @property
    def codes(self) -> list[bytes]:
        """The character code in each visible cell."""
        if not (self._is_on and self._has_two_lines):
            return [b" " * self.columns] * self.rows
        starts = ((0, 0), (0x40, 0), (0, self.columns), (0x40, self.columns))[: self.rows]
        columns = range(self._scroll, self._scroll + self.columns)
        return [bytes(self._cells[line + (at + c) % 40] for c in columns) for line, at in starts]

    def shape(self, code: int) -> bytes:
        """A cell's eight rows of five pixels. The font stands in for the ROM."""
        if code < 16:
            return bytes(row & 31 for row in self._glyphs[code % 8 * 8 :][:8])
        return font.lcd_rows(self._character(code))

    def _character(self, code: int) -> str:
        if code < 16:
            return _characters_by_shape().get(self.shape(code), UNKNOWN)
        return self._rom.get(code) or (chr(code) if 0x20 <= code < 0x7F else UNKNOWN)

    def _put(self, byte: int) -> None:
        memory = self._glyphs if self._in_glyphs else self._cells
        memory[self._address % len(memory)] = byte
        self._address += self._step
        if not self._in_glyphs:
            self._address = {0x28: 0x40, 0x68: 0x00}.get(self._address, self._address)

    def _obey(self, command: int) -> None:
        match command.bit_length():
            case 8 | 7:
                self._in_glyphs = command < 0x80
                self._address = command & (0x3F if self._in_glyphs else 0x7F)
            case 6:
                self._is_four_bit, self._has_two_lines = not command & 0x10, bool(command & 0x08)
            case 5 if command & 0x08:
                self._scroll += -1 if command & 0x04 else 1
            case 4:
                self._is_on = bool(command & 0x04)
            case 3:
                self._step = 1 if command & 0x02 else -1
            case 2 | 1:
                self._address, self._in_glyphs, self._scroll = 0, False, 0
                if command == 1:
                    self._cells[:], self._step = b" " * 128, 1
                    self.clears += 1
