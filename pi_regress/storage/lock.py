"""Taking charge of `log.dir`."""

import errno
import fcntl
import os
from pathlib import Path

from pi_regress.errors import PiRegressError

_MAY_PASS = (errno.EROFS, errno.ENOSPC, errno.EIO)


class FolderLock:
    """Keeps a second daemon out. The folder itself is locked, which works on a full disk too."""

    def __init__(self, folder: Path) -> None:
        self._descriptor: int | None = None
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not os.access(folder, os.W_OK) and not os.statvfs(folder).f_flag & os.ST_RDONLY:
                raise PermissionError(errno.EACCES, "Permission denied")
        except OSError as error:
            self.close()
            if isinstance(error, BlockingIOError):
                cure = "stop it (`sudo systemctl stop pi-regress`) or use another `log.dir`"
                raise PiRegressError(f"another pi-regress is using {folder}; {cure}") from None
            if error.errno not in _MAY_PASS:
                cure = "set `log.dir` to a folder that this user can write to"
                raise PiRegressError(f"cannot use {folder}: {error.strerror}; {cure}") from None

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None
