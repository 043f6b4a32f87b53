"""The kernel's GPIO device, with its ioctl replaced. `scripts/test-gpio` uses a real one."""

import errno
import fcntl
import os
import struct
import sys
from contextlib import closing
from pathlib import Path
from queue import SimpleQueue
from types import SimpleNamespace
from unittest.mock import MagicMock

import gpiozero
import pytest
from gpiozero.pins.mock import MockFactory

from pi_regress.errors import DeviceError
from pi_regress.hardware.gpiochip import Edge, HeaderChip, KernelEdges
from pi_regress.hardware.pins import Pins, header_factory


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    """A Pi 5's chips. The offsets are those of <linux/gpio.h>."""
    labels = {"gpiochip0": b"gpio-brcmstb", "gpiochip13": b"pinctrl-rp1"}
    for name in labels:
        (tmp_path / name).touch()
    holders = {}

    def ioctl(file, call, data):
        assert len(data) == call >> 16 & 0x3FFF
        answer = bytearray(data)
        if call & 0xFF == 0x01:
            struct.pack_into("32s", answer, 32, labels[Path(file.name).name])
        elif call & 0xFF == 0x05:
            struct.pack_into("32s", answer, 32, holders.get(data[64], b""))
        else:
            raise OSError(errno.EBUSY if data[0] in holders else errno.EIO, "refused")
        return bytes(answer)

    monkeypatch.setattr(fcntl, "ioctl", ioctl)
    monkeypatch.setattr(gpiozero.Device, "pin_factory", None)
    return SimpleNamespace(chip=HeaderChip(tmp_path), holders=holders)


def test_the_header_chip_is_found_by_its_label(kernel, monkeypatch):
    assert kernel.chip.path().name == "gpiochip13"
    if hasattr(gpiozero.Device, "ensure_pin_factory"):  # Debian's 1.6.2 has no lgpio factory
        lgpio = MagicMock(error=OSError, gpiochip_open=lambda number: number + 100)
        monkeypatch.setitem(sys.modules, "lgpio", lgpio)
        monkeypatch.delenv("GPIOZERO_PIN_FACTORY", raising=False)
        factory = header_factory(kernel.chip)
        assert (factory.chip, factory._handle) == (13, 113)


def test_a_computer_with_no_header_is_told_so(tmp_path):
    with pytest.raises(DeviceError, match="no GPIO chip is a Pi's header"):
        Pins(None, HeaderChip(tmp_path)).edges(5, "up", "both")


@pytest.mark.parametrize(
    ("holder", "expected"),
    [
        (
            b"onewire@4",
            "GPIO4 is busy: 'onewire@4' holds it, which is 1-Wire; .* dtoverlay=w1-gpio",
        ),
        (b"onewire@0", "1-Wire"),
        (b"lg", "a program that uses gpiozero"),
        (b"spi0 CS0", "'spi0 CS0' holds it"),
        (b"a\nb\xff", r"'a\\nb.' holds it"),
        (b"", "GPIO is not available"),
    ],
)
def test_whoever_holds_a_pin_is_named(kernel, holder, expected):
    kernel.holders[4] = holder
    with pytest.raises(DeviceError, match=expected):
        Pins(None, kernel.chip).edges(4, "up", "both")


def test_a_busy_pin_can_be_opened_once_it_is_free(kernel):
    class Factory(MockFactory):
        def pin(self, number, *rest):
            if number in kernel.holders:
                raise RuntimeError("busy")
            return super().pin(number, *rest)

    pins, kernel.holders[16] = Pins(Factory(), kernel.chip), b"lg"
    with pytest.raises(DeviceError, match="GPIO16 is busy") as kept_as_the_sensors_fault:
        pins.input(16, "up")
    kernel.holders.clear()
    with closing(pins.input(16, "up")) as pin:
        assert pin.is_high and kept_as_the_sensors_fault.value.brief == "pin busy"


@pytest.fixture
def line():
    """Edges on a pipe, and a function that queues one as the kernel would."""
    reading, writing = os.pipe()

    def put(nanoseconds, kind, serial):
        os.write(writing, struct.pack("=QIIII24x", nanoseconds, kind, 5, serial, serial))

    with closing(KernelEdges(reading)) as edges:
        yield edges, put
    os.close(writing)


def test_serial_numbers_tell_of_lost_edges_even_when_they_wrap(line):
    edges, put = line
    assert edges.read() == []
    put(1_500_000_000, 1, 1)
    put(2_000_000_000, 2, 5000)
    assert edges.read() == [Edge(1.5, True, 0), Edge(2.0, False, 4998)]
    put(0, 2, 2**32 - 1)
    put(0, 2, 2)
    assert edges.read()[-1].lost == 2


def test_watched_edges_come_in_order(line):
    (edges, put), seen = line, SimpleQueue()
    edges.watch(seen.put)
    for serial in (1, 2, 3):
        put(serial * 10**9, 1, serial)
    assert [seen.get(timeout=30).seconds for _ in range(3)] == [1, 2, 3]
