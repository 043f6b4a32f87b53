"""What people ask of the running daemon, by button or by request."""

from collections.abc import Callable
from queue import Empty, SimpleQueue

from pi_regress.config.values import Config
from pi_regress.control.client import Message
from pi_regress.errors import unknown

PATIENCE_SECONDS = 5.0


class RequestQueue:
    """Requests that wait for the main thread, which takes them before a tick and answers after."""

    def __init__(self, config: Config, wake: Callable[[], None]) -> None:
        self._fits, self._wake = config.fits, wake
        self._runs = [name for name, fit in config.fits.items() if not fit.is_sliding]
        self._requests: SimpleQueue[tuple[Message, SimpleQueue[Message]]] = SimpleQueue()
        self._taken: list[tuple[Message, SimpleQueue[Message]]] = []
        self._resets: list[str] = []

    def ask(self, request: Message) -> Message:
        """For any other thread. It waits for the answer."""
        wanted = request.get("fit")
        name = next((n for n in self._fits if n.casefold() == str(wanted).casefold()), None)
        if wanted and not name:
            return {"error": unknown("fit", str(wanted), self._fits)}
        answers: SimpleQueue[Message] = SimpleQueue()
        self._requests.put((request | {"fit": wanted and name}, answers))
        self._wake()
        try:
            return answers.get(timeout=PATIENCE_SECONDS)
        except Empty:
            raise TimeoutError("the daemon does not answer") from None

    def reset(self, name: str | None = None) -> list[str]:
        """Without a name: the runs or, if there are none, every fit."""
        names = [name] if name else self._runs or list(self._fits)
        self._resets += names
        return names

    def hold_button(self, showing: str | None) -> None:
        """Never a sliding window, which a slip of the thumb could cost two weeks."""
        waiting = [name for name in self._runs if self._fits[name].waits_for_button]
        is_meant = showing is not None and showing in (waiting or self._runs)
        self._resets += [showing] if showing and is_meant else waiting or self._runs[:1]

    def take_resets(self) -> list[str]:
        while not self._requests.empty():
            request, answers = self._requests.get()
            if request.get("ask") == "reset":
                request = {"reset": self.reset(request["fit"])}
            else:
                request = {"ask": request.get("ask"), "fit": request["fit"]}
            self._taken.append((request, answers))
        resets, self._resets = list(dict.fromkeys(self._resets)), []
        return resets

    def answer(self, status: Callable[[str | None], Message], showing: str | None) -> None:
        """`status` takes the fit whose points are wanted."""
        while self._taken:
            request, answers = self._taken.pop()
            plotted = (request["fit"] or showing) if request.get("ask") == "watch" else None
            answers.put(request if "reset" in request else status(plotted))
