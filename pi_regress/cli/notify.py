"""Send a trial notice to each URL, and say what went wrong."""

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from pi_regress.cli import options
from pi_regress.config.load import load
from pi_regress.control.client import ask
from pi_regress.errors import InputError, PiRegressError
from pi_regress.notices.sender import Sender
from pi_regress.notices.text import trial_notice
from pi_regress.notices.urls import NotPermitted, Recipient, read_recipients

POLL_SECONDS = 0.2


def add_arguments(parser: ArgumentParser) -> None:
    options.add_config(parser)


def run(arguments: Namespace) -> int:
    config = load(arguments.config)
    if config.notify is None:
        raise InputError(f"notices are off; add the line `notify: true` to {config.source}")
    try:
        recipients = read_recipients(config.notify.urls_file)
    except NotPermitted as refusal:
        return _report(_trial_by_daemon(config.log.dir, refusal))
    notice = trial_notice(config)
    with ThreadPoolExecutor(len(recipients)) as pool:
        trials = pool.map(lambda each: (each.line, Sender(each).send(notice).cause), recipients)
        status = _report(trials)
    if problem := _daemons_problem(config.log.dir, recipients):
        raise PiRegressError(problem)
    return status


def _report(trials: Iterable[tuple[int, str]]) -> int:
    status = 0
    for line, cause in trials:
        print(f"The URL on line {line}: {f'FAILED: {cause}' if cause else 'sent'}", flush=True)
        status |= bool(cause)
    return status


def _trial_by_daemon(log_dir: Path, refusal: NotPermitted) -> list[tuple[int, str]]:
    """The daemon has the URLs, and can try them for a user who may not see them."""
    try:
        trials = ask(log_dir, {"ask": "notify", "start": True})["trials"]
        while any(cause is None for _, cause in trials):
            time.sleep(POLL_SECONDS)
            trials = ask(log_dir, {"ask": "notify"})["trials"]
    except PiRegressError as error:
        raise PiRegressError(f"{refusal}, so try `sudo pi-regress notify`; and {error}") from None
    if not trials:
        raise PiRegressError("the daemon was restarted during the trial; try again")
    return list(trials)


def _daemons_problem(log_dir: Path, recipients: list[Recipient]) -> str:
    """A trial that works here proves nothing if the running daemon lacks these URLs."""
    with suppress(PiRegressError):  # none is running, or this user may not ask it
        try:
            if not ask(log_dir, {"ask": "notify", "keys": [r.key for r in recipients]})["has_keys"]:
                return "the running daemon has other URLs; `sudo systemctl restart pi-regress`"
        except InputError as error:
            return f"{error}; it reads its settings and URLs at `sudo systemctl restart pi-regress`"
    return ""
