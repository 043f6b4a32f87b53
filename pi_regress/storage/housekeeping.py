"""Compressing finished files, and deleting old ones if `log.keep` asks for it."""

import gzip
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pi_regress.storage import files
from pi_regress.storage.fitlog import ROTATED, fit_logs, parse_line
from pi_regress.storage.history import SampleFile, sample_files, sensor_folders
from pi_regress.times import Millis, parse_timestamp

Beginning = tuple[Path, Millis, bool]
"""A file, the wall time of its first line, and whether the clock was trusted then."""


def compress_finished(log_dir: Path) -> Iterator[None]:
    """Yields often, so that the disk thread can write in between."""
    finished = list(log_dir.glob(ROTATED))
    for folder in sensor_folders(log_dir):
        plain = sorted(filter(None, map(SampleFile.open, folder.glob("*.csv"))))
        finished += [file.path for file in plain[:-1]]
    for path in finished:
        draft = path.with_name(f".{path.name}.part")
        try:
            with path.open("rb") as source, gzip.open(draft, "wb", compresslevel=4) as target:
                while data := source.read(files.CHUNK_BYTES // 4):
                    target.write(data)
                    yield
            files.sync(draft)
            draft.replace(files.compressed(path))
        finally:
            draft.unlink(missing_ok=True)
        files.sync(path.parent)
        path.unlink()


def delete_older(log_dir: Path, cutoff: Millis, *, clock_is_trusted: bool) -> Iterator[None]:
    _delete_before(list(_fit_log_beginnings(log_dir)), cutoff, clock_is_trusted)
    for folder in sensor_folders(log_dir):
        yield
        beginnings = [
            (path, first.position.uptime + first.label.offset, first.label.is_trusted)
            for first, path, _ in sample_files(folder)
        ]
        _delete_before(beginnings, cutoff, clock_is_trusted)


def _fit_log_beginnings(log_dir: Path) -> Iterator[Beginning]:
    for path in fit_logs(log_dir):
        with suppress(IndexError, KeyError, ValueError):
            fields = parse_line(files.head(path, 1)[0])
            yield path, parse_timestamp(fields["time"]), "clock" not in fields


def _delete_before(beginnings: Sequence[Beginning], cutoff: Millis, clock_is_trusted: bool) -> None:
    """A file is old only if a later one began before the cutoff, by a clock like today's."""
    if not clock_is_trusted and any(was_trusted for _, _, was_trusted in beginnings):
        return
    witnesses = (
        index
        for index, (_, began, was_trusted) in enumerate(beginnings)
        if began < cutoff and was_trusted == clock_is_trusted
    )
    for path, _, _ in beginnings[: max(witnesses, default=0)]:
        path.unlink(missing_ok=True)
        files.compressed(path).unlink(missing_ok=True)
