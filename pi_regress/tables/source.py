"""A table's text, from a file, a compressed file or standard input, as often as needed."""

import bz2
import gzip
import io
import lzma
import shutil
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any

from charset_normalizer import from_bytes

from pi_regress.errors import InputError

CHUNK = 1 << 19
HEAD_BYTES = 1 << 16
LONGEST_LINE = 1 << 20
PROGRESS_FROM_BYTES = 5_000_000
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# The first that decodes wins: a column of numbers is too unlike prose to be ranked as such.
_ENCODINGS = ["utf_16", "utf_8", "cp1252"]


class Source:
    """A table's text, which can be read in chunks any number of times."""

    def __init__(self, name: str, encoding: str | None = None) -> None:
        self.name, self._path = name, Path(name)
        try:
            if name == "-" or not self._path.is_file():
                self._keep_a_copy()
            with self._bytes() as (_, stream):
                head = stream.read(HEAD_BYTES)
        except OSError as error:
            raise InputError(f"cannot read {name}: {error.strerror}") from None
        if head.startswith(_WORKBOOKS):
            raise InputError(f"{self.name} is a workbook or an archive; save the sheet as CSV")
        if len(head) == HEAD_BYTES:
            head = head.rstrip(bytes(range(128, 256)))  # perhaps half a character
        possible = (
            match.encoding for match in from_bytes(head, cp_isolation=_ENCODINGS, threshold=inf)
        )
        self._encoding = encoding or min(possible, key=_ENCODINGS.index, default="utf_8")

    def chunks(self, *, with_progress: bool = False) -> Iterator[str]:
        """Runs of whole lines. Only the file's last line may lack its newline."""
        with self._bytes() as (raw, stream), self._progress(raw, with_progress) as advance:
            try:
                text = io.TextIOWrapper(stream, self._encoding, errors="replace")
            except LookupError:
                raise InputError(f"unknown encoding {self._encoding!r}") from None
            while chunk := text.read(CHUNK):
                if len(rest := text.readline(LONGEST_LINE)) == LONGEST_LINE:
                    raise InputError(f"{self.name} has a line of over {LONGEST_LINE:,} characters")
                advance()
                yield (chunk + rest).replace("\N{BYTE ORDER MARK}", "")

    def _keep_a_copy(self) -> None:
        """A pipe can be read only once."""
        self._copy = NamedTemporaryFile()  # noqa: SIM115 (it lives as long as this does)
        with open(sys.stdin.fileno() if self.name == "-" else self._path, "rb") as pipe:
            shutil.copyfileobj(pipe, self._copy)
        self._copy.flush()
        self._path = Path(self._copy.name)
        self.name = "standard input" if self.name == "-" else self.name

    @contextmanager
    def _bytes(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        with self._path.open("rb") as raw:
            start = raw.peek(8)
            unpack = next((f for magic, f in _UNPACKERS.items() if start.startswith(magic)), None)
            try:
                yield raw, unpack(raw) if unpack else raw
            except (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError) as error:
                raise InputError(f"{self.name} is damaged: {error}") from None

    @contextmanager
    def _progress(self, raw: IO[bytes], wanted: bool) -> Iterator[Callable[[], object]]:
        size = self._path.stat().st_size
        if not (wanted and size >= PROGRESS_FROM_BYTES and sys.stderr.isatty()):
            yield lambda: None
            return
        from tqdm import tqdm

        with tqdm(
            total=size, desc=self.name, unit="B", unit_scale=True, leave=False, delay=0.3
        ) as bar:
            yield lambda: bar.update(raw.tell() - bar.n)
