"""The rows of one fit since it last started afresh."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from math import inf
from typing import Any

from pi_regress.config.fits import TO_KELVIN
from pi_regress.config.values import FitConfig
from pi_regress.engine.jumps import Jump, memory_of
from pi_regress.models.base import Column
from pi_regress.times import Millis

Announce = Callable[[Millis, str, Mapping[str, Any]], None]
ROOM_KELVIN = 293.15


class Series:
    """A model, and all that decides which rows reach it.

    After `load`, the rows up to the moment of saving must come again. They only refill a sliding
    window, since every decision about them has been made.
    """

    def __init__(self, config: FitConfig, announce: Announce) -> None:
        self._config, self._announce = config, announce
        self.model = config.model_class(config.spec)
        self._jumps = [Jump(limit, memory_of(config, config.every)) for limit in config.restart_on]
        self._kelvin = ROOM_KELVIN if config.is_sliding else None
        self._refill_from = inf

    def update(self, times: Sequence[Millis], ys: Column, others: Sequence[Column]) -> None:
        """`others` are the model's other columns, and then a gas's temperature."""
        start = 0
        for jump in self._jumps:
            restart, beginnings = jump.find(ys)
            for index in beginnings:
                fields = {"fit": self._config.name, "reason": jump.limit.quantity}
                self._announce(times[index], "restart", fields)
            if restart is not None:
                start = max(start, restart)
                self.model = self._config.model_class(self._config.spec)
        self._add(times[start:], ys[start:], [column[start:] for column in others])

    def refill(self, times: Sequence[Millis], ys: Column, others: Sequence[Column]) -> None:
        start = bisect_left(times, self._refill_from)
        self._add(times[start:], ys[start:], [column[start:] for column in others])

    def oldest_needed(self) -> float:
        """The time of the first row that `refill` must get."""
        if not self._config.is_sliding:
            return inf
        return self.model.oldest_time() if len(self.model) else self._refill_from

    def save(self) -> dict[str, Any]:
        return {
            "model": self.model.save(),
            "kelvin": self._kelvin,
            "jumps": [jump.save() for jump in self._jumps],
            "refill_from": self.oldest_needed(),
        }

    def load(self, saved: dict[str, Any]) -> None:
        self.model.load(saved["model"])
        self._kelvin, self._refill_from = saved["kelvin"], saved["refill_from"]
        for jump, state in zip(self._jumps, saved.get("jumps", ()), strict=False):
            jump.load(state)

    def _add(self, times: Sequence[Millis], ys: Column, others: Sequence[Column]) -> None:
        if not times:
            return
        if gas := self._config.gas:
            *others, temperatures = others
            zero, degree = TO_KELVIN[gas.temperature.unit]
            kelvins = [max(1.0, (reading + zero) * degree) for reading in temperatures]
            self._kelvin = reference = self._kelvin or kelvins[0]
            pairs = zip(ys, kelvins, strict=True)
            ys = [(y + gas.ambient) * reference / kelvin - gas.ambient for y, kelvin in pairs]
        self.model.update(times, ys, others)
