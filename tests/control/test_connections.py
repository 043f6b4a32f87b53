"""Idle, dripping and faulty clients, on the bounded server and on the control socket."""

import json
import socket
from contextlib import ExitStack, closing, suppress

import pytest

from pi_regress import connections
from pi_regress.connections import LONGEST_REQUEST, MOST_CLIENTS, RequestServer
from pi_regress.control.client import socket_address
from tests.rig import GAUGE, wait_until

LARGE = 8_000_000  # more than the kernel buffers for a client that does not read


@pytest.fixture
def connect():
    """Connects to a server that answers a number with that many bytes."""
    listener = socket.create_server(("127.0.0.1", 0))
    address = listener.getsockname()
    server = RequestServer("test", listener, lambda r: b"\n" in r, lambda r: bytes(int(r)))
    with closing(server), ExitStack() as clients:

        def connect(request=b""):
            client = clients.enter_context(socket.create_connection(address, timeout=30))
            client.sendall(request)
            return client

        yield connect


def received(client):
    """All that comes before the server hangs up."""
    with suppress(ConnectionResetError), client.makefile("rb") as stream:
        return stream.read()
    return b""


def test_only_the_oldest_make_way_for_new_clients(connect, monkeypatch):
    monkeypatch.setattr(connections, "CLIENT_SECONDS", 600)
    clients = [connect(b"1") for _ in range(MOST_CLIENTS + 3)]
    assert [received(client) for client in clients[:3]] == [b""] * 3
    for client in clients[3:]:
        client.sendall(b"0\n")
        assert received(client) == bytes(10)


def test_an_idle_client_runs_out_of_time(connect, monkeypatch):
    monkeypatch.setattr(connections, "CLIENT_SECONDS", 0.05)
    assert received(connect()) == b""


def test_dripping_buys_no_more_time(connect, monkeypatch):
    monkeypatch.setattr(connections, "CLIENT_SECONDS", 0.1)
    client = connect()
    with pytest.raises(ConnectionError):
        wait_until(lambda: client.sendall(b"0"), seconds=10)


def test_a_client_that_does_not_read_holds_up_no_other(connect):
    slow = connect(b"%d\n" % LARGE)
    assert received(connect(b"3\n")) == bytes(3)
    assert len(received(slow)) == LARGE


def test_a_request_may_be_only_so_long(connect):
    assert received(connect(b"3\n".rjust(LONGEST_REQUEST))) == bytes(3)
    assert received(connect(b"3\n".rjust(LONGEST_REQUEST + 1))) == b""


def test_a_failing_answer_is_reported_and_the_server_goes_on(connect, capsys):
    assert received(connect(b"three\n")) == b""
    assert received(connect(b"3\n")) == bytes(3)
    assert "ValueError" in capsys.readouterr().err


@pytest.mark.parametrize("sent", [b"", b'{"ask', b"[1]\n", b"\xff\n", b"[" * 9000 + b"\n"], ids=len)
def test_status_answers_whatever_other_clients_do(rig, cli, sent):
    rig.gauge(lambda t: 100)
    rig.begin(GAUGE)
    rig.run_for(2)
    with ExitStack() as clients, socket_address(rig.log_dir / "control.sock") as address:
        for _ in range(MOST_CLIENTS + 10):
            client = clients.enter_context(socket.socket(socket.AF_UNIX))
            client.connect(address)
            client.sendall(sent)
        outcome = rig.while_running(lambda: cli("status", "--json", "--config", rig.config_file))
    assert outcome.err == ""
    assert json.loads(outcome.out)["sensors"]["gauge"]["channels"]["a0"]["value"] == 100
