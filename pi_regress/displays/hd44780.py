"""Character LCDs with the HD44780 controller, behind an I2C backpack or straight on pins.

The two character ROMs differ outside plain ASCII and cannot be told apart, so everything
else is drawn as a custom glyph.
"""

import re
from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any, ClassVar

from pi_regress.displays import font
from pi_regress.displays.base import Display, Screen
from pi_regress.errors import DeviceError
from pi_regress.hardware.board import Board
from pi_regress.hardware.device import i2c_claim
from pi_regress.settings.setting import Setting
from pi_regress.steps import Steps

# Pin states are built as the usual backpack wires them: D7 to D4, backlight, E, RW, RS.
COMMAND, TEXT, ENABLE, BACKLIGHT = 0x00, 0x01, 0x04, 0x08
TWO_LINES, DISPLAY_ON, LEFT_TO_RIGHT, HOME, SET_GLYPH, SET_CELL = 0x28, 0x0C, 0x06, 0x02, 0x40, 0x80
GLYPH_SLOTS = 8
SIZES = {"16x2": (16, 2), "20x4": (20, 4), "20x2": (20, 2), "16x4": (16, 4)}
USUAL_ADDRESSES = (0x27, 0x3F)
ADDRESSES = (*USUAL_ADDRESSES, *range(0x20, 0x27), *range(0x38, 0x3F))
_NOT_IN_BOTH_ROMS = re.compile(r"[^ -\[\]-}]")


def _pulse(nibble: int, mode: int) -> bytes:
    state = nibble << 4 | BACKLIGHT | mode
    return bytes((state | ENABLE, state))


_PULSES = [[_pulse(b >> 4, mode) + _pulse(b & 15, mode) for b in range(256)] for mode in (0, 1)]


def _states(mode: int, data: Iterable[int]) -> bytes:
    """RS settles before E first rises."""
    return bytes((BACKLIGHT | mode,)) + b"".join(map(_PULSES[mode].__getitem__, data))


class HD44780(Display):
    """A character LCD, whatever carries the pin states to it."""

    options: ClassVar[tuple[str, ...]] = ("size",)

    def __init__(self, settings: Setting) -> None:
        super().__init__(settings)
        size = settings["size"].text("16x2").replace("×", "x").replace(" ", "")
        self.columns, self.rows = settings["size"].pick("size", SIZES, size)
        self._slots: dict[str, int] = {}
        self._shown: list[bytes | None] = []

    @abstractmethod
    def _connect(self, board: Board) -> None: ...

    @abstractmethod
    def _send(self, states: bytes) -> Steps[None]: ...

    def set_up(self, board: Board) -> Steps[None]:
        self._connect(board)
        # These nibbles reach 4-bit mode from any state, even from half-way through a byte.
        # All but the first go in one burst, as the display is in one-line mode between them.
        first, *rest = (bytes((BACKLIGHT,)) + _pulse(nibble, COMMAND) for nibble in (3, 3, 3, 2))
        yield from self._send(first)
        yield 0.005
        settings = _states(COMMAND, (TWO_LINES, DISPLAY_ON, LEFT_TO_RIGHT, HOME))
        yield from self._send(b"".join(rest) + settings)
        yield 0.003
        self._shown = [None] * self.rows
        for character, slot in self._slots.items():
            yield from self._send(self._glyph_states(character, slot))

    def draw(self, screen: Screen) -> Steps[None]:
        lines = [*screen.lines, *[""] * self.rows][: self.rows]
        lines = [line[: self.columns].ljust(self.columns) for line in lines]
        for character, slot in self._make_glyphs("".join(lines)):
            yield from self._send(self._glyph_states(character, slot))
        for row, line in enumerate(lines):
            cells = _NOT_IN_BOTH_ROMS.sub(self._code, line).encode("ascii")
            if cells != self._shown[row]:
                address = SET_CELL | (0x00, 0x40, self.columns, 0x40 + self.columns)[row]
                states = b"".join(
                    _states(COMMAND, (address + start,)) + _states(TEXT, cells[start:stop])
                    for start, stop in _changed(self._shown[row], cells)
                )
                self._shown[row] = cells
                yield from self._send(states)

    def _make_glyphs(self, text: str) -> Iterator[tuple[str, int]]:
        """Find slots for new characters, taking those of characters that have gone if need be."""
        wanted = dict.fromkeys(_NOT_IN_BOTH_ROMS.findall(text))
        # Arrows and units come last on a screen and matter more than a label's accents.
        for character in reversed(wanted):
            if character not in self._slots and character in font.glyphs():
                slot = len(self._slots)
                if slot == GLYPH_SLOTS:
                    if not (unused := [old for old in self._slots if old not in wanted]):
                        return
                    slot = self._slots.pop(unused[0])
                self._slots[character] = slot
                yield character, slot

    def _code(self, match: re.Match[str]) -> str:
        return chr(self._slots.get(match[0], ord("?")))

    @staticmethod
    def _glyph_states(character: str, slot: int) -> bytes:
        return _states(COMMAND, (SET_GLYPH | slot * 8,)) + _states(TEXT, font.lcd_rows(character))


def _changed(old: bytes | None, new: bytes) -> list[tuple[int, int]]:
    """Stretches to rewrite. Resending one unchanged cell is cheaper than moving past it."""
    marks = "".join("." if old and old[i] == cell else "x" for i, cell in enumerate(new))
    return [match.span() for match in re.finditer(r"x(?:\.?x)*", marks)]


class BackpackLCD(HD44780):
    """A character LCD behind a PCF8574 on I2C."""

    options = (*HD44780.options, "address", "bus", "backpack")

    def __init__(self, settings: Setting) -> None:
        super().__init__(settings)
        self._address = self.use_i2c(settings, ADDRESSES)
        self._wiring = None
        if settings["backpack"].choice("backpack", ("usual", "mjkdz"), "usual") == "mjkdz":
            self._wiring = bytes(
                b >> 4 | (b & ENABLE) << 2 | (b & TEXT) << 6 | (~b & BACKLIGHT) << 4
                for b in range(256)
            )

    def _connect(self, board: Board) -> None:
        assert self.bus is not None
        self._chip = board.chip(self.bus, self._address)
        self._chip.check_bus()

    def _send(self, states: bytes) -> Steps[None]:
        # At 100 kHz, the PCF8574's limit, a bus byte outlasts any ordinary command: no pauses.
        self._chip.transfer(states.translate(self._wiring), 0)
        yield 0.0


class DetectedLCD(BackpackLCD):
    """A 16×2 LCD at whichever usual address answers, whenever it does."""

    is_optional = True

    def __init__(self, settings: Setting, taken: Collection[str]) -> None:
        super().__init__(settings)
        self._candidates = [a for a in USUAL_ADDRESSES if i2c_claim(1, a) not in taken]
        self.claims = ()

    def _connect(self, board: Board) -> None:
        for address in self._candidates:
            with suppress(DeviceError):
                self._chip = board.chip(1, address)
                self._chip.read(1)
                return
        raise DeviceError("no LCD answers at 0x27 or 0x3f", "no answer")


class WiredLCD(HD44780):
    """A character LCD on six GPIO pins."""

    options = (*HD44780.options, "pins")
    lane = None  # hundreds of pin writes would hold up the sensors on pins
    BITS: ClassVar = {"rs": TEXT, "d4": 0x10, "d5": 0x20, "d6": 0x40, "d7": 0x80, "e": ENABLE}

    def __init__(self, settings: Setting) -> None:
        super().__init__(settings)
        pins = settings["pins"].allow(*self.BITS)
        self._numbers = [pins[name].pin() for name in self.BITS]
        self.use_pins(*self._numbers)
        self._outputs: list[Any] = []

    def close(self) -> None:
        super().close()
        self._outputs = []

    def _connect(self, board: Board) -> None:
        if not self._outputs:
            self._outputs = [self.hold(board.pins().output(number)) for number in self._numbers]
            self._state = 0

    def _send(self, states: bytes) -> Steps[None]:
        for state in states:
            for output, bit in zip(self._outputs, self.BITS.values(), strict=True):
                if (state ^ self._state) & bit:
                    output.value = bool(state & bit)
            self._state = state
            if not state & ENABLE:
                yield 60e-6
