"""The fit log's format: one logfmt line for each fit or event."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from pi_regress.config.values import FitConfig
from pi_regress.engine.messages import Event, FitReport, Report
from pi_regress.storage import files
from pi_regress.storage.rows import Label
from pi_regress.times import timestamp

FIT_LOG = "fits.log"
ROTATED = "fits-[0-9]*.log"
_BARE = re.compile(r"""[^\s"'=\\\x00-\x1f\x7f]+""")
_FIELD = re.compile(r'(\w+)=("(?:[^"\\]|\\.)*"|\S*)')


def fit_fields(fit: FitConfig, report: FitReport) -> dict[str, object]:
    """A report under the names that the log, `status` and MQTT all use. Undefined is None."""
    estimate = report.estimate
    fields: dict[str, object] = {
        "fit": report.name,
        "state": report.state,
        "slope": estimate.slope,
        "unit": (fit.slope_unit or None) if estimate.slope is not None else None,
        "intercept": estimate.intercept,
        "r2": estimate.r2,
        "ci95": estimate.ci95,
        "rmse": estimate.rmse,
        "n": report.n,
        "value": None if fit.classifier else report.value,
    }
    if fit.xs != (None,) or fit.degree > 1:
        collinear = ",".join(estimate.collinear) or None
        fields |= {"coefficients": estimate.coefficients, "collinear": collinear}
        fields["class"] = estimate.category
    if fit.baseline is not None:
        fields |= {"rate": estimate.rate, "rate_ci95": estimate.rate_ci95}
        fields |= {"baseline": estimate.baseline, "half_life_s": estimate.half_life_s}
        fields["skipped"] = report.skipped
    if fit.target:
        eta = estimate.forecast
        fields |= (
            {"eta": eta, "eta_s": None} if isinstance(eta, str) else {"eta": None, "eta_s": eta}
        )
    if fit.run:
        fields |= {"run": report.run, "verdict": report.verdict, "reason": report.reason}
    if report.quiet:
        fields["waiting_for"] = report.quiet
    if report.extrapolated:
        fields["extrapolated"] = "yes"
    return fields


def format_lines(item: Report | Event, fits: Mapping[str, FitConfig], label: Label) -> str:
    start = f"time={timestamp(item.time + label.offset)} "
    end = "\n" if label.is_trusted else " clock=unset\n"
    if isinstance(item, Report):
        lines = [logfmt(fit_fields(fits[report.name], report)) for report in item.fits]
        return "".join([start + line + end for line in lines])
    return start + logfmt(event_fields(item, fits)) + end


def event_fields(event: Event, fits: Mapping[str, FitConfig]) -> dict[str, object]:
    report = event.fields.get("report")
    if isinstance(report, FitReport):
        return {"event": event.name, **fit_fields(fits[report.name], report)}
    return {"event": event.name, **event.fields}


def logfmt(fields: Mapping[str, object]) -> str:
    """
    >>> print(logfmt({"slope": 1 / 3, "r2": None, "unit": 'in "Hg"/h'}))
    slope=0.3333333 unit="in \\"Hg\\"/h"
    """
    return " ".join(
        [
            f"{key}={value + 0.0:.7g}" if type(value) is float else f"{key}={_text(value)}"
            for key, value in fields.items()
            if value is not None
        ]
    )


def _text(value: object) -> str:
    if isinstance(value, list):  # coefficients, whose every digit can matter
        return ",".join("" if item is None else repr(item) for item in value)
    return str(value) if type(value) is int else _quoted(str(value))


@lru_cache(1024)
def _quoted(text: str) -> str:
    return text if _BARE.fullmatch(text) else json.dumps(text, ensure_ascii=False)


def parse_line(line: str) -> dict[str, str]:
    if '"' not in line:
        return dict(_FIELD.findall(line))
    pairs = _FIELD.findall(line)
    return {key: json.loads(text) if text[:1] == '"' else text for key, text in pairs}


def fit_logs(log_dir: Path) -> list[Path]:
    """Oldest first."""
    return [*files.listed(log_dir, ROTATED), log_dir / FIT_LOG]


def stored_lines(log_dir: Path) -> Iterator[str]:
    for path in fit_logs(log_dir):
        for text in files.chunks(path):
            yield from (
                line for line in text.split("\n") if line[:5] == "time=" and "\0" not in line
            )
