"""SSD1306 and SH1106 OLEDs: text above, the window's points and fitted curve below."""

from typing import ClassVar

from pi_regress.displays import font
from pi_regress.displays.base import Display, Screen
from pi_regress.displays.plot import rasterise
from pi_regress.hardware.board import Board
from pi_regress.settings.setting import Setting
from pi_regress.steps import Steps

WIDTH = 128
PIECE = 64  # bytes in one transfer: 6 ms, which is then the longest that a sensor waits
COMMANDS, PIXELS = b"\x00", b"\x40"
NO_OPERATION, SET_PAGE, DISPLAY_ON = 0xE3, 0xB0, 0xAF


class SSD1306(Display):
    """A 128-pixel-wide OLED on I2C."""

    options = ("size", "address", "bus")
    columns = WIDTH // font.WIDTH
    plot_width = WIDTH // 2
    first_column: ClassVar[int] = 0
    # Charge pump on, page addressing, scrolling off.
    own_commands: ClassVar[bytes] = bytes.fromhex("8d14 2002 2e")

    def __init__(self, settings: Setting) -> None:
        super().__init__(settings)
        self._address = self.use_i2c(settings, (0x3C, 0x3D))
        size = settings["size"].text("128x64").replace("×", "x").replace(" ", "")
        self._height = settings["size"].pick("size", {"128x64": 64, "128x32": 32}, size)
        self.rows = 3 if self._height == 64 else 2

    def set_up(self, board: Board) -> None:
        assert self.bus is not None
        self._chip = board.chip(self.bus, self._address)
        self._chip.check_bus()
        # The no-operations complete any command that noise left waiting for its arguments.
        geometry = (0xA8, self._height - 1, 0xDA, 0x12 if self._height == 64 else 0x02)
        self._command(*[NO_OPERATION] * 6, *geometry, *self.own_commands)
        self._command(*bytes.fromhex("d580 d300 40 a1 c8 d9f1 db40 a4 a6 817f"))
        self._shown: dict[tuple[int, int], bytes] = {}

    def draw(self, screen: Screen) -> Steps[None]:
        is_first = not self._shown
        pages = self._height // 8
        frame = b"".join(column.to_bytes(pages, "little") for column in self._render(screen))
        for page in range(pages):
            for start in range(0, WIDTH, PIECE):
                piece = frame[page::pages][start : start + PIECE]
                if self._shown.get((page, start)) != piece:
                    column = start + self.first_column
                    self._command(SET_PAGE | page, column & 15, 0x10 | column >> 4)
                    self._chip.transfer(PIXELS + piece, 0)
                    self._shown[page, start] = piece
                    yield 0.0
        if is_first:  # only now, because its memory is noise at power-up
            self._command(DISPLAY_ON)

    def _render(self, screen: Screen) -> list[int]:
        """Each pixel column as a number, whose lowest bit is at the top."""
        columns = [0] * WIDTH
        for row, line in enumerate(screen.lines[: self.rows]):
            strips = (strip for c in line[: self.columns] for strip in font.pixel_columns(c))
            for x, strip in enumerate(strips):
                columns[x] |= strip << row * font.HEIGHT
        top = self.rows * font.HEIGHT + 2
        dots, curve = rasterise(screen.points, screen.curve, WIDTH, self._height - top)
        for x, y in dots | curve:
            columns[x] |= 1 << top + y
        return columns

    def _command(self, *data: int) -> None:
        self._chip.transfer(COMMANDS + bytes(data), 0)


class SH1106(SSD1306):
    """An OLED like the SSD1306, whose memory is four columns wider than its glass."""

    first_column = 2
    own_commands = bytes.fromhex("ad8b")  # its DC-DC converter on
