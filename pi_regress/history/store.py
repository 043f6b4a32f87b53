"""The file that holds one channel's summaries of one sample file.

It is a series of blocks of compressed JSON, and only grows. Whatever refers to a block gives its
checksum, and the file's last bytes refer to the root. So no damage, and no race between two
writers, can turn into a number.
"""

import json
import os
import struct
import zlib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

SPARE_BYTES = 20_000_000  # the last of the card is for the record
_TRAILER = struct.Struct("<QII")

Address = Sequence[int]
"""The offset, the size and the CRC-32 of some bytes."""


class Outdated(Exception):
    """Some bytes are not those that a summary refers to."""


def checked(data: bytes, address: Address) -> bytes:
    if (len(data), zlib.crc32(data)) != (address[1], address[2]):
        raise Outdated
    return data


class Store:
    """A summary file, and the blocks that are still to be added to it."""

    def __init__(self, path: str) -> None:
        self._path, self._size, self._trailer = path, 0, b""
        self._unsaved = bytearray()

    def load_root(self) -> Any:
        """None if the file is missing or damaged. New blocks then begin a new file."""
        try:
            with open(self._path, "rb", buffering=0) as file:
                self._size = file.seek(-_TRAILER.size, os.SEEK_END) + _TRAILER.size
                self._trailer = file.read(_TRAILER.size)
            return self.get(_TRAILER.unpack(self._trailer))
        except (OSError, Outdated, struct.error):
            self.clear()
            return None

    def clear(self) -> None:
        self._size = 0

    def get(self, address: Address) -> Any:
        offset, size, _ = address
        try:
            if offset + size > self._size:
                data = bytes(self._unsaved[offset - self._size :][:size])
            else:
                with open(self._path, "rb", buffering=0) as file:
                    data = os.pread(file.fileno(), size, offset)
            return json.loads(zlib.decompress(checked(data, address)))
        except (OSError, zlib.error):
            raise Outdated from None

    def add(self, content: Any) -> Address:
        data = zlib.compress(json.dumps(content, separators=(",", ":")).encode(), wbits=10)
        self._unsaved += data
        return self._size + len(self._unsaved) - len(data), len(data), zlib.crc32(data)

    def save(self, root: Any) -> bool:
        """False if the folder takes no summaries. Blocks that are not saved stay in memory."""
        address = self.add(root)
        data = bytes(self._unsaved) + _TRAILER.pack(*address)
        log_dir = os.path.dirname(os.path.dirname(self._path))
        try:
            room = os.statvfs(log_dir)
            if room.f_bavail * room.f_frsize < SPARE_BYTES:
                return False
            if self._size and os.access(self._path, os.W_OK):
                self._append(data)
            else:
                self._create(self._saved() + data, os.stat(log_dir))
        except (Outdated, FileNotFoundError):  # someone else has just changed the file
            return True
        except OSError:
            return False
        self._size, self._unsaved = self._size + len(data), bytearray()
        return True

    def _saved(self) -> bytes:
        if not self._size:
            return b""
        with open(self._path, "rb") as file:
            return file.read(self._size)

    def _append(self, data: bytes) -> None:
        with open(os.open(self._path, os.O_RDWR | os.O_APPEND | os.O_NOFOLLOW), "r+b") as file:
            file.seek(self._size - _TRAILER.size)
            if file.read() != self._trailer:
                raise Outdated
            file.write(data)

    def _create(self, data: bytes, log_dir: os.stat_result) -> None:
        """As root, too, it follows no link, and leaves all to the owner of `log.dir`."""
        parent, name = os.path.split(self._path)
        draft = f"{name}.{os.urandom(4).hex()}"
        with suppress(FileExistsError):
            os.mkdir(parent)
        folder = os.open(parent, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            _share(folder, log_dir, 0o2777)
            descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644, dir_fd=folder)
            with open(descriptor, "wb") as file:
                _share(descriptor, log_dir, 0o666)
                file.write(data)
            os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
        finally:
            with suppress(OSError):
                os.unlink(draft, dir_fd=folder)
            os.close(folder)


def _share(descriptor: int, like: os.stat_result, modes: int) -> None:
    """Give it the owner, group and permissions of another file, as far as this user may."""
    if os.geteuid() != like.st_uid:
        with suppress(PermissionError):
            os.fchown(descriptor, -1 if os.geteuid() else like.st_uid, like.st_gid)
    with suppress(PermissionError):
        os.fchmod(descriptor, like.st_mode & modes)
