"""The metrics port, with well and badly behaved clients."""

import os
import socket
from contextlib import ExitStack
from urllib.request import urlopen

import pytest

from pi_regress.connections import MOST_CLIENTS
from tests.rig import GAUGE, wait_until
from tests.servers import free_port, is_listening


@pytest.fixture
def port(rig):
    port = free_port()
    rig.gauge(lambda t: 100)
    rig.begin(f"{GAUGE}metrics: {{port: {port}}}")
    wait_until(lambda: is_listening(port))
    rig.run_for(2)
    return port


def open_files():
    return len(os.listdir("/proc/self/fd"))


@pytest.mark.parametrize("sent", [b"", b"GET /metrics HTTP/1.1\r\nHost: "])
def test_a_scrape_succeeds_among_idle_clients_which_hold_few_files(rig, port, sent):
    before, idle = open_files(), MOST_CLIENTS + 50
    with ExitStack() as clients:
        for _ in range(idle):
            clients.enter_context(socket.create_connection(("127.0.0.1", port))).sendall(sent)
        text = rig.while_running(lambda: urlopen(f"http://127.0.0.1:{port}", timeout=30).read())
        assert open_files() - before - idle <= MOST_CLIENTS
    assert b'pi_regress_sensor_up{sensor="gauge"} 1' in text


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        (b"GET /metrics HTTP/1.0\n\n", b"pi_regress_disk_up 1"),
        (b"GET /metrics HTTP/1.1\r\nAccept-Encoding: gzip\r\n\r\n", b"Content-Encoding: gzip"),
        (b"GET / too many HTTP/1.1\r\n\r\n", b"HTTP/1.0 400"),
    ],
)
def test_requests_typed_by_hand(rig, port, sent, expected):
    with socket.create_connection(("127.0.0.1", port), timeout=30) as client:
        client.sendall(sent)
        assert expected in rig.while_running(client.makefile("rb").read)


def test_the_port_closes_with_the_daemon(rig, port):
    rig.stop()
    assert wait_until(lambda: not is_listening(port))
