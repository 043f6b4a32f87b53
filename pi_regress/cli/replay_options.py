"""Arguments that choose what to replay."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from pi_regress.cli import options
from pi_regress.config.load import load, stored_sensors
from pi_regress.errors import InputError
from pi_regress.recovery import sources
from pi_regress.recovery.replay import Replay
from pi_regress.report.report import Event, Report
from pi_regress.storage.rows import ClockState, Position


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("tables", nargs="*", metavar="SENSOR=FILE", help="default: the sample log")
    options.add_config(parser)
    options.add_range(parser)
    parser.add_argument(
        "--column",
        action="append",
        type=options.pair,
        metavar="[SENSOR.]CHANNEL=COL",
        help="the column that holds a channel, or the `time`; may be repeated",
    )
    options.add_selection(parser)
    options.add_hints(parser)


def chosen_replay(arguments: Namespace) -> tuple[Replay, Position]:
    """The replay, and its first sample."""
    [(_, replay, first)] = chosen_replays(arguments, None)
    return replay, first


def chosen_replays(
    arguments: Namespace, by: str | None
) -> Iterator[tuple[str | None, Replay, Position]]:
    """One for each value in the tables' column `by`, or else just one."""
    files: dict[str, list[str]] = {}
    for word in arguments.tables:
        sensor, equals, file = word.partition("=")
        if not (sensor and equals and file):
            raise InputError(f"say which sensor {word} stands for, like room={word}")
        files.setdefault(sensor.casefold(), []).append(str(Path(file).expanduser()))
    config = load(arguments.config, lambda log: files or stored_sensors(log))
    if files:
        from pi_regress.cli.replay_tables import TableReplays

        yield from TableReplays(config, files, arguments).each(by)
        return
    for option in (*options.FOR_TABLES, "column", "by"):
        if getattr(arguments, option, None):
            raise InputError(f"--{option} cannot apply without a table; give SENSOR=FILE")
    yield None, *sources.from_record(config, config.log.every, end=options.time_range(arguments)[1])


def items_in_range(
    replay: Replay, first: Position, arguments: Namespace
) -> Iterator[tuple[Report | Event, ClockState]]:
    """Each report and event between --from and --to, and a last report where the record ends."""
    start, end = replay.wanted = options.time_range(arguments)
    reported = None

    def everything() -> Iterator[Report | Event]:
        yield from filter(None, replay.play())
        if reported != (replay.boot, replay.stepper.now):
            yield replay.stepper.report_all()

    for item in everything():
        clock, position = replay.clock_at(item.time), (replay.boot or 0, item.time)
        reported = position if isinstance(item, Report) else reported
        if position >= first and start <= item.time + clock.offset <= end:
            yield item, clock
