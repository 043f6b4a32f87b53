"""Any chip that Linux has an IIO or hwmon driver for."""

import re
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import ClassVar, NamedTuple

from pi_regress.errors import DeviceError, unknown
from pi_regress.hardware.board import Board
from pi_regress.sensors.base import MOST_CHANNELS, Sensor, Values
from pi_regress.settings.setting import Setting
from pi_regress.steps import Steps
from pi_regress.times import SECOND, Millis

RETRY_SECONDS = (0.2, 2.0)  # a DHT22 garbles many of its answers


class KnownDevice(NamedTuple):
    """What a kernel driver's files do not say about its chip."""

    spans: Mapping[str, tuple[float, float]] = {}
    """What the chip can measure, in our units, for each kind of channel."""
    in_our_units: tuple[str, ...] = ()
    """The kinds that the driver gives in whole °C or %, against the kernel's own rules."""
    fastest: Millis = 100
    usual_every: Millis = SECOND


_HUMIDITY = {"humidityrelative": (0, 100)}
KNOWN_IIO_DEVICES = {
    "bme680": KnownDevice(
        {"temp": (-40, 85), "pressure": (300, 1100), **_HUMIDITY}, ("humidityrelative",)
    ),
    "dht11": KnownDevice({"temp": (-40, 80), **_HUMIDITY}, fastest=2000, usual_every=5000),
    "hts221": KnownDevice({"temp": (-40, 120), **_HUMIDITY}, ("temp", "humidityrelative")),
    # Each read restarts a MAX6675's conversion, which takes 220 ms.
    "maxim_thermocouple": KnownDevice({"temp": (-270, 1800)}, fastest=250),
}


class KernelSensor(Sensor):
    """A device that is read through sysfs. The keys under `channels:` name its files."""

    options = ("device", "parent")
    lane = None  # reads can block
    folders: ClassVar[str]
    kinds: ClassVar[Mapping[str, tuple[str, float]]]
    """For each kind of channel, our unit and the factor from the kernel's."""
    usual_channels: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    known_devices: ClassVar[Mapping[str, KnownDevice]] = {}

    def __init__(self, settings: Setting) -> None:
        super().__init__(settings)
        self._device, self._parent = settings["device"].caption(), settings["parent"].caption("")
        self.place, self.scale = self._device, f"{self._device} {self._parent}"
        listed = {name.lower(): entry for name, entry in settings["channels"].named(MOST_CHANNELS)}
        for name, entry in listed.items():
            if _kind(name) not in self.kinds:
                entry.fail(unknown("kind of channel", name, self.kinds))
        names = self.usual_channels.get(self._device, ())
        self.channels = {name: self.kinds[_kind(name)][0] for name in (*names, *listed)}
        if not self.channels:
            settings.fail("list the `channels:` to read; `pi-regress scan` shows them")
        self._known = self.known_devices.get(_plain_name(self._device), KnownDevice())
        self.fastest, self.usual_every = self._known.fastest, self._known.usual_every
        if any(_kind(name) in self._known.in_our_units for name in self.channels):
            self.scale += " in our units"

    @classmethod
    def devices(cls, sysfs: Path) -> list[tuple[str, str, Path]]:
        """Each device's name, parent and folder. Their numbers change from boot to boot."""
        return [
            (_plain_name(file.read_text()), cls._parent_of(file.parent), file.parent)
            for file in sorted(sysfs.glob(f"{cls.folders}/name"))
        ]

    @classmethod
    def channels_in(cls, folder: Path) -> list[str]:
        found = (re.fullmatch(r"(?:in_)?(\w+)_(?:input|raw)", f.name) for f in folder.iterdir())
        return sorted({match[1] for match in found if match and _kind(match[1]) in cls.kinds})

    def set_up(self, board: Board) -> None:
        folders = {
            parent: folder
            for name, parent, folder in self.devices(board.sysfs)
            if name == _plain_name(self._device) and self._parent in ("", parent)
        }
        if not folders:
            problem = f"no {self.name} device is named {self._device}; is its overlay loaded?"
            raise DeviceError(problem, "no device")
        if len(folders) > 1:
            raise DeviceError(f"give a `parent`: one of {', '.join(folders)}", "which one?")
        (self._folder,) = folders.values()

    def measure(self) -> Steps[Values]:
        for seconds in RETRY_SECONDS:
            with suppress(OSError):
                return self._read_all()
            yield seconds
        return self._read_all()

    def _read_all(self) -> Values:
        return [self._converted(_kind(name), self._read(name)) for name in self.channels]

    def _converted(self, kind: str, reading: float) -> float | None:
        factor = 1 if kind in self._known.in_our_units else self.kinds[kind][1]
        value = float(f"{reading * factor:.12g}")
        lowest, highest = self._known.spans.get(kind, (-inf, inf))
        return value if lowest <= value <= highest else None

    def _number(self, *names: str, default: float | None = None) -> float:
        """The number in the first of these files that exists."""
        for name in names:
            with suppress(FileNotFoundError):
                return float((self._folder / name).read_bytes())
        if default is None:
            raise DeviceError(f"{self._folder} has no {names[0]}; check the channel's name")
        return default

    @abstractmethod
    def _read(self, channel: str) -> float: ...

    @staticmethod
    @abstractmethod
    def _parent_of(folder: Path) -> str: ...


class IIO(KernelSensor):
    """A device of the kernel's Industrial I/O subsystem."""

    known_devices = KNOWN_IIO_DEVICES
    folders = "bus/iio/devices/iio:device*"
    kinds: ClassVar[Mapping[str, tuple[str, float]]] = {
        "temp": ("°C", 1e-3),
        "humidityrelative": ("%", 1e-3),
        "pressure": ("hPa", 10),
        "voltage": ("V", 1e-3),
        "current": ("A", 1e-3),
        "power": ("W", 1e-3),
        "accel": ("m/s²", 1),
        "anglvel": ("rad/s", 1),
        "magn": ("µT", 100),
        "illuminance": ("lx", 1),
        "distance": ("m", 1),
        "resistance": ("Ω", 1),
        "concentration": ("ppm", 1e4),
        "massconcentration": ("µg/m³", 1),
        "intensity": ("", 1),
        "proximity": ("", 1),
    }
    usual_channels: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "dht11": ("temp", "humidityrelative"),
        "hx711": ("voltage0",),
    }

    def _read(self, channel: str) -> float:
        own, shared = f"in_{channel}", f"in_{_kind(channel)}"
        if (self._folder / f"{own}_input").exists():
            return self._number(f"{own}_input")
        offset = self._number(f"{own}_offset", f"{shared}_offset", default=0)
        scale = self._number(f"{own}_scale", f"{shared}_scale", default=1)
        return (self._number(f"{own}_raw") + offset) * scale

    @staticmethod
    def _parent_of(folder: Path) -> str:
        return folder.resolve().parent.name


class Hwmon(KernelSensor):
    """A device of the kernel's hardware monitoring subsystem."""

    folders = "class/hwmon/hwmon*"
    kinds: ClassVar[Mapping[str, tuple[str, float]]] = {
        "temp": ("°C", 1e-3),
        "humidity": ("%", 1e-3),
        "in": ("V", 1e-3),
        "curr": ("A", 1e-3),
        "power": ("W", 1e-6),
        "energy": ("J", 1e-6),
        "fan": ("rpm", 1),
    }

    def _read(self, channel: str) -> float:
        return self._number(f"{channel}_input")

    @staticmethod
    def _parent_of(folder: Path) -> str:
        return (folder / "device").resolve().name


def _plain_name(name: str) -> str:
    """A device from an overlay has its pin in its name: `dht11@4`, or `4.dht11`."""
    return re.sub(r"^[0-9a-f]+\.|@.*", "", name.strip())


def _kind(channel: str) -> str:
    """`voltage0` is a `voltage`, and `accel_x` an `accel`."""
    return re.split(r"[^a-z]", channel)[0]
