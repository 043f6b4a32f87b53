"""What Sensirion's chips share: commands that answer in words, each with a CRC."""

from pi_regress.errors import DeviceError
from pi_regress.hardware.i2c import Chip
from pi_regress.steps import Steps


def crc8(data: bytes) -> int:
    """
    >>> hex(crc8(bytes.fromhex("BE EF")))
    '0x92'
    """
    crc = 0xFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc << 1 ^ 0x131) if crc & 0x80 else crc << 1
    return crc


def checked(chip: Chip, data: bytes) -> int:
    """The number in `data`, whose last byte is its CRC."""
    if crc8(data[:-1]) != data[-1]:
        problem = f"a CRC error at {chip.address:#04x}; shorten the wires or check the address"
        raise DeviceError(problem, "bad CRC")
    return int.from_bytes(data[:-1], "big")


def ask(chip: Chip, command: bytes, seconds: float, words: int) -> Steps[list[int]]:
    chip.transfer(command, 0)
    yield seconds
    reply = chip.read(3 * words)
    return [checked(chip, reply[start : start + 3]) for start in range(0, len(reply), 3)]


def celsius(word: int) -> float:
    return round(175 * word / 65535 - 45, 4)


def percent(word: int) -> float:
    return round(100 * word / 65535, 4)
