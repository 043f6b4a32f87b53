"""Taking charge of `log.dir` at the start, and finding where the record left off."""

import errno
import fcntl
import os
import re
from pathlib import Path

from pi_regress.errors import PiRegressError
from pi_regress.hardware.clock import Clock
from pi_regress.storage.checkpoint import Checkpoint
from pi_regress.storage.history import latest_file, sensor_folders, stored_resets
from pi_regress.storage.rows import RESETS_FILE
from pi_regress.times import SECOND

_MAY_PASS = (errno.EROFS, errno.ENOSPC, errno.EIO)


class Archive:
    def __init__(self, log_dir: Path, clock: Clock) -> None:
        self._dir = log_dir
        self._lock: int | None = None
        self._take_lock()
        latest = ((folder.name, latest_file(folder)) for folder in sensor_folders(log_dir))
        self.latest = {name: file for name, file in latest if file}
        self.last_rows = {name: file.last() for name, file in self.latest.items()}
        self.checkpoint = Checkpoint.read(log_dir)
        resets = stored_resets(log_dir)
        self._ever_reset = {reset.fit for _, reset in resets}
        self._resets_are_unreadable = not resets and (log_dir / RESETS_FILE).exists()

        ends = [(row.position, row.boot_id) for row, _ in (*self.last_rows.values(), *resets)]
        ends += [self.checkpoint[:2]] if self.checkpoint else []
        self.has_history = bool(ends)
        self.boot_id = re.sub("[^0-9a-f]", "", clock.boot_id())[:6]
        self.boot = 1
        if ends:
            last, last_id = max(ends)
            is_same = last_id == self.boot_id and last.uptime <= clock.uptime() * SECOND
            self.boot = last.boot + (not is_same)

    def was_ever_reset(self, fit: str) -> bool:
        return fit in self._ever_reset or self._resets_are_unreadable

    def close(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def _take_lock(self) -> None:
        """The folder itself is locked, which works on a full or read-only disk too."""
        try:
            self._dir.mkdir(parents=True, exist_ok=True)
            self._lock = os.open(self._dir, os.O_RDONLY | os.O_DIRECTORY)
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if (
                not os.access(self._dir, os.W_OK)
                and not os.statvfs(self._dir).f_flag & os.ST_RDONLY
            ):
                raise PermissionError(errno.EACCES, "Permission denied")
        except OSError as error:
            self.close()
            if isinstance(error, BlockingIOError):
                cure = "stop it (`sudo systemctl stop pi-regress`) or use another `log.dir`"
                raise PiRegressError(f"another pi-regress is using {self._dir}; {cure}") from None
            if error.errno not in _MAY_PASS:
                cure = "set `log.dir` to a folder that this user can write to"
                raise PiRegressError(f"cannot use {self._dir}: {error.strerror}; {cure}") from None
