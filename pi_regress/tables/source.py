"""A table's text, from a file, a compressed file or standard input, as often as needed."""

import bz2
import codecs
import gzip
import io
import lzma
import shutil
import sys
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any

from pi_regress.errors import InputError
from pi_regress.tables import conversion
from pi_regress.tables.hints import Hints

CHUNK = 1 << 18
LONGEST_LINE = 1 << 20
PROGRESS_FROM_BYTES = 5_000_000
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def _as_windows_1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("windows-1252", _as_windows_1252)


class Source:
    """A table's text, which can be read in chunks any number of times.

    `wanted` are names that its columns are likely to have.
    """

    def __init__(self, name: str, hints: Hints, wanted: Collection[str] = ()) -> None:
        self.name, self.hints, self.wanted, self._path = name, hints, wanted, Path(name)
        self.first_line_number = 1
        try:
            if name == "-" or not self._path.is_file():
                self._keep_a_copy()
            with self._bytes() as (_, stream):
                start = stream.read(4)
        except OSError as error:
            raise InputError(f"cannot read {name}: {error.strerror}") from None
        self._encoding = hints.encoding or ("utf-16" if start[:2] in _UTF_16_MARKS else "utf-8")
        if start in _WORKBOOKS:
            self._refuse("a workbook", "encoding", "delimiter")
            with self._bytes() as (_, stream):
                self._use_csv(conversion.from_workbook(self.name, stream, hints.sheet))
            return
        self._refuse("text", "sheet")
        if parse := conversion.record_parser(self.name, next(self.chunks(), ""), wanted):
            self._refuse("named values", "delimiter")
            lines = (line for chunk in self.chunks() for line in io.StringIO(chunk))
            self._use_csv(conversion.from_records(self.name, map(parse, lines)))
            self.first_line_number = 0  # of the header, which the file itself lacks

    def chunks(self, *, with_progress: bool = False) -> Iterator[str]:
        """Runs of whole lines. Only the file's last line may lack its newline."""
        with self._bytes() as (raw, stream), self._progress(raw, with_progress) as advance:
            try:
                text = io.TextIOWrapper(stream, self._encoding, errors="windows-1252")
            except LookupError:
                raise InputError(f"unknown encoding {self._encoding!r}") from None
            while chunk := text.read(CHUNK):
                if len(rest := text.readline(LONGEST_LINE)) == LONGEST_LINE:
                    raise InputError(f"{self.name} has a line of over {LONGEST_LINE:,} characters")
                advance()
                yield (chunk + rest).replace("\N{BYTE ORDER MARK}", "")

    def _refuse(self, form: str, *options: str) -> None:
        for option in options:
            if getattr(self.hints, option):
                raise InputError(f"--{option} cannot apply to {self.name}, which is {form}")

    def _use_csv(self, file: IO[str]) -> None:
        self._csv, self._path, self._encoding = file, Path(file.name), "utf-8"
        self.hints = self.hints._replace(delimiter=",")

    def _keep_a_copy(self) -> None:
        """A pipe can be read only once."""
        self._copy = NamedTemporaryFile(dir=conversion.scratch_folder())  # noqa: SIM115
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
            except UnicodeError as error:
                raise InputError(f"{self.name} is not in {self._encoding}: {error}") from None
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
