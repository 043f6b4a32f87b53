"""The engine's state on disk, so that a restore need not read the whole record."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from pi_regress.storage import damage
from pi_regress.storage.rows import ClockState, Position, Stamp
from pi_regress.times import Millis

VERSION = 2
LATEST_FILE = "checkpoint"
SETTLED_FILE = "samples/_checkpoint"
"""The latest that no clock can overturn. It stands in for the rows that `log.keep` deletes."""


class Checkpoint(NamedTuple):
    """What an engine had made of the record up to one moment."""

    stamp: Stamp
    shift: Millis
    """The engine's time less the uptime."""
    is_anchored: bool
    """Whether its boot had had a trusted clock by then."""
    engine: dict[str, Any]

    @property
    def time(self) -> Millis:
        """Its moment on the engine's time line."""
        return self.stamp.position.uptime + self.shift

    def encode(self) -> bytes:
        position, boot_id, clock, _ = self.stamp
        fields = self._asdict() | {
            "version": VERSION,
            "stamp": {"boot_id": boot_id, **position._asdict(), **clock._asdict()},
        }
        # Sums can have more digits than Python will write in decimal.
        body = json.dumps(_with_hex(fields), separators=(",", ":")).encode()
        return b"%08x %s\n" % (crc32(body), body)

    @classmethod
    def read(cls, path: Path) -> Checkpoint | None:
        """None if it is missing, damaged or of a later version."""
        try:
            checksum, _, body = path.read_bytes().rstrip().partition(b" ")
            if checksum != b"%08x" % crc32(body):
                raise OSError("it fails its checksum")
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            damage.report(path, f"passing over it: {error}")
            return None
        fields = json.loads(body, object_hook=_from_hex)
        if isinstance(fields, list):
            from pi_regress.recovery.version_1 import migrate

            fields = migrate(fields)
        if fields["version"] != VERSION:
            return None
        at = fields["stamp"]
        clock = ClockState(at["offset"], at["is_trusted"])
        stamp = Stamp(Position(at["boot"], at["uptime"]), at["boot_id"], clock, "")
        return cls(stamp, fields["shift"], fields["is_anchored"], fields["engine"])


def _with_hex(value: object) -> object:
    if isinstance(value, dict):
        return {key: _with_hex(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_hex(item) for item in value]
    return {"0x": f"{value:x}"} if isinstance(value, int) and abs(value) > 2**1000 else value


def _from_hex(mapping: dict[str, Any]) -> object:
    return int(mapping["0x"], 16) if "0x" in mapping else mapping
