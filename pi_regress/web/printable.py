"""The report: one HTML file, with no script and nothing to fetch."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from bottle import SimpleTemplate

from pi_regress import __version__
from pi_regress.errors import InputError
from pi_regress.outputs.runs import Row
from pi_regress.times import parse_timestamp
from pi_regress.web import bench
from pi_regress.web.sources import Sources
from pi_regress.web.stretch import LATEST, stretch_view
from pi_regress.web.svg import svg

MOST_RUNS = 500


def printable_report(sources: Sources, start: float, end: float, chosen: Sequence[str]) -> str:
    """`chosen` has runs' numbers or labels. With any, the channels' histories are left out."""
    first, last = int(max(start, 0)), int(min(end, LATEST))
    runs = [run for run in sources.runs() if first <= parse_timestamp(run["start"]) <= last]
    if missing := set(chosen).difference(*map(_names, runs)):
        raise InputError(f"there is no run {min(missing)[:100]!r}; see `pi-regress export runs`")
    runs = [run for run in runs if not chosen or _names(run) & set(chosen)]
    if len(runs) > MOST_RUNS:
        raise InputError(
            f"{len(runs):,} runs are over the limit of {MOST_RUNS}; give --from or --to"
        )
    config, histories = sources.config, {}
    for channel in () if chosen else dict.fromkeys(fit.y for fit in config.fits.values()):
        if (view := stretch_view(sources, channel, first, last))["chart"]:
            histories[str(channel)] = view
    if not (runs or histories):
        raise InputError(f"nothing is stored in {config.log.dir} for that time")
    template = Path(__file__).with_name("files").joinpath("report.html").read_text("utf-8")
    page: str = SimpleTemplate(template).render(
        made=f"{datetime.now().astimezone():%Y-%m-%d %H:%M %Z}",
        version=__version__,
        header=bench.HEADER,
        runs=[(bench.run_row(run, None), bench.run_chart(sources, run, last)) for run in runs],
        histories=histories,
        svg=svg,
    )
    return page


def _names(run: Row) -> set[str]:
    return {str(run["run"]), run.get("label") or str(run["run"])}
