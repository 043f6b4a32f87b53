"""A program that sends one notice to one URL, both read from standard input as JSON.

It is the only place that imports Apprise. It prints the fields of the sender's `Outcome`. Apprise's
own messages may quote the URL, so a cause is put together from codes and types alone.
"""

import json
import logging
import os
import signal
import smtplib
import ssl
import sys
from contextlib import suppress
from http.client import responses
from typing import Any

ANSWER_SECONDS = 30  # Apprise's 4 s would take a slow service for a failed one, and send twice
REFUSALS = (400, 403, 406, 413, 414, 415, 422, 500)  # the HTTP answers that a text can bring on
ADDRESS_LISTS = {"NotifyEmail": "targets", "NotifyTelegram": "targets", "NotifyNtfy": "topics"}


class Causes(logging.Handler):
    """Keeps the cause of the exception that Apprise is handling when it logs a warning."""

    latest = "the service did not take it"
    is_refused = False

    def emit(self, record: logging.LogRecord) -> None:
        if error := sys.exception():
            self.note_error(error)

    def note_error(self, error: BaseException) -> None:
        self.latest = cause_of(error)
        self.is_refused = isinstance(error, smtplib.SMTPDataError) and error.smtp_code >= 500

    def note_response(self, status: int) -> None:
        self.latest = f"the server answered HTTP {status} {responses.get(status, '')}".rstrip()
        self.is_refused = status in REFUSALS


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


def watch(session: Any, mail: Any, causes: Causes) -> None:
    """Hook into the classes that Apprise sends with, since it tells only whether all went well."""
    plain_send, plain_sendmail, plain_quit = session.send, mail.sendmail, mail.quit

    def watched_send(*arguments: Any, **options: Any) -> Any:
        response = plain_send(*arguments, **options)
        causes.note_response(response.status_code)
        return response

    def watched_sendmail(*arguments: Any, **options: Any) -> Any:
        try:
            return plain_sendmail(*arguments, **options)
        except OSError as error:
            causes.note_error(error)
            raise

    def lenient_quit(connection: smtplib.SMTP) -> None:
        with suppress(OSError):  # a mail that was accepted is sent, however the server says goodbye
            plain_quit(connection)

    session.send, mail.sendmail, mail.quit = watched_send, watched_sendmail, lenient_quit


def send(url: str, address: int | None, title: str, body: str, kind: str) -> dict[str, Any]:
    """Send to the URL's address of that index, or to each of them."""
    try:
        import apprise
        import requests
    except ImportError:
        return {"cause": "Apprise is not installed: sudo apt install apprise"}
    library: Any = apprise
    watch(requests.Session, smtplib.SMTP, causes := Causes(logging.WARNING))
    library.URLBase.socket_read_timeout = ANSWER_SECONDS
    service = library.Apprise.instantiate(url)
    if not service:
        version = library.__version__
        return {"cause": f"Apprise {version} knows no such URL, or a part of it is missing"}
    logging.getLogger("apprise").addHandler(causes)
    plugin = type(service).__name__
    if plugin == "NotifyEmail":  # which waits only this long for every answer
        service.socket_connect_timeout = max(service.socket_connect_timeout, ANSWER_SECONDS)
    name = ADDRESS_LISTS.get(plugin, "")
    addresses, failures = list(getattr(service, name, ())), []
    count = max(len(addresses), 1)
    for index in range(count) if address is None else [address]:
        if count > 1:
            setattr(service, name, [addresses[index]])
        # Declared as text, it is escaped for the services that take HTML.
        if not library.Apprise(service).notify(body, title, notify_type=kind, body_format="text"):
            failures.append(f"recipient {index + 1} of {count}: " * (count > 1) + causes.latest)
    return {"cause": "; ".join(failures), "is_refused": causes.is_refused, "addresses": count}


def main() -> None:
    # systemd tells the whole service to stop. The daemon lets a notice under way finish.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.alarm(int(sys.argv[1]))  # ends this process, even if its parent has gone
    try:
        outcome = send(*json.load(sys.stdin))
    except Exception as error:
        outcome = {"cause": cause_of(error)}
    print(json.dumps(outcome), flush=True)
    os._exit(0)  # at once: the daemon reads the outcome only when this process has ended


if __name__ == "__main__":
    main()
