"""The sums of runs and the state of alarms. It only saves time: the sample log is the record."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from pi_regress.storage import files
from pi_regress.storage.rows import Position
from pi_regress.times import Millis

VERSION = 1
FILE = "checkpoint"


class Checkpoint(NamedTuple):
    position: Position
    boot_id: str
    anchor: Millis | None
    engine: dict[str, Any]

    def encode(self) -> bytes:
        # Sums can have more digits than Python will write in decimal.
        body = json.dumps([VERSION, *self[:3], _with_hex(self.engine)]).encode()
        return b"%08x %s\n" % (crc32(body), body)

    @classmethod
    def read(cls, log_dir: Path) -> Checkpoint | None:
        """None if it is missing, damaged or of another version."""
        try:
            checksum, _, body = (log_dir / FILE).read_bytes().rstrip().partition(b" ")
            if int(checksum, 16) != crc32(body):
                return None
            version, position, boot_id, anchor, engine = json.loads(body, object_hook=_from_hex)
        except (OSError, ValueError):
            return None
        return cls(Position(*position), boot_id, anchor, engine) if version == VERSION else None


def write(log_dir: Path, data: bytes) -> None:
    draft = log_dir / f"{FILE}.new"
    draft.write_bytes(data)
    files.sync(draft)
    draft.replace(log_dir / FILE)


def _with_hex(value: object) -> object:
    if isinstance(value, dict):
        return {key: _with_hex(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_hex(item) for item in value]
    return {"0x": f"{value:x}"} if isinstance(value, int) and abs(value) > 2**1000 else value


def _from_hex(mapping: dict[str, Any]) -> object:
    return int(mapping["0x"], 16) if "0x" in mapping else mapping
