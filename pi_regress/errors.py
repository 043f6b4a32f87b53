"""What can go wrong, each with a message that names the cause and, where known, the cure."""

from collections.abc import Iterable


class PiRegressError(Exception):
    """Anything that ends a command with one line of explanation."""

    exit_code = 1


class InputError(PiRegressError):
    """A configuration, table or argument that cannot be used."""

    exit_code = 2


class ConfigError(InputError):
    """A fault at one place in the configuration. `key` is the path to it, like `fits.oil.y`."""

    def __init__(self, source: str, line: int | None, problem: str, key: str = "") -> None:
        place = f"{source}, line {line}" if line else source
        super().__init__(": ".join(filter(None, (place, key, problem))))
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
    choices = list(dict.fromkeys(known))
    problem = f"unknown {kind} {word[:40]!r}"
    if meant := nearest(word, choices):
        return f"{problem}; did you mean {meant!r}?"
    return f"{problem}; choose from {', '.join(choices)}" if choices else problem


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` may be a misspelling of."""
    from difflib import get_close_matches

    choices = {choice.casefold(): choice for choice in known}
    return next(map(choices.get, get_close_matches(word[:40].casefold(), choices, 1)), None)
