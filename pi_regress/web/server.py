"""The HTTP server, and its limits of size, time and number."""

import logging
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from waitress.channel import HTTPChannel
from waitress.server import create_server

from pi_regress.config.values import WebConfig
from pi_regress.web.app import Site
from pi_regress.web.key import stored_key
from pi_regress.web.sources import Sources

MOST_CONNECTIONS = 250  # a browser opens up to six
IDLE_SECONDS = 10


def make_server(web: WebConfig, config_file: Path | None, listener: socket.socket) -> Any:
    """It serves once its `run` is called."""
    sources = Sources(config_file)
    stored_key(sources.config.log.dir)
    logging.getLogger("waitress").setLevel(logging.ERROR)  # or clients could fill the journal
    server: Any = create_server(
        Site(web, sources).app,
        sockets=[listener],
        threads=8,
        connection_limit=MOST_CONNECTIONS,
        channel_timeout=IDLE_SECONDS,
        cleanup_interval=2,
        max_request_header_size=16_384,
        max_request_body_size=4096,
        outbuf_high_watermark=262_144,
        asyncore_use_poll=True,
        clear_untrusted_proxy_headers=True,
        ident="pi-regress",
    )
    server.channel_class = _Connection
    return server


class _Connection(HTTPChannel):
    """A connection that a client cannot keep by trickling a request, or by not taking an answer."""

    def handle_read(self) -> None:
        before = self.last_activity
        super().handle_read()
        if not self.requests:
            self.last_activity = before

    def readable(self) -> bool:
        # waitress itself closes a connection only once it can be written to.
        if self.total_outbufs_len and time.time() - self.last_activity > 3 * IDLE_SECONDS:
            with suppress(OSError, AttributeError):
                self.socket.shutdown(socket.SHUT_RDWR)  # type: ignore[union-attr]
        return super().readable()
