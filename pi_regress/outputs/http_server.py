"""An HTTP server with bounded connections, for a WSGI application whose requests have no body."""

import socket
from io import BytesIO
from types import SimpleNamespace
from wsgiref.simple_server import WSGIRequestHandler
from wsgiref.types import WSGIApplication

from pi_regress.connections import RequestServer


def listen_on(host: str, port: int) -> socket.socket:
    family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    takes_both = family == socket.AF_INET6 and socket.has_dualstack_ipv6()  # `::` covers IPv4 too
    return socket.create_server(address, family=family, dualstack_ipv6=takes_both)


def serve_http(host: str, port: int, app: WSGIApplication) -> RequestServer:
    listener = listen_on(host, port)
    return RequestServer("http", listener, _has_head, lambda head: _Exchange(head, app).response)


def _has_head(received: bytes) -> bool:
    return b"\n\r\n" in received or b"\n\n" in received


class _Exchange(WSGIRequestHandler):
    """One request and its response: the standard library's handler, on bytes for a socket."""

    def __init__(self, request: bytes, app: WSGIApplication) -> None:
        self.rfile, self.wfile = BytesIO(request), (written := BytesIO())
        self.client_address = ("", 0)
        self.server = SimpleNamespace(base_environ={}, get_app=lambda: app)  # type: ignore[assignment]
        self.handle()
        self.response = written.getvalue()

    def log_message(self, format: str, *args: object) -> None:
        """Nothing: a line for each scrape would fill the journal."""
