"""The queue of notices on disk."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from pi_regress.storage import files

SECTOR_BYTES = 512


class QueueStore:
    """Keeps the queue in a `folder` on the card, and a copy `in_memory` for when that is full.

    A full card still lets a file be overwritten in place. So one small file says how far each
    recipient has got, and a power cut then brings back nothing that was sent.
    """

    def __init__(self, folder: Path, in_memory: Path | None) -> None:
        # The copy in memory comes first: it is the newer one when the card is full.
        self.paths = [*([in_memory / "queue"] if in_memory else []), folder / "queue.json"]
        self._progress = folder / "sent.json"
        self._saved = b""

    def load(self, path: Path) -> dict[str, Any]:
        """The queue in one of its files. Whatever a damaged file raises is passed on."""
        queue: dict[str, Any] = json.loads(path.read_bytes())
        with suppress(OSError, ValueError, TypeError, AttributeError):
            for key, number in json.loads(self._progress.read_bytes()).items():
                queue["next"][key] = max(number, queue["next"].get(key, 0))
        return queue

    def save(self, queue: dict[str, Any]) -> bool:
        """Return whether every file has it."""
        data, is_saved = json.dumps(queue).encode(), True
        if data == self._saved:
            return True
        with suppress(OSError):
            self._save_progress(queue["next"])
        for path in self.paths:
            try:
                path.parent.mkdir(0o700, exist_ok=True)  # a key would confirm a guessed URL
                files.replace(path, data)
                files.sync(path.parent)
            except OSError:  # the recorder reports the disk
                is_saved = False
        self._saved = data if is_saved else b""
        return is_saved

    def _save_progress(self, numbers: dict[str, int]) -> None:
        self._progress.parent.mkdir(0o700, exist_ok=True)
        with open(os.open(self._progress, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.write(json.dumps(numbers).encode().ljust(SECTOR_BYTES))
            file.truncate()
        files.sync(self._progress)
