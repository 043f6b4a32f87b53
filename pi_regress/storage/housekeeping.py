"""Compressing finished files, and deleting old ones if `log.keep` asks for it."""

import gzip
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from math import inf
from pathlib import Path

from pi_regress.storage import files
from pi_regress.storage.fitlog import ROTATED, fit_logs, parse_line
from pi_regress.storage.rows import Position, Stamp
from pi_regress.storage.sample_file import files_in, sensor_folders
from pi_regress.times import Millis, parse_timestamp

MEMBER_BYTES = 1 << 16  # each is packed by itself, so that a reader can begin at any


def compress_finished(log_dir: Path) -> Iterator[None]:
    """Yields often, so that the disk thread can write in between."""
    finished = list(log_dir.glob(ROTATED))
    for folders in sensor_folders(log_dir).values():
        finished += [file.path for file in files_in(folders, packed=False)[:-1]]
    for path in finished:
        draft = path.with_name(f".{path.name}.part")
        try:
            with path.open("rb") as source, draft.open("wb") as target:
                while data := source.read(MEMBER_BYTES):
                    target.write(gzip.compress(data, compresslevel=4, mtime=0))
                    yield
            files.sync(draft)
            draft.replace(files.compressed(path))
        finally:
            draft.unlink(missing_ok=True)
        files.sync(path.parent)
        path.unlink()


def delete_older(log_dir: Path, keep: Millis, now: Stamp, needed: Position) -> Iterator[None]:
    """Delete the files that surely ended more than `keep` ago, and before `needed`."""
    cutoff = now.wall - keep if now.clock.is_trusted else -inf
    untrusted_cutoffs = []
    for folders in sensor_folders(log_dir).values():
        yield
        catalogue = files_in(folders)
        paths, firsts = [file.path for file in catalogue], [file.first for file in catalogue]
        if catalogue and (last := catalogue[-1].last()):  # on a full disk, no file comes after it
            firsts.append(last.last)
        old = [
            row.position < needed and (age > keep or (row.clock.is_trusted and row.wall < cutoff))
            for row, age in zip(firsts, _least_ages([*firsts, now]), strict=True)
        ]
        if count := _delete_before(paths, old):
            untrusted_cutoffs.append(firsts[count].wall)
    # The fit log has no uptimes. Without a clock, it goes no further than the samples have.
    paths, old = fit_logs(log_dir), []
    for path in paths:
        try:
            fields = parse_line(files.head(path, 1).rstrip())
            limit = min(untrusted_cutoffs, default=-inf) if "clock" in fields else cutoff
            is_comparable = ("clock" in fields) != now.clock.is_trusted
            old.append(is_comparable and parse_timestamp(fields["time"]) < limit)
        except ValueError:
            old.append(False)
    _delete_before(paths, old)


def _least_ages(rows: Sequence[Stamp]) -> list[Millis]:
    """How long before the last row each other one was, counting only time that the Pi was on."""
    steps = (
        after.uptime - (before.uptime if before.boot == after.boot else 0)
        for before, after in pairwise(row.position for row in rows)
    )
    return list(accumulate(reversed(list(steps))))[::-1]


def _delete_before(paths: Sequence[Path], began_long_ago: Sequence[bool]) -> int:
    """A file goes only on the word of an intact one after it, or of its own last row."""
    witnesses = (index for index in reversed(range(len(began_long_ago))) if began_long_ago[index])
    count = next((i for i in witnesses if files.is_intact(paths[min(i, len(paths) - 1)])), 0)
    for path in paths[:count]:
        path.unlink(missing_ok=True)
        files.compressed(path).unlink(missing_ok=True)
    return count
