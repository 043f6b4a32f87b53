"""How drivers wait without sleeping.

A driver method that must wait for its chip is a generator: it yields the seconds to wait,
and meanwhile its thread serves the other devices on the bus. One that never waits just returns.
"""

from collections.abc import Generator
from types import GeneratorType
from typing import TypeVar, cast

T = TypeVar("T")
Steps = Generator[float, None, T]


def as_steps(outcome: Steps[T] | T) -> Steps[T]:
    """What a driver method returned, as steps whether or not it had to wait."""
    if isinstance(outcome, GeneratorType):
        return cast(T, (yield from outcome))
    return cast(T, outcome)
