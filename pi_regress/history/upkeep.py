"""The daemon's part: summarising new rows and older files, and deleting spare summaries."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import islice

from pi_regress.config.values import Config
from pi_regress.history.paths import FOLDER, sample_files, signature_of, summary_path
from pi_regress.history.tree import TAIL_BYTES, Tree
from pi_regress.storage.history import History

CHECK_SECONDS = 120.0
PIECES_A_STEP = 16


class Upkeep:
    """Keeps the summaries of every channel up to date, a short step at a time."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._work: Iterator[None] = iter(())
        self._growing: list[tuple[str, str]] = []
        self._check_at = 0.0

    def review(self) -> None:
        """Go through all the files again, as some were begun, packed or deleted."""
        self._work = self._all_files()

    def step(self, now: float) -> bool:
        """Return whether there is more to do."""
        with suppress(OSError):  # the next review brings another try
            if len(deque(islice(self._work, PIECES_A_STEP))) == PIECES_A_STEP:
                return True
        if now >= self._check_at:
            self._check_at = now + CHECK_SECONDS
            self._work = self._update([(sensor, path, path) for sensor, path in self._growing])
        return False

    def _all_files(self) -> Iterator[None]:
        config, found, wanted = self._config, [], set()
        for name, sensor in config.sensors.items():
            for path, real in sample_files(config, name).items():
                found.append((name, path, real))
                wanted |= {hash(summary_path(config, c, path)) for c in sensor.channels.values()}
            yield
        self._growing = [(sensor, path) for sensor, path, real in found if path == real]
        with suppress(FileNotFoundError), os.scandir(f"{config.log.dir}/{FOLDER}") as entries:
            for entry in entries:
                if hash(entry.path) not in wanted and entry.is_file():
                    os.unlink(entry.path)
        wanted.clear()
        found.sort(key=lambda each: os.path.basename(each[1]), reverse=True)
        yield from self._update(found)

    def _update(self, found: list[tuple[str, str, str]]) -> Iterator[None]:
        for sensor, path, real in found:
            catalogue = cache(partial(History(self._config).files_of, sensor))
            for channel in self._config.sensors[sensor].channels.values():
                tree, signature = Tree(self._config, channel, path), signature_of(real)
                is_packed = path != real
                if signature and (is_packed or signature[0] - tree.root.length >= TAIL_BYTES):
                    # Checking a growing file each time would read it over and over.
                    yield from tree.update(signature, catalogue, check=is_packed)
                if tree.is_refused:  # the card is full, or the folder is someone else's
                    self._growing = []
                    return
            yield
