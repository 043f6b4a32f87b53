"""What can go wrong, each with a message that names the cause and, where known, the cure."""

from collections.abc import Iterable


class PiRegressError(Exception):
    exit_code = 1


class InputError(PiRegressError):
    """A configuration, table or argument that cannot be used."""

    exit_code = 2


class ConfigError(InputError):
    def __init__(self, source: str, line: int | None, problem: str) -> None:
        super().__init__(f"{source}, line {line}: {problem}" if line else f"{source}: {problem}")
        self.line, self.problem = line, problem


class DeviceError(PiRegressError):
    """A sensor or display that is absent or talks nonsense. `brief` fits a 16-cell display."""

    def __init__(self, message: str, brief: str = "bad data") -> None:
        super().__init__(message)
        self.brief = brief


def unknown(kind: str, word: str, known: Iterable[str]) -> str:
    """
    >>> unknown("key", "windw", ["window", "per"])
    "unknown key 'windw'; did you mean 'window'?"
    """
    from difflib import get_close_matches

    choices = {choice.casefold(): choice for choice in known}
    problem = f"unknown {kind} {word[:40]!r}"
    if nearest := get_close_matches(word[:40].casefold(), choices, 1):
        return f"{problem}; did you mean {choices[nearest[0]]!r}?"
    return f"{problem}; choose from {', '.join(choices.values())}" if choices else problem
