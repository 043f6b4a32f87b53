"""A bounded queue in front of the disk, so that a bad card stops nothing else."""

import errno
import shutil
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from itertools import groupby, islice
from math import inf

from pi_regress.config.values import Config
from pi_regress.history.upkeep import Upkeep
from pi_regress.inputs import Samples
from pi_regress.recovery.record import Record
from pi_regress.recovery.wall_clock import WallClock
from pi_regress.report.report import Event
from pi_regress.runtime.scheduler import Scheduler, Task
from pi_regress.storage import housekeeping, rows
from pi_regress.storage.commands import COLUMNS, StoredCommand
from pi_regress.storage.rows import BEGINNING, END, Position
from pi_regress.storage.spool import Spool
from pi_regress.storage.writer import COMMANDS, FITS, Destination, Writer
from pi_regress.times import SECOND

SYNC_SECONDS = 27.0  # with the time that a sample takes to get here and a slow card, under 30 s
STALL_SECONDS = 4.0
RETRY_SECONDS = 2.0
TIDY_SECONDS = 300.0  # while the disk is full
PAUSE_SECONDS = 0.1  # between steps of summarising, which is never urgent
QUEUE_BYTES = 8_000_000
ENTRY_OVERHEAD = 60
WRITE_BYTES = 1 << 16


class Recorder:
    """Writes samples, commands, log lines and checkpoints, from the disk's own lane.

    Its public methods belong to the main thread. With a `spool`, samples go to the card only when
    something else does, or to be synced: each write there costs a commit of the journal.
    """

    def __init__(
        self,
        config: Config,
        record: Record,
        wall: WallClock,
        scheduler: Scheduler,
        spool: Spool | None,
    ) -> None:
        self._log, self._record, self._wall, self._spool = config.log, record, wall, spool
        self._clock, self._sensors = scheduler.clock, list(config.sensors)
        self._writer = Writer(config.log.dir, record.latest_files)
        self._summaries = Upkeep(config)
        # Each file has its share of the queue, so that one stuck file cannot starve the others.
        streams = (*config.sensors, COMMANDS.stream, FITS.stream)
        self._queues = {stream: deque[tuple[Destination, str]]() for stream in streams}
        self._share = QUEUE_BYTES // (len(streams) - 1)
        self._bytes_in, self._bytes_out = dict.fromkeys(streams, 0), dict.fromkeys(streams, 0)
        self._spooled = Counter[str]()
        self._checkpoint: tuple[Mapping[str, bytes], Position] = {}, BEGINNING
        self._written: tuple[Mapping[str, bytes], Position] = self._checkpoint
        self._error: OSError | None = None
        self._busy_since = inf
        self._is_closing = self._has_news = False
        self._unreported = Counter[str]()
        self.dropped = 0
        self.free_bytes: int | None = None
        self.trouble: str | None = None
        self.job = scheduler.spawn("disk", self._task())

    @property
    def is_caught_up(self) -> bool:
        return self._bytes_in == self._bytes_out

    def put_samples(self, samples: Samples) -> None:
        boot, header = f"{self._record.boot}-{self._record.boot_id}", rows.header(samples.columns)
        lines = rows.format_samples(samples, boot, self._wall.state)
        for day, of_day in groupby(lines, key=lambda line: line[:10]):
            destination = Destination(samples.sensor, day, header, samples.source)
            self._put(destination, "".join(of_day), "dropped_samples")

    def put_command(self, stored: StoredCommand) -> None:
        header = rows.header(COLUMNS[stored.file])
        self._put(COMMANDS._replace(header=header, source=stored.file), stored.line(), None)

    def put_lines(self, text: str) -> None:
        self._put(FITS, text, "dropped_lines")

    def put_checkpoint(self, contents: Mapping[str, bytes], needs: Position) -> None:
        """It waits until the disk takes it. From then on, rows before `needs` may be deleted."""
        self._checkpoint, self._has_news = (contents, needs), True

    def unwritten(self) -> dict[str, str]:
        """Each sensor's rows that may not be on the disk yet."""
        return {
            name: "".join(text for _, text in self._queues[name].copy()) for name in self._sensors
        }

    def commit(self) -> None:
        if self._has_news:
            self._has_news = False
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
        if not trouble and (before or (self._unreported and not self._backlog(FITS.stream))):
            keys = ("dropped_samples", "dropped_lines")
            return [Event(uptime, "disk_up", {key: self._unreported.pop(key, 0) for key in keys})]
        return []

    def _put(self, destination: Destination, text: str, counter: str | None) -> None:
        stream = destination.stream
        if counter and self._backlog(stream) > self._share:
            self._unreported[counter] += text.count("\n")
            self.dropped += text.count("\n")
        elif text:
            self._bytes_in[stream] += len(text) + ENTRY_OVERHEAD
            self._queues[stream].append((destination, text))
            self._has_news = True

    def _task(self) -> Task[None]:
        sync_at, retry_at, tidy_at = self._clock.uptime() + SYNC_SECONDS, 0.0, 0.0
        chores: Iterator[None] | None = None
        tidied = None
        while True:
            is_last = self._is_closing
            self._busy_since = now = self._clock.uptime()
            sync = is_last or now >= sync_at
            if (now >= retry_at or is_last) and (sync or not self._leave_in_spool()):
                self._error = self._flush(sync=sync)
                sync_at = now + SYNC_SECONDS if now >= sync_at else sync_at
                retry_at = now + RETRY_SECONDS if self._error else 0.0
            is_full = self._error is not None and self._error.errno in (errno.ENOSPC, errno.EDQUOT)
            state = self._writer.files_begun, self._written[1] == BEGINNING
            if not chores and (state != tidied or (is_full and now >= tidy_at)):
                # On a full disk no checkpoint can be written until rows have made room for it.
                chores = self._chores(END if is_full else self._written[1])
                tidied, tidy_at = state, now + TIDY_SECONDS * is_full
            if chores and next(chores, False) is False:
                chores = None
                self._summaries.review()
            is_summarising = not (chores or is_last) and self._summaries.step(now)
            self._busy_since = inf
            if is_last:
                return
            wake_at = retry_at or sync_at
            if is_summarising:
                wake_at = min(wake_at, self._clock.uptime() + PAUSE_SECONDS)
            yield 0.0 if chores else wake_at

    def _leave_in_spool(self) -> bool:
        """Return whether the card can be spared for now."""
        is_urgent = self._queues[COMMANDS.stream] or self._queues[FITS.stream] or self._error
        if not self._spool or is_urgent or self._checkpoint is not self._written:
            return False
        new = [
            each
            for n in self._sensors
            for each in [*islice(self._queues[n], self._spooled[n], None)]
        ]
        self._spooled.update(destination.stream for destination, _ in new)
        try:
            self._spool.append(new)
        except OSError:
            return False
        return max(map(self._backlog, self._sensors)) < self._share // 2

    def _backlog(self, stream: str) -> int:
        return self._bytes_in[stream] - self._bytes_out[stream]

    def _flush(self, *, sync: bool) -> OSError | None:
        """Write what can be written. One unwritable file must not hold up the others."""
        checkpoint, failure = self._checkpoint, None
        for entries in self._queues.values():
            try:
                while entries:
                    self._write_some(entries)
            except OSError as error:
                failure = error
        if self._spool and self._spooled:
            self._spool.clear()
            self._spooled.clear()
        try:
            is_due = checkpoint is not self._written and not failure
            if sync:
                self._writer.sync()
            if is_due:
                self._writer.replace(checkpoint[0])
                self._written = checkpoint
            if is_due or sync:
                self.free_bytes = shutil.disk_usage(self._log.dir).free
        except OSError as error:
            failure = error
        return failure

    def _write_some(self, entries: deque[tuple[Destination, str]]) -> None:
        destination, texts, size = entries[0][0], [], 0
        for each, text in [*islice(entries, 256)]:  # a copy, since the main thread appends
            if each != destination or size > WRITE_BYTES:
                break
            texts.append(text)
            size += len(text) + ENTRY_OVERHEAD
        self._writer.write(destination, "".join(texts))
        self._bytes_out[destination.stream] += size
        for _ in texts:
            entries.popleft()

    def _chores(self, needed: Position) -> Iterator[None]:
        try:
            if self._log.keep:
                now = self._record.stamp(round(self._clock.uptime() * SECOND), self._wall.state)
                yield from housekeeping.delete_older(self._log.dir, self._log.keep, now, needed)
            yield from housekeeping.compress_finished(self._log.dir)
        except OSError:
            return  # nothing is lost by it, and the next finished file brings another try
