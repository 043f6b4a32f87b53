"""Rows of numbers kept on disk, with the lines that they came from."""

from __future__ import annotations

from bisect import bisect_right
from tempfile import SpooledTemporaryFile

import numpy as np

from pi_regress.tables.cells import Floats
from pi_regress.tables.conversion import scratch_folder
from pi_regress.tables.rows import Lines

IN_MEMORY_BYTES = 1 << 22


class Spool:
    """Rows that are appended once and then read many times, in constant memory."""

    def __init__(self, width: int) -> None:
        self._width, self._n = width, 0
        self._rows = SpooledTemporaryFile(IN_MEMORY_BYTES, dir=scratch_folder())  # noqa: SIM115
        self._leaps = SpooledTemporaryFile(1 << 16, dir=scratch_folder())  # noqa: SIM115
        """The index and the line of each row that is not on the line after the last one's."""
        self._leap_count = 0
        self._files: list[tuple[int, str]] = []

    def append(self, values: Floats, file: str, lines: Lines) -> None:
        if not self._files or self._files[-1][1] != file:
            self._files.append((self._n, file))
        leaps = np.flatnonzero(np.diff(lines, prepend=-1) != 1)
        self._leaps.write(np.column_stack([self._n + leaps, lines[leaps]]).astype("i8").tobytes())
        self._leap_count += len(leaps)
        self._rows.write(values.tobytes())
        self._n += len(values)

    def read(self, start: int, stop: int) -> Floats:
        self._rows.seek(8 * self._width * start)
        data = self._rows.read(8 * self._width * (stop - start))
        return np.frombuffer(data).reshape(-1, self._width)

    def place(self, row: int) -> tuple[str, int]:
        """A row's file and line."""
        leap = bisect_right(range(self._leap_count), row, key=lambda i: self._leap(i)[0]) - 1
        first_row, first_line = self._leap(leap)
        file = self._files[bisect_right(self._files, row, key=lambda each: each[0]) - 1][1]
        return file, first_line + row - first_row

    def _leap(self, index: int) -> list[int]:
        self._leaps.seek(16 * index)
        return list(map(int, np.frombuffer(self._leaps.read(16), "i8")))
