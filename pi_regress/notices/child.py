"""A program that sends one notice to one URL, both read from standard input as JSON.

It is the only place that imports Apprise. If it fails, it prints why. Apprise's own messages may
quote the URL, so the cause is put together from codes and types alone.
"""

import json
import logging
import os
import signal
import smtplib
import ssl
import sys
from http.client import responses
from typing import Any

ANSWER_SECONDS = 30  # Apprise's 4 s would take a slow service for a failed one, and send twice


class Causes(logging.Handler):
    """Keeps the cause of the exception that Apprise is handling when it logs a warning."""

    latest = "the service did not take it"

    def emit(self, record: logging.LogRecord) -> None:
        if error := sys.exception():
            self.latest = cause_of(error)

    def note_response(self, status: int) -> None:
        self.latest = f"the server answered HTTP {status} {responses.get(status, '')}".rstrip()


def cause_of(error: BaseException) -> str:
    if isinstance(error, smtplib.SMTPAuthenticationError):
        return "the mail server refused the user name or password"
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return "the mail server refused the recipient"
    if isinstance(error, smtplib.SMTPResponseException):
        return f"the mail server answered with error {error.smtp_code}"
    if isinstance(error, ssl.SSLCertVerificationError):
        return "the server's certificate is not trusted, or this machine's clock is wrong"
    if isinstance(error, ssl.SSLError | smtplib.SMTPNotSupportedError):
        return "the server does not offer the encryption or the login that the URL asks for"
    if isinstance(error, TimeoutError):
        return "the server did not answer in time"
    if isinstance(error, OSError) and error.errno and error.strerror:
        return f"cannot reach the server: {error.strerror}"
    inner = error.__cause__ or error.__context__
    return cause_of(inner) if inner else f"sending failed with {type(error).__name__}"


def send(url: str, title: str, body: str, kind: str) -> str:
    """Return what went wrong, or nothing."""
    try:
        import apprise
        import requests
    except ImportError:
        return "Apprise is not installed: sudo apt install apprise"
    library: Any = apprise
    session: Any = requests.Session
    causes, plain_send = Causes(logging.WARNING), session.send

    def watched_send(*arguments: Any, **options: Any) -> Any:
        response = plain_send(*arguments, **options)
        causes.note_response(response.status_code)
        return response

    session.send = watched_send
    library.URLBase.socket_read_timeout = ANSWER_SECONDS
    service = library.Apprise.instantiate(url)
    if not service:
        return f"Apprise {library.__version__} knows no such URL, or a part of it is missing"
    logging.getLogger("apprise").addHandler(causes)
    # Declared as text, it is escaped for the services that take HTML.
    is_sent = library.Apprise(service).notify(body, title, notify_type=kind, body_format="text")
    return "" if is_sent else causes.latest


def main() -> None:
    # systemd tells the whole service to stop. The daemon lets a notice under way finish.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.alarm(int(sys.argv[1]))  # ends this process, even if its parent has gone
    try:
        cause = send(*json.load(sys.stdin))
    except Exception as error:
        cause = cause_of(error)
    print(cause, flush=True)
    os._exit(bool(cause))  # at once: the notice counts as sent only when this process has ended


if __name__ == "__main__":
    main()
