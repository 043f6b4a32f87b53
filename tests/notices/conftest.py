"""An HTTP and an SMTP server on loopback, which keep what they are sent."""

import email.policy
import json
import socketserver
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.rig import GAUGE

FREEZER = (
    GAUGE
    + """
fits: {freezer: {y: gauge, window: 1min, per: min, target: 900, label: "<b>Ice</b> & co"}}
alarms: {warm: {fit: freezer, value_above: 100, hysteresis: 0}}
notify: {urls_file: urls, name: cellar}
"""
)


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.on_request()
        if self.server.status == 200:
            self.server.got.append(sent)
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(self.path.encode())  # as some services do, it quotes the secret back

    def log_message(self, *_):
        pass


class Mail(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            answer = self.server.answers.get(line[:4].upper(), b"250 ok")
            if any(address in line for address in self.server.unknown):
                answer = b"550 who?"
            if answer is None:
                return
            if line[:4].upper() == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                data = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.got.append(email.message_from_bytes(data, policy=email.policy.default))
            self.wfile.write(answer + b"\r\n")


@contextmanager
def serving(server):
    server.got, server.port = [], server.server_address[1]
    server.handle_error = lambda *_: None  # a sender that was ended leaves a broken pipe
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    with server:
        yield server
        server.shutdown()


@pytest.fixture
def web():
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), Webhook)) as server:
        server.status, server.on_request = 200, lambda: None
        server.url = f"json://me:s3cret@127.0.0.1:{server.port}/s3cret"
        yield server


@pytest.fixture
def mail():
    with serving(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Mail)) as server:
        server.unknown = []
        server.answers = {b"EHLO": b"250-hello\r\n250 AUTH PLAIN", b"AUTH": b"235 ok"}
        server.url = (
            f"mailto://me:s3cret@127.0.0.1:{server.port}?from=pi@example.org&to=me@example.org"
        )
        yield server
