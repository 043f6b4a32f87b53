"""What a page says, in any number of cells."""

from collections.abc import Iterable, Iterator
from textwrap import wrap

from pi_regress.config.values import AlarmConfig
from pi_regress.report.numbers import UNDEFINED, number, r_squared
from pi_regress.report.report import FitReport, is_certain, sure_half_life
from pi_regress.report.wording import wait_range
from pi_regress.times import SECOND, format_duration

_SIGNS = {1: ">", -1: "<"}


class Layout:
    """The pages of a display of one size. Of each line's forms, the longest that fits is taken."""

    def __init__(self, columns: int, rows: int, *, has_button: bool = False) -> None:
        self.columns, self.rows, self._has_button = columns, rows, has_button

    def fit_page(self, report: FitReport, arrow: int, *, overleaf: bool = False) -> list[str]:
        """Two rows cannot hold both a forecast and its trend, so the trend is `overleaf`."""
        if report.fit.headline == "class":
            return [self._cut(report.fit.label), self._cut(report.get("class") or UNDEFINED)]
        if report.state == "done":
            return self._result(report)[: self.rows]
        reading = self._reading(report)
        if report.state == "idle":
            return [reading, "hold to start" if self._has_button else "reset to start"]
        if report.state == "settling":
            return [reading, f"settling {format_duration(max(report.remaining or 0, SECOND))}"]
        if report.fit.is_entered:
            count = f"{report.get('n') or 0} point" + "s" * (report.get("n") != 1)
            if report.get("rmse") is None or (self.rows == 2 and not overleaf):
                return [reading, count]
            if self.rows == 2:
                return [reading, self._trend(report, arrow)]
            return [reading, count, self._rate(report, arrow), self._quality(report)][: self.rows]
        if collinear := report.get("collinear"):
            return [reading, "x must vary more", *map(self._cut, collinear.split(","))]
        forecast = self._forecast(report) or self._end_level(report)
        if not forecast:
            if self.rows == 2:
                return [reading, self._trend(report, arrow)]
            lines = [
                reading,
                self._rate(report, arrow),
                self._quality(report),
                self._progress(report),
            ]
        elif self.rows == 2:
            lines = [reading, self._trend(report, arrow) if overleaf else forecast]
        else:
            lines = [reading, forecast, self._trend(report, arrow), self._progress(report)]
        return lines[: self.rows]

    def fault_page(self, name: str, brief: str, advice: str) -> list[str]:
        return [self._labelled(name, [brief], ": "), *wrap(advice, self.columns)][: self.rows]

    def alarm_page(self, alarm: AlarmConfig, report: FitReport, arrow: int) -> list[str]:
        fit, cause = report.fit, [alarm.state or "sensor is silent"]
        if limit := alarm.limit:
            is_eta = limit.quantity == "eta"
            level = format_duration(limit.level * SECOND) if is_eta else f"{limit.level:g}"
            unit = "" if is_eta else fit.value_unit if limit.quantity == "value" else fit.slope_unit
            words = f"{limit.quantity} {_SIGNS[limit.side]} {level}"
            cause = [f"{words} {unit}", words, f"{limit.quantity} limit"]
        lines = [self._cut(f"ALARM {alarm.name}"), self._first([*cause, self._cut(cause[0])])]
        return [*lines, *self.fit_page(report, arrow)][: self.rows]

    def message(self, heading: str, text: str) -> list[str]:
        return [self._cut(heading), *wrap(text, self.columns)][: self.rows]

    def _reading(self, report: FitReport) -> str:
        fit, unit, doubt = report.fit, report.fit.value_unit, "?" * bool(report.get("extrapolated"))
        digits = 6 if unit == "hPa" else 4  # weather lives in the hundredths
        value, gap = number(report.get("value"), digits), " " * unit[:1].isalpha()
        forms = (
            [f"{value}{gap}{unit}{doubt}"]
            if len(fit.label + value + unit) + 2 <= self.columns
            else []
        )
        forms += [f"{number(report.get('value'), d, 9)}{unit}{doubt}" for d in (digits, 3)]
        return self._labelled(fit.label, [*forms, number(report.get("value"), digits, 9) + doubt])

    def _trend(self, report: FitReport, arrow: int) -> str:
        """The slope and R² on one line."""
        fit = report.fit
        if fit.headline == "rmse":
            return self._quality(report)
        r2 = r_squared(report.get("r2"), 2)
        tails = [f"R² {r2}", f"R²{r2}", f"R²{r2.removeprefix('0').replace('1.00', '1')}"]
        if report.remaining:
            tails = [format_duration(max(report.remaining, SECOND)).replace(" ", "")]
        per = "/" + fit.slope_unit.rpartition("/")[2] if "/" in fit.slope_unit else ""
        slopes = list(self._slopes(report, arrow))
        forms = [(slope + per + _doubt(report), tail) for slope in slopes for tail in tails]
        if slopes and fit.headline == "slope" and report.get("slope") is not None:
            gap = " " * fit.slope_unit[:1].isalpha()
            forms.insert(0, (slopes[0] + gap + fit.slope_unit, tails[0]))
        padded = (f"{slope} ".ljust(self.columns - len(tail)) + tail for slope, tail in forms)
        return self._first(padded) or self._rate(report, arrow)

    def _rate(self, report: FitReport, arrow: int) -> str:
        """The slope with its whole unit and, where there is room, its interval."""
        fit, unit = report.fit, report.fit.slope_unit
        if fit.headline == "rmse":
            return f"rmse {number(report.get('rmse'), 3, 8)}"
        slopes, ci95 = list(self._slopes(report, arrow, 3)), report.get("ci95")
        if fit.headline == "rate":
            unit, ci95 = f"/{fit.per}", report.get("rate_ci95")
        units = (unit if unit.startswith("/") else f" {unit}", unit)
        exact = [f"{s}±{number(ci95, 2)}{u}" for s in slopes[:2] for u in units if ci95 is not None]
        plain = [*(slope + u for slope in slopes for u in units), *slopes]
        return self._first([*exact, *(form + _doubt(report) for form in plain)])

    def _slopes(self, report: FitReport, arrow: int, digits: int = 2) -> Iterator[str]:
        """An arrow means that the direction is certain, a sign that it is not."""
        is_decay, slope = report.fit.headline == "rate", report.get(report.fit.headline)
        if not slope or is_decay:
            mark = "k=" if is_decay else ""
        elif arrow:
            mark, slope = "↑" if slope > 0 else "↓", abs(slope)
        else:
            mark = "+" * (slope > 0)
        forms = (mark + number(slope, digits + is_decay, width) for width in (8, 6, 5, 4))
        return (form for form in dict.fromkeys(forms) if slope is None or UNDEFINED not in form)

    def _quality(self, report: FitReport) -> str:
        r2, n = f"R² {r_squared(report.get('r2'), 3)}", report.get("n") or 0
        return self._first([f"{r2}  n={n}", f"{r2} n={n}", r2])

    def _progress(self, report: FitReport) -> str:
        if report.remaining:
            return f"{format_duration(max(report.remaining, SECOND))} to go"
        if half_life := sure_half_life(report.values):
            return self._first([f"half-life {format_duration(half_life * SECOND)}"])
        return "warming up" if report.state == "warming" else ""

    def _forecast(self, report: FitReport) -> str:
        if (eta := report.get("eta") or report.get("eta_s")) is None:
            return ""
        level, unit = number(report.fit.target, 4, 7), report.fit.value_unit
        targets = [f"{level}{' ' * unit[:1].isalpha()}{unit}", level + unit, level]
        if isinstance(eta, str):
            words = "{} reached" if eta == "reached" else "not nearing {}"
            return self._first(
                [*map(words.format, targets), *(f"{t}: {eta}" for t in targets), eta]
            )
        wait = wait_range(report.get("eta_low_s"), report.get("eta_high_s"))
        if report.get("eta_high_s") is None and report.get("eta_low_s") < eta / 10:
            wait = f"{format_duration(max(eta, 1) * SECOND)}?"
        forms = [f"{target} in {wait}" for target in targets[:2]]
        forms += [f"{target} in {wait.replace(' ', '')}" for target in targets[1:]]
        return self._first([*forms, f"in {wait}", wait])

    def _end_level(self, report: FitReport) -> str:
        if report.get("baseline_ci95") is None:
            return ""
        level, unit = number(report.get("baseline"), 4, 8), report.fit.value_unit
        forms = (
            f"{words} {level}{u}" for words in ("levels off at", "ends at") for u in (unit, "")
        )
        return self._first(forms)

    def _result(self, report: FitReport) -> list[str]:
        verdict, run = report.get("verdict") or "done", f" #{report.get('run')}"
        heading = self._labelled(report.fit.label, [verdict], room=self.columns - len(run))
        lines = [heading.ljust(self.columns - len(run)) + run]
        if report.get("verdict") != "INVALID":
            lines.append(self._rate(report, 0))
        whole = report.get("reason")
        reason = whole and self._first([whole, whole.rpartition(" ")[0]])
        return [*lines, reason or self._quality(report)]

    def _labelled(self, label: str, forms: list[str], gap: str = " ", room: int = 0) -> str:
        """The label gives way, down to a few letters, before what follows it does."""
        room = room or self.columns
        least = min(len(label), 4)
        text = next((form for form in forms if len(form) + len(gap) + least <= room), forms[-1])
        label = self._cut(label, room - len(text) - len(gap)) if len(text) + len(gap) < room else ""
        return label + gap + text if label else text

    def _cut(self, text: str, width: int = 0) -> str:
        """Shorten words. "Tank 12" must not become "Tank 1"."""
        width = width or self.columns
        is_mid_number = text[width : width + 1].isdigit()
        return (text[:width].rstrip("0123456789.") if is_mid_number else text[:width]).rstrip()

    def _first(self, forms: Iterable[str]) -> str:
        return next((form for form in forms if len(form) <= self.columns), "")


def _doubt(report: FitReport) -> str:
    """The mark for an exponential's rate that may be zero."""
    return "?" * (report.get("rate") is not None and not is_certain(report.values, "rate"))
