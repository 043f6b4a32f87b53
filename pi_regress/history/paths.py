"""Which files there are. Paths are strings here, as each query goes through all of them."""

import os
import zlib
from contextlib import suppress

from pi_regress.config.values import Channel, Config
from pi_regress.storage.sample_file import sensor_folders

FOLDER = "summaries"
FORMAT = 1


def sample_files(config: Config, sensor: str) -> dict[str, str]:
    """Each one's path without any .gz, and the path that it really has."""
    found = {}
    for folder in map(str, sensor_folders(config.log.dir).get(sensor.casefold(), ())):
        with suppress(FileNotFoundError):
            for name in sorted(os.listdir(folder), reverse=True):  # a plain file wins
                if name.endswith((".csv", ".csv.gz")):
                    found[f"{folder}/{name.removesuffix('.gz')}"] = f"{folder}/{name}"
    return found


def day_of(sample_path: str) -> str:
    """The date that the clock showed for all of that file's rows."""
    return sample_path.rpartition("/")[2][:10]


def summary_path(config: Config, channel: Channel, sample_path: str) -> str:
    settings = FORMAT, channel.calibration, channel.formula, channel.valid
    *_, sensor, name = sample_path.removesuffix(".csv").rsplit("/", 2)
    fingerprint = zlib.crc32(repr(settings).encode())
    return f"{config.log.dir}/{FOLDER}/{sensor}.{channel.name}.{name}.{fingerprint:08x}"


def signature_of(path: str) -> tuple[int, ...]:
    """The size, and a time that any write changes. Empty if there is no such file."""
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_size, status.st_ctime_ns
