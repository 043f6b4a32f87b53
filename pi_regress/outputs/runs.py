"""The runs and the typed points in a record, as rows for a table."""

from collections.abc import Iterator, Sequence
from typing import Any

from pi_regress.config.values import Config, FitConfig
from pi_regress.engine.entered import point_of
from pi_regress.inputs import Kind
from pi_regress.report.fields import FIELDS
from pi_regress.storage import fitlog
from pi_regress.storage.commands import StoredCommand, stored_commands
from pi_regress.times import timestamp

RUN_COLUMNS = ("fit", "run", "label", "start", "end", "limits", "verdict", "reason")
POINT_COLUMNS = ("time", "fit", "run", "label", "x", "x_unit", "y", "y_unit")
Row = dict[str, Any]


def stored_runs(config: Config) -> list[Row]:
    """Every run, oldest first. One that is under way has no end. Its `points` are rows too."""
    commands, runs = stored_commands(config.log.dir), list[Row]()
    names = {name.casefold(): name for name, fit in config.fits.items() if not fit.is_sliding}
    for stored in commands:  # a fit that has left the configuration keeps its results
        if stored.command.kind is Kind.RESULT:
            names.setdefault(stored.command.subject.casefold(), stored.command.subject)
    logged = _logged_results(config, commands)
    for folded, name in names.items():
        own = [each for each in commands if each.command.subject.casefold() == folded]
        runs += _runs_of(name, config.fits.get(name), own, logged.get(folded, {}))
    return sorted(runs, key=lambda run: run["position"])


def run_columns(runs: Sequence[Row]) -> list[str]:
    """Those that every run has, and then the numbers that any of these has."""
    used = {key for run in runs for key in run}
    return list(dict.fromkeys([*RUN_COLUMNS, *(key for key in FIELDS if key in used)]))


def _runs_of(
    name: str, fit: FitConfig | None, commands: Sequence[StoredCommand], logged: dict[str, Row]
) -> Iterator[Row]:
    runs: list[Row] = []
    for stamp, command in commands:
        time = timestamp(stamp.wall)
        if command.kind is Kind.RESET:
            number = len(runs) + 1
            runs.append({"fit": name, "run": number, "start": time, "position": stamp.position})
            runs[-1] |= {"points": [], **logged.get(str(number), {})}
        elif command.kind is Kind.RESULT:
            for run in (run for run in runs[-3:] if str(run["run"]) == command.details.get("run")):
                kept = {key: run[key] for key in ("fit", "run", "start", "position", "points")}
                run.clear()
                run |= {**command.details, **kept}
        elif runs and command.kind is Kind.LABEL:
            runs[-1]["label"] = command.details.get("label")
        elif runs and fit and fit.entered and command.kind is Kind.UNDO:
            del runs[-1]["points"][-1:]
        elif runs and fit and fit.entered and (point := point_of(command, fit)):
            row = {"time": time, "x": point[0], "x_unit": fit.entered.unit, "stored": stamp}
            row |= {"y": point[1], "y_unit": fit.y.unit, "reading": command.details["reading"]}
            runs[-1]["points"].append(row)
    for run, following in zip(runs, [*runs[1:], None], strict=False):
        if following and "end" not in run:
            aborted = {"verdict": "INVALID", "reason": "aborted"} if fit and fit.run else {}
            run |= {"end": following["start"], **aborted}
        if "end" not in run and fit and fit.run:
            run["limits"] = fit.run.written_limits
        yield run


def _logged_results(config: Config, commands: Sequence[StoredCommand]) -> dict[str, dict[str, Row]]:
    """By fit and run, from the time of version 1, whose results are only in the fit log."""
    found: dict[str, dict[str, Row]] = {}
    if commands and commands[0].command.kind is not Kind.START:
        for line in fitlog.stored_lines(config.log.dir, containing=" event=result "):
            if line.get("event") == "result" and {"fit", "run"} <= line.keys():
                numbers = {key: line[key] for key in line.keys() & FIELDS.keys() - {"run"}}
                found.setdefault(line["fit"].casefold(), {})[line["run"]] = numbers | {
                    "end": line["time"]
                }
    return found
