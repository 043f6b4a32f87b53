"""The History view: one channel over a stretch of time, with its fit, its marks and its CSV."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import isfinite
from typing import Any

from pi_regress.config.values import Channel, Config, FitConfig
from pi_regress.errors import InputError, unknown
from pi_regress.history.query import Bucket
from pi_regress.inputs import Kind
from pi_regress.models.base import across
from pi_regress.report import wording
from pi_regress.report.numbers import r_squared
from pi_regress.report.report import Points, is_certain
from pi_regress.times import DAY, HOUR, UNITS, Millis, parse_timestamp, timestamp
from pi_regress.web.charts import chart, readings, series
from pi_regress.web.sources import Sources

MODELS = {
    "line": ("linear", 1),
    "quadratic": ("linear", 2),
    "cubic": ("linear", 3),
    "exponential": ("exponential", 1),
}
"""Those that need only time as x: the word after `model:`, and the degree."""
MOST_MARKS = 200
LATEST = 253_402_300_799_000  # the year 9999
Facts = list[tuple[str, str]]


def channels_of(config: Config) -> dict[str, Channel]:
    """By name. Those that are fitted come first."""
    every = [c for sensor in config.sensors.values() for c in sensor.channels.values()]
    return {str(c): c for c in [*(fit.y for fit in config.fits.values()), *every]}


def stretch_view(
    sources: Sources, channel: Channel, start: Millis, end: Millis, model: str = "line"
) -> dict[str, Any]:
    if model not in MODELS:
        raise InputError(unknown("model", model, MODELS))
    config, found = sources.config, sources.history(channel).overview(start, end)
    if not (buckets := found.buckets):
        return {"facts": [], "note": "Nothing was stored in this stretch.", "chart": None}
    span = buckets[-1].time - buckets[0].time
    per = "d" if span > 3 * DAY else "h" if span > HOUR / 2 else "min"
    per = next((fit.per for fit in config.fits.values() if fit.y == channel), per)
    word, degree = MODELS[model]
    every = max(1, span // len(buckets))
    fit = FitConfig("", "", channel, every, word, degree=degree, per=per)
    curve: Points = ()
    if model != "line":
        facts, curve = _fit_of_means(fit, buckets)
        note = f"This fit is of the {len(buckets)} plotted means, not of every reading."
    else:
        slope, ci95 = (each and each * UNITS[per] for each in (found.slope, found.ci95))
        facts = _facts(fit, {"slope": slope, "ci95": ci95, "r2": found.r2})
        note = "The line is fitted to every stored reading, spikes and refills included."
        if found.slope is not None:
            ends = (buckets[0].time, buckets[-1].time)
            mean_time = sum(b.n * b.time for b in buckets) / found.n
            mean = sum(b.n * b.mean for b in buckets) / found.n
            curve = [(time, mean + found.slope * (time - mean_time)) for time in ends]
    facts += [
        ("Lowest", wording.quantity(found.low, channel.unit)),
        ("Highest", wording.quantity(found.high, channel.unit)),
        ("Readings", f"{found.n:,}"),
    ]
    drawn = chart(channel.unit or str(channel), [*readings(buckets), series("curve", model, curve)])
    marks = sorted({m for m in _marks(sources, channel) if start <= m[0] <= end})
    if any(kind == "refill" and buckets[0].time < at < buckets[-1].time for at, kind, _ in marks):
        note += " This stretch has a refill in it, so its slope is not the rate of use."
    if len(marks) > MOST_MARKS:
        note += f" Only the last {MOST_MARKS} of {len(marks):,} events are marked."
    # A year's view of a younger record begins where the record does.
    begins = buckets[0].time - span / 50 if buckets[0].time > (start + end) / 2 and span else start
    drawn |= {"x_range": [begins, end], "marks": marks[-MOST_MARKS:]}
    return {"facts": facts, "note": note, "chart": drawn}


def csv_lines(sources: Sources, channel: Channel, start: Millis, end: Millis) -> Iterator[str]:
    yield f"time,{channel},clock\n"
    for times, values, is_trusted in sources.history(channel).rows(start, end):
        clock = "set" if is_trusted else "unset"
        yield "".join(f"{timestamp(t)},{v!r},{clock}\n" for t, v in zip(times, values, strict=True))


def _fit_of_means(fit: FitConfig, buckets: Sequence[Bucket]) -> tuple[Facts, Points]:
    rows = sorted({round(bucket.time): bucket.mean for bucket in buckets}.items())
    first, now = rows[0][0], rows[-1][0] - rows[0][0]
    model = fit.model_class(fit.spec)
    model.update([time - first for time, _ in rows], [mean for _, mean in rows], [])
    estimate = model.estimate(now)
    ends = [(0, 0), (now, 0)]
    curve = [(first + x, estimate.path(x - now)) for x in across(ends, 60) if estimate.path]
    return _facts(fit, estimate.values), [(x, y) for x, y in curve if isfinite(y)]


def _facts(fit: FitConfig, values: dict[str, Any]) -> Facts:
    if values.get("slope") is None:
        return [("Fit", "none: these readings do not determine one")]
    direction = is_certain(values) * (1 if values["slope"] > 0 else -1)
    known = {"unit": fit.info.slope_unit, "direction": direction, "per": fit.per, "x": ["time"]}
    known |= {"y": str(fit.y), "value_unit": fit.y.unit, "x_unit": ""}
    is_line = (fit.model, fit.degree) == MODELS["line"]
    said = values | known
    facts = [
        (f"Slope{' at the end' * (not is_line)}, with its 95% interval", wording.slope_of(said)),
        ("R²", r_squared(values.get("r2"), 4)),
        ("Curve", "; ".join(wording.shape_of(said))),
        ("Curve", wording.equation_of(said, since="the end")),
    ]
    return [fact for fact in facts if fact[1]]


def _marks(sources: Sources, channel: Channel) -> Iterator[tuple[Millis, str, str]]:
    """Each is a time, a kind and a text."""
    config = sources.config
    fits = {name: fit for name, fit in config.fits.items() if channel in fit.channels}
    alarms = {name for name, alarm in config.alarms.items() if alarm.fit in fits}
    for stamp, (_, kind, subject, details) in sources.commands():
        if kind is Kind.ALARM_ON and subject in alarms:
            yield stamp.wall, "alarm", f"alarm {subject}"
        elif subject not in fits:
            continue
        elif kind is Kind.RESTART:
            word = "refill" if details.get("reason") == "rise" else "drop"
            with suppress(KeyError, ValueError):
                yield parse_timestamp(details["at"]), word, f"{word} of {subject}"
        elif kind is Kind.RESET:
            word = "reset" if fits[subject].is_sliding else "run"
            yield stamp.wall, word, f"{word} of {subject}"
