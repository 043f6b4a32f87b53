"""Serving a socket so that no number of idle or slow clients can harm the daemon or each other."""

import select
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

MOST_CLIENTS = 64
CLIENT_SECONDS = 10.0
LONGEST_REQUEST = 16_384


class RequestServer:
    """A thread that gives each client of `listener` one answer to one request.

    `answer` sees only requests that `is_whole`, so a slow client costs a file and no thread.
    A client has CLIENT_SECONDS in all. Beyond MOST_CLIENTS, the oldest makes way for the newest.
    """

    def __init__(
        self,
        name: str,
        listener: socket.socket,
        is_whole: Callable[[bytes], bool],
        answer: Callable[[bytes], bytes],
    ) -> None:
        self._listener, self._is_whole, self._answer = listener, is_whole, answer
        self._clients: list[_Client] = []  # the oldest first
        self._closing = threading.Event()
        listener.setblocking(False)
        threading.Thread(target=self._serve, name=name, daemon=True).start()

    def close(self) -> None:
        """Stop listening. The thread is not awaited, as `answer` may be waiting for the caller."""
        self._closing.set()
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)

    def _serve(self) -> None:
        clients = self._clients
        with self._listener:
            while not self._closing.is_set():
                ready = self._wait()
                for client in [c for c in clients if c.connection.fileno() in ready]:
                    if not client.advance():
                        self._drop(client)
                if self._listener.fileno() in ready:
                    self._accept()
                now = time.monotonic()
                while clients and (len(clients) > MOST_CLIENTS or clients[0].deadline <= now):
                    self._drop(clients[0])
        while clients:
            self._drop(clients[0])

    def _wait(self) -> dict[int, int]:
        """The files that are ready, by the oldest client's deadline at the latest."""
        poller, clients = select.poll(), self._clients
        poller.register(self._listener, select.POLLIN)
        for client in clients:
            poller.register(client.connection, client.awaits)
        seconds = max(0, clients[0].deadline - time.monotonic()) if clients else -1
        return dict(poller.poll(seconds * 1000))

    def _accept(self) -> None:
        try:
            connection, _ = self._listener.accept()
        except OSError:
            self._closing.wait(0.1)  # out of files, the listener stays ready and this would spin
        else:
            connection.setblocking(False)
            self._clients.append(_Client(connection, self._exchange(connection)))

    def _exchange(self, connection: socket.socket) -> Iterator[int]:
        """Yields what the connection must be ready for before the next step."""
        request = b""
        while more := connection.recv(LONGEST_REQUEST):
            request += more
            if len(request) > LONGEST_REQUEST:
                return
            if self._is_whole(request):
                unsent = memoryview(self._answer(request))
                while unsent := unsent[connection.send(unsent) :]:
                    yield select.POLLOUT
                return
            yield select.POLLIN

    def _drop(self, client: "_Client") -> None:
        self._clients.remove(client)
        client.connection.close()


class _Client:
    """One connection, and how far its exchange has come."""

    def __init__(self, connection: socket.socket, exchange: Iterator[int]) -> None:
        self.connection, self._exchange = connection, exchange
        self.deadline = time.monotonic() + CLIENT_SECONDS
        self.awaits = select.POLLIN

    def advance(self) -> bool:
        """Take the next step. Return whether there are more."""
        try:
            self.awaits = next(self._exchange)
        except (StopIteration, OSError):
            return False
        except Exception as error:  # a fault in one answer must not end the server
            sys.excepthook(type(error), error, error.__traceback__)
            return False
        return True
