"""Serve the page for phones and browsers, until stopped. It needs a `web:` section."""

import signal
from argparse import ArgumentParser, Namespace
from pathlib import Path

from pi_regress.cli import options
from pi_regress.config.file import open_document
from pi_regress.config.values import WebConfig
from pi_regress.config.web import read_web
from pi_regress.errors import InputError, PiRegressError
from pi_regress.hardware.network import reachable_host


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--check", action="store_true", help="only fail if the page is off")
    options.add_config(parser)


def run(arguments: Namespace) -> None:
    web = web_section(arguments.config)
    if arguments.check:
        return
    from pi_regress.outputs.http_server import listen_on
    from pi_regress.web.server import make_server

    try:
        listener = listen_on(web.listen, web.port)
    except OSError as error:
        raise PiRegressError(f"cannot listen on {web.listen}, port {web.port}: {error}") from None
    server = make_server(web, arguments.config, listener)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    address = f"http://{reachable_host(web.listen)}:{web.port}/"
    print(f"Serving {address}; `pi-regress link` prints it with the key.", flush=True)
    server.run()


def web_section(config_file: Path | None) -> WebConfig:
    top, path = open_document(config_file)
    if not (web := read_web(top["web"])):
        where = path or "the configuration"
        raise InputError(f"the page is off; add `web: {{}}` to {where}, and restart pi-regress")
    return web
