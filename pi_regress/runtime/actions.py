"""Turning what people ask for, by button or by request, into commands."""

from collections import deque
from collections.abc import Sequence
from itertools import takewhile
from math import fsum
from typing import Any

from pi_regress.config.values import Config
from pi_regress.engine.readings import patience_for
from pi_regress.engine.stepper import Stepper
from pi_regress.errors import InputError, unknown
from pi_regress.inputs import Command, Kind, Samples
from pi_regress.settings.setting import LARGEST
from pi_regress.times import SECOND, Millis

READINGS_IN_A_POINT = 10
MOST_POINTS = 10_000
LONGEST_LABEL = 100


class Actions:
    """Checks requests to reset and to enter, and keeps their commands for the next tick."""

    def __init__(self, config: Config) -> None:
        self._fits = config.fits
        self._runs = [name for name, fit in config.fits.items() if not fit.is_sliding]
        self._recent = {
            name: deque[tuple[Millis, float]](
                maxlen=max(READINGS_IN_A_POINT, SECOND // fit.every + 1)
            )
            for name, fit in config.fits.items()
            if fit.entered
        }
        self._waiting: list[Command] = []

    def update(self, batch: Sequence[Samples]) -> None:
        """Keep the latest valid readings, as their driver gave them, for the next point."""
        for name, recent in self._recent.items():
            y, patience = self._fits[name].y, patience_for(self._fits[name].every)
            for samples in (each for each in batch if each.sensor == y.sensor):
                for time, raw in zip(samples.times, samples.columns[y.name], strict=True):
                    if y.is_valid(y.calibrated(raw)):
                        if recent and time - recent[-1][0] > patience:
                            recent.clear()
                        recent.append((time, raw))

    def take(self, now: Millis) -> list[Command]:
        commands, self._waiting = [each._replace(time=now) for each in self._waiting], []
        return commands

    def fit_called(self, word: object) -> str:
        for name in self._fits:
            if name.casefold() == str(word).casefold():
                return name
        raise InputError(unknown("fit", str(word), self._fits))

    def reset(self, name: str | None = None, label: object = None) -> list[str]:
        """Without a name: the runs or, if there are none, every fit."""
        names = [self.fit_called(name)] if name else self._runs or list(self._fits)
        if label is not None:
            if not (isinstance(label, str) and label.isprintable() and len(label) <= LONGEST_LABEL):
                raise InputError(f"a label needs at most {LONGEST_LABEL} printable characters")
            if names[0] not in self._runs:
                raise InputError(f"{names[0]} has a sliding window, and only a run has a label")
        for each in names:
            if (reset := Command(0, Kind.RESET, each)) not in self._waiting:
                self._waiting.append(reset)
            if label:
                self._waiting.append(Command(0, Kind.LABEL, each, {"label": str(label).strip()}))
        return names

    def hold_button(self, showing: str | None) -> None:
        """Never a sliding window, which a slip of the thumb could cost two weeks."""
        waiting = [name for name in self._runs if self._fits[name].waits_for_button]
        is_meant = showing is not None and showing in (waiting or self._runs)
        for name in [showing] if is_meant else waiting or self._runs[:1]:
            self.reset(name)

    def enter(self, request: dict[str, Any], stepper: Stepper, now: Millis) -> str:
        """Keep a point, or with `undo` take the last one back. Return the fit's name."""
        name = self._typed_fit(request.get("fit"))
        if stepper.engine.is_provisional:
            raise InputError("the stored points are still being read back; try again in a moment")
        count, x = stepper.engine.fits[name].points_entered, request.get("value")
        if request.get("undo"):
            if not count:
                raise InputError(f"{name} has no point to take back")
            self._waiting.append(Command(0, Kind.UNDO, name))
            return name
        if type(x) not in (int, float) or not abs(x or 0) <= LARGEST:
            raise InputError(f"the value must be a finite number, up to {LARGEST:g}")
        if count >= MOST_POINTS:
            raise InputError(f"{name} has {MOST_POINTS:,} points, which is the limit; reset it")
        recent, fit = self._recent[name], self._fits[name]
        if not recent or now - recent[-1][0] > patience_for(fit.every):
            raise InputError(f"{fit.y.sensor} gives no reading, so no point was kept")
        latest = list(reversed(recent))
        in_a_second = len([*takewhile(lambda each: latest[0][0] - each[0] < SECOND, latest)])
        readings = [raw for _, raw in latest[: max(READINGS_IN_A_POINT, in_a_second)]]
        details = {"x": repr(float(x or 0)), "reading": repr(fsum(readings) / len(readings))}
        self._waiting.append(Command(0, Kind.ENTER, name, details))
        return name

    def _typed_fit(self, word: object) -> str:
        typed = list(self._recent)
        if not typed:
            raise InputError("no fit takes typed points; give one `x: {entered: NAME}`")
        if word is None and typed[1:]:
            raise InputError(f"say which fit, with --fit: {', '.join(typed)}")
        if (name := typed[0] if word is None else self.fit_called(word)) not in typed:
            raise InputError(f"{name} takes no typed points; {', '.join(typed)} does")
        return name
