"""The `pi-regress` command. Each subcommand is a module, imported only when it is called."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import NoReturn

from pi_regress import __version__
from pi_regress.errors import InputError, PiRegressError, unknown

COMMANDS = {
    "demo": "run the whole appliance on simulated chips",
    "run": "run the daemon",
    "check": "check a configuration, and say what it needs",
    "scan": "find what is attached, and print its configuration",
    "status": "show the running daemon's fits, alarms and sensors",
    "watch": "plot them live",
    "web": "serve the page for phones and browsers",
    "link": "print the page's address with its key, and a QR code",
    "report": "write one printable HTML file, for a range of time or for runs",
    "reset": "start a new run",
    "enter": "keep a point, with a typed x",
    "notify": "send a trial notice, and say what went wrong",
    "history": "plot and fit any stored range of a channel",
    "replay": "run stored samples, or tables, through the fits",
    "backtest": "say how the forecasts and alarms would have done",
    "export": "write stored samples, fits, runs or points as one CSV",
    "fit": "fit a line, a curve or several x to any table",
    "classify": "learn a two-state label from a table",
    "after-stop": "for systemd: mark the display after a crash",
}
ON_WINDOWS = ("fit", "classify")


def main(arguments: Sequence[str] | None = None) -> int:
    # The matrices are small, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace", write_through=False)
    try:
        status = _dispatch(list(sys.argv[1:] if arguments is None else arguments))
        sys.stdout.flush()
    except PiRegressError as error:
        print(f"pi-regress: {error}", file=sys.stderr)
        return error.exit_code
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if os.environ.get("PI_REGRESS_DEBUG"):
            raise
        hint = "" if isinstance(error, OSError) else " (a bug; PI_REGRESS_DEBUG=1 shows where)"
        print(f"pi-regress: {type(error).__name__}: {error}{hint}", file=sys.stderr)
        return 1
    return status or 0


def _dispatch(arguments: list[str]) -> int | None:
    name, *rest = arguments or ["--help"]
    if name in ("-h", "--help", "help"):
        print("usage: pi-regress COMMAND [--help]\n\nLive least-squares fits of sensor readings.\n")
        print("\n".join(f"  {command:12}{purpose}" for command, purpose in COMMANDS.items()))
        return 0
    if name == "--version":
        print(f"pi-regress {__version__}")
        return 0
    if name not in COMMANDS:
        raise InputError(unknown("command", name, COMMANDS))
    if name not in ON_WINDOWS:
        _require_unix(name)
    status: int | None = _module_of(name).run(parser_of(name).parse_intermixed_args(rest))
    return status


def parser_of(name: str) -> argparse.ArgumentParser:
    module = _module_of(name)
    parser = _Parser(prog=f"pi-regress {name}", description=module.__doc__)
    module.add_arguments(parser)
    return parser


def _module_of(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name.replace('-', '_')}")


def _require_unix(name: str) -> None:
    try:
        import_module("fcntl")
    except ImportError:
        raise PiRegressError(
            f"`{name}` does not run on Windows itself; use the Pi, or WSL (`wsl --install`). "
            f"Only {' and '.join(ON_WINDOWS)} work here"
        ) from None


class _Parser(argparse.ArgumentParser):
    """An argument parser whose errors are one line, like all the others."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")
