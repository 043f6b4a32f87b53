"""One small font, for OLEDs and for the characters that an LCD's ROM may lack."""

from functools import cache
from pathlib import Path

WIDTH, HEIGHT = 6, 10


@cache
def glyphs() -> dict[str, bytes]:
    """Each character's rows from the top. The leftmost pixel is a row's highest bit."""
    _credit, *lines = Path(__file__).with_name("font.txt").read_text("ascii").splitlines()
    return {chr(int(line[:4], 16)): bytes.fromhex(line[5:]) for line in lines}


@cache
def pixel_columns(character: str) -> list[int]:
    """From the left. The top pixel is a column's lowest bit."""
    rows = glyphs().get(character) or glyphs()["?"]
    return [sum((row >> 7 - x & 1) << y for y, row in enumerate(rows)) for x in range(WIDTH)]


def lcd_rows(character: str) -> bytes:
    """The glyph in a 5×8 cell, moved up or down if it has a tail or an accent."""
    rows = glyphs()[character]
    top = 2 if rows[9] else 0 if rows[0] else 1
    return bytes(row >> 3 for row in rows[top : top + 8])
