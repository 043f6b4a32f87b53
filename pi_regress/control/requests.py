"""Requests from other threads to the daemon's main thread."""

from collections.abc import Callable, Iterator
from queue import Empty, SimpleQueue

from pi_regress.control.client import Message

PATIENCE_SECONDS = 5.0


class RequestQueue:
    """Requests that wait for the main thread, each with a way to answer it."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._requests: SimpleQueue[tuple[Message, Callable[[Message], None]]] = SimpleQueue()

    def ask(self, request: Message) -> Message:
        """For any other thread. It waits for the answer."""
        answers: SimpleQueue[Message] = SimpleQueue()
        self._requests.put((request, answers.put))
        self._wake()
        try:
            return answers.get(timeout=PATIENCE_SECONDS)
        except Empty:
            raise TimeoutError("the daemon does not answer") from None

    def take(self) -> Iterator[tuple[Message, Callable[[Message], None]]]:
        while not self._requests.empty():
            yield self._requests.get()
