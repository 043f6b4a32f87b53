"""A bounded queue in front of the disk, so that a bad card stops nothing else."""

import shutil
from collections import Counter, deque
from collections.abc import Iterator
from itertools import groupby
from math import inf

from pi_regress.config.values import Config
from pi_regress.engine.messages import Event, Reset, Samples
from pi_regress.hardware.clock import Clock
from pi_regress.recovery.wall_clock import WallClock
from pi_regress.runtime.archive import Archive
from pi_regress.runtime.scheduler import Scheduler, Task
from pi_regress.storage import housekeeping, rows
from pi_regress.storage.rows import Position, Row
from pi_regress.storage.writer import FITS, RESETS, Destination, Writer
from pi_regress.times import SECOND

SYNC_SECONDS = 27.0  # with the time that a sample takes to get here and a slow card, under 30 s
STALL_SECONDS = 4.0
RETRY_SECONDS = 2.0
QUEUE_BYTES = 8_000_000
ENTRY_OVERHEAD = 60
WRITE_BYTES = 1 << 16


class Recorder:
    """The `put` methods, `commit` and `news` belong to the main thread, the rest to the disk's."""

    def __init__(
        self,
        config: Config,
        archive: Archive,
        wall: WallClock,
        scheduler: Scheduler,
    ) -> None:
        self._log, self._archive, self._wall = config.log, archive, wall
        self._boot = f"{archive.boot}-{archive.boot_id}"
        self._clock: Clock = scheduler.clock
        self._writer = Writer(config, archive.latest)
        self._inbox: deque[tuple[Destination, str]] = deque()
        self._pending: dict[str, deque[tuple[Destination, str]]] = {}
        self._checkpoints: deque[bytes] = deque(maxlen=1)
        # Each file has its share of the queue, so that one stuck file cannot starve the others.
        streams = (*config.sensors, FITS.stream, RESETS.stream)
        self._share = QUEUE_BYTES // (len(streams) - 1)
        self._bytes_in, self._bytes_out = dict.fromkeys(streams, 0), dict.fromkeys(streams, 0)
        self._error: OSError | None = None
        self._busy_since = inf
        self._is_closing = False
        self._unreported: Counter[str] = Counter()
        self.dropped = 0
        self.free_bytes: int | None = None
        self.trouble: str | None = None
        self.job = scheduler.spawn("disk", self._task())

    @property
    def is_caught_up(self) -> bool:
        return self._bytes_in == self._bytes_out

    def put_samples(self, samples: Samples) -> None:
        lines = rows.format_samples(samples, self._boot, self._wall.label)
        for day, of_day in groupby(lines, key=lambda line: line[:10]):
            self._put(Destination(samples.sensor, day), "".join(of_day), "dropped_samples")

    def put_reset(self, reset: Reset) -> None:
        self._put(RESETS, rows.format_reset(reset, self._boot, self._wall.label), None)

    def put_lines(self, text: str) -> None:
        self._put(FITS, text, "dropped_lines")

    def put_checkpoint(self, data: bytes) -> None:
        self._checkpoints.append(data)

    def commit(self) -> None:
        if self._inbox or self._checkpoints:
            self.job.wake()

    def close(self) -> None:
        self._is_closing = True
        self.job.wake()

    def news(self, now: float) -> list[Event]:
        """An event when the disk fails, and one when it has caught up again."""
        is_stalled, error = now - self._busy_since > STALL_SECONDS, self._error
        trouble = "stalled" if is_stalled else (error.strerror or str(error)) if error else None
        before, self.trouble, uptime = self.trouble, trouble, round(now * SECOND)
        if trouble and not before:
            return [Event(uptime, "disk_down", {"cause": trouble, "dir": self._log.dir})]
        if not trouble and (before or (self._unreported and self.is_caught_up)):
            counts = {
                key: self._unreported.pop(key, 0) for key in ("dropped_samples", "dropped_lines")
            }
            return [Event(uptime, "disk_up", counts)]
        return []

    def _put(self, destination: Destination, text: str, counter: str | None) -> None:
        stream = destination.stream
        if counter and self._bytes_in[stream] - self._bytes_out[stream] > self._share:
            self._unreported[counter] += text.count("\n")
            self.dropped += text.count("\n")
        elif text:
            self._bytes_in[stream] += len(text) + ENTRY_OVERHEAD
            self._inbox.append((destination, text))

    def _task(self) -> Task[None]:
        sync_at, retry_at = self._clock.uptime() + SYNC_SECONDS, 0.0
        chores: Iterator[None] | None = None
        while True:
            is_last = self._is_closing
            self._busy_since = now = self._clock.uptime()
            if now >= retry_at or is_last:
                self._error = self._flush(sync=is_last or now >= sync_at)
                sync_at = now + SYNC_SECONDS if now >= sync_at else sync_at
                retry_at = now + RETRY_SECONDS if self._error else 0.0
            if self._writer.has_finished_files and not chores:
                self._writer.has_finished_files, chores = False, self._chores()
            if chores and next(chores, False) is False:
                chores = None
            self._busy_since = inf
            if is_last:
                return
            yield 0.0 if chores else retry_at or sync_at

    def _flush(self, *, sync: bool) -> OSError | None:
        """Write what can be written. One unwritable file must not hold up the others."""
        checkpoint = self._checkpoints.pop() if self._checkpoints else None
        while self._inbox:
            entry = self._inbox.popleft()
            self._pending.setdefault(entry[0].stream, deque()).append(entry)
        failure = None
        for entries in self._pending.values():
            try:
                while entries:
                    self._write_some(entries)
            except OSError as error:
                failure = error
        try:
            if checkpoint and not failure:
                self._writer.write_checkpoint(checkpoint)
            elif sync:
                self._writer.sync()
            if checkpoint or sync:
                self.free_bytes = shutil.disk_usage(self._log.dir).free
        except OSError as error:
            failure = error
        return failure

    def _write_some(self, entries: deque[tuple[Destination, str]]) -> None:
        destination, texts, size = entries[0][0], [], 0
        for each, text in entries:
            if each != destination or size > WRITE_BYTES:
                break
            texts.append(text)
            size += len(text) + ENTRY_OVERHEAD
        self._writer.write(destination, "".join(texts))
        self._bytes_out[destination.stream] += size
        for _ in texts:
            entries.popleft()

    def _chores(self) -> Iterator[None]:
        try:
            if self._log.keep:
                uptime = round(self._clock.uptime() * SECOND)
                now = Row(Position(self._archive.boot, uptime), "", self._wall.label, "")
                yield from housekeeping.delete_older(self._log.dir, self._log.keep, now)
            yield from housekeeping.compress_finished(self._log.dir)
        except OSError:
            return  # nothing is lost by it, and the next finished file brings another try
