"""Reading and appending whole lines, so that a power cut never leaves half of one as data."""

import ctypes
import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from io import BufferedIOBase
from pathlib import Path

from pi_regress.storage import damage

CHUNK_BYTES = 1 << 17
RESERVE_BYTES = 1 << 18
READ_ERRORS = (OSError, EOFError, zlib.error)
_KEEP_SIZE = 1


def compressed(path: Path) -> Path:
    return path.with_name(path.name + ".gz")


def listed(folder: Path, pattern: str) -> list[Path]:
    """Logs by their plain names, whether or not they have been compressed."""
    packed = (path.with_suffix("") for path in folder.glob(pattern + ".gz"))
    return sorted({*folder.glob(pattern), *packed})


def open_log(path: Path) -> BufferedIOBase:
    try:
        return path.open("rb")
    except FileNotFoundError:
        return gzip.open(compressed(path))


@contextmanager
def _up_to_any_damage(path: Path) -> Iterator[None]:
    """One bad file must not cost the others, nor keep the daemon from starting."""
    try:
        yield
    except READ_ERRORS as error:
        report_unreadable(path, error)


def report_unreadable(path: Path, error: Exception) -> None:
    if not isinstance(error, FileNotFoundError):
        packed = compressed(path)
        damage.report(packed if packed.exists() else path, f"passing over it: {error}")


def is_intact(path: Path) -> bool:
    """False for a packed file that fails its checksum. Damage there turns into plausible rows."""
    with _up_to_any_damage(path):
        return path.exists() or _unpacks(path, compressed(path).stat().st_ctime_ns)
    return False


@lru_cache(4096)
def _unpacks(path: Path, changed: int) -> bool:
    with open_log(path) as file:
        while file.read(CHUNK_BYTES):
            pass
    return True


def members(path: Path) -> Iterator[tuple[int, int]]:
    """Where each gzip member of a packed log starts, unpacked and packed. Reading can begin there.

    A long member is given many times, so that no step takes long.
    """
    if path.exists():
        return
    with compressed(path).open("rb") as file:
        start, size, member = (0, 0), 0, zlib.decompressobj(wbits=31)
        while data := file.read(CHUNK_BYTES // 8):
            yield start
            size += len(member.decompress(data))
            if member.eof:
                start = size, file.seek(-len(member.unused_data), os.SEEK_CUR)
                member = zlib.decompressobj(wbits=31)
                if not file.peek(1).startswith(b"\x1f"):  # gzip allows zeros at the end
                    return


def head(path: Path, count: int) -> str:
    """Up to `count` complete lines from the top, unchecked."""
    lines: list[bytes] = []
    with _up_to_any_damage(path), open_log(path) as file:
        lines.extend(file.readline(CHUNK_BYTES) for _ in range(count))
    return b"".join(line for line in lines if line.endswith(b"\n")).decode(errors="replace")


def chunks(path: Path, offset: int = 0, *, unfinished: bool = False) -> Iterator[str]:
    """Runs of complete lines. The line that `offset` falls in is left out.

    With `unfinished`, the last run may end without a newline.
    """
    if not is_intact(path):
        return
    with _up_to_any_damage(path), open_log(path) as file:
        if offset:
            file.seek(offset)
            file.readline()
        while data := file.read(CHUNK_BYTES):
            data += file.readline(CHUNK_BYTES)
            yield (data if unfinished else data[: data.rfind(b"\n") + 1]).decode(errors="replace")


def replace(path: Path, data: bytes) -> None:
    """Leave either the old contents or the new, whenever the power fails."""
    draft = path.with_name(f"{path.name}.new")
    draft.parent.mkdir(exist_ok=True)
    draft.write_bytes(data)
    sync(draft)
    draft.replace(path)


def append(path: Path, text: str, header: str = "", endings: tuple[str, ...] = ()) -> None:
    """Add all of `text` or none. An empty file gets `header`.

    A last line without its newline is torn, and goes first, unless it has one of the `endings`.
    """
    flags = os.O_RDWR | os.O_APPEND | os.O_CREAT
    try:
        descriptor = os.open(path, flags, 0o644)
    except FileNotFoundError:
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(path, flags, 0o644)
    try:
        size = _mend_tail(descriptor, endings)
        data = (text if size else header + text).encode()
        if not size or size // RESERVE_BYTES != (size + len(data)) // RESERVE_BYTES:
            _reserve(descriptor, size, len(data) + RESERVE_BYTES)
        try:
            while data:
                data = data[os.write(descriptor, data) :]
        except OSError:
            os.ftruncate(descriptor, size) if size else path.unlink()
            raise
    finally:
        os.close(descriptor)


def _reserve(descriptor: int, start: int, length: int) -> None:
    """Blocks that are taken one by one wear the card: each rewrites the file system's maps."""
    with suppress(AttributeError):  # only Linux has it, and a refusal does no harm either
        ctypes.CDLL(None).fallocate64(
            descriptor, _KEEP_SIZE, ctypes.c_int64(start), ctypes.c_int64(length)
        )


def _mend_tail(descriptor: int, endings: tuple[str, ...]) -> int:
    size = whole = os.lseek(descriptor, 0, os.SEEK_END)
    reach = 1
    while whole:
        start = max(0, whole - reach)
        newline = os.pread(descriptor, whole - start, start).rfind(b"\n")
        whole, reach = start + newline + 1, 4096
        if newline >= 0:
            break
    if whole < size:
        tail = os.pread(descriptor, 100, max(whole, size - 100)).decode(errors="replace")
        if tail.rstrip('\r"').endswith(endings):
            return size + os.write(descriptor, b"\n")
        os.ftruncate(descriptor, whole)
    return whole


def sync(path: Path) -> None:
    """Have a file's data, or a folder's names, reach the card."""
    with suppress(FileNotFoundError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
