"""Where the record left off, and all that has been added to it besides samples."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pi_regress.hardware.clock import Clock
from pi_regress.inputs import Command, Kind
from pi_regress.recovery.checkpoint import LATEST_FILE, SETTLED_FILE, Checkpoint
from pi_regress.recovery.timeline import Timeline
from pi_regress.storage import commands
from pi_regress.storage.commands import StoredCommand
from pi_regress.storage.history import History
from pi_regress.storage.rows import ClockState, Position, Stamp
from pi_regress.storage.sample_file import latest_files
from pi_regress.times import SECOND, Millis


class Record:
    """The end of the record as a daemon finds it, and the number that this boot has in it."""

    def __init__(self, log_dir: Path, clock: Clock) -> None:
        self.latest_files = latest_files(log_dir)
        self.last_rows = {n: rows for n, f in self.latest_files.items() if (rows := f.last())}
        self.commands = commands.stored_commands(log_dir)
        found = (Checkpoint.read(log_dir / name) for name in (LATEST_FILE, SETTLED_FILE))
        self.checkpoints = list(filter(None, found))
        """The latest first."""

        ends = [rows.last for rows in self.last_rows.values()]
        ends += [each.stamp for each in self.commands[-1:]] + [c.stamp for c in self.checkpoints]
        self.boot_id = re.sub("[^0-9a-f]", "", clock.boot_id())[:6]
        self.is_empty, self.is_new_boot, self.boot = not ends, True, 1
        if last := max(ends, default=None):
            is_later = last.position.uptime <= clock.uptime() * SECOND
            self.is_new_boot = not (last.boot_id == self.boot_id and is_later)
            self.boot = last.position.boot + self.is_new_boot

    def stamp(self, uptime: Millis, clock: ClockState, source: str = "") -> Stamp:
        return Stamp(Position(self.boot, uptime), self.boot_id, clock, source)

    def add(self, command: Command, clock: ClockState) -> StoredCommand:
        self.commands.append(
            StoredCommand(self.stamp(command.time, clock, command.kind.value), command)
        )
        return self.commands[-1]

    def last_readings(self, sensor: str, source: str) -> dict[str, float]:
        """The last stored row's, if it came from this source."""
        rows = self.last_rows.get(sensor.casefold())
        if not rows or rows.first.source != source:
            return {}
        pairs = zip(self.latest_files[sensor.casefold()].channels, rows.columns, strict=True)
        return {name: column[-1] for name, column in pairs if column[-1] == column[-1]}

    def was_ever_reset(self, fit: str) -> bool:
        saved = (each.engine["fits"].get(fit.casefold(), {}) for each in self.checkpoints)
        return bool(resets_of(fit, self.commands) or any(s.get("runs_begun") for s in saved))

    def alarm_states(self) -> dict[str, dict[str, Any]]:
        """Each alarm as it was last announced."""
        saved = self.checkpoints[0].engine["alarms"] if self.checkpoints else {}
        states = defaultdict(dict, {name: dict(state) for name, state in saved.items()})
        for _, (_, kind, name, _) in self.commands:
            if kind in (Kind.ALARM_ON, Kind.ALARM_OFF):
                states[name.casefold()]["is_on"] = kind is Kind.ALARM_ON
        return dict(states)


def resets_of(fit: str, stored: Sequence[StoredCommand]) -> list[Stamp]:
    wanted = Kind.RESET, fit.casefold()
    return [stamp for stamp, (_, kind, name, _) in stored if (kind, name.casefold()) == wanted]


def timeline_of(
    history: History,
    stored: Sequence[StoredCommand],
    boot: int,
    checkpoint: Checkpoint | None = None,
) -> Timeline:
    """The record's boots on the checkpoint's time line, or else on the uptime of `boot`."""
    by_boot = defaultdict(list)
    for stamp, _ in stored:
        by_boot[stamp.position.boot].append(stamp)

    def rows_of(number: int) -> list[Stamp]:
        rows = history.turning_points(number)
        if not rows and checkpoint and checkpoint.stamp.position.boot == number:
            rows = [checkpoint.stamp]  # its samples are gone
        return rows + by_boot[number]

    latest = cache(lambda: max(boot, history.latest_boot(), *by_boot))
    if checkpoint:
        return Timeline(rows_of, latest, checkpoint.stamp.position.boot, checkpoint.shift)
    return Timeline(rows_of, latest, boot, 0)
