"""The daemon's notices. Each URL has a lane, and so has the disk, so none holds up another."""

import json
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from math import inf
from typing import Any

from pi_regress.config.values import Config
from pi_regress.control.client import Message, runtime_file
from pi_regress.errors import InputError
from pi_regress.notices.flapping import FlapFilter
from pi_regress.notices.outbox import Outbox
from pi_regress.notices.sender import Sender
from pi_regress.notices.text import Notice, alarm_notice, result_notice, trial_notice
from pi_regress.notices.urls import read_recipients
from pi_regress.report.report import Status
from pi_regress.runtime.scheduler import MAIN, Scheduler, Task
from pi_regress.storage import files

QUEUE = "notices/queue.json"
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 10, 300
SAVE_RETRY_SECONDS = 60
FINISH_SECONDS = 5


class Notices:
    """Turns events into notices, and sees each to every URL. `status` is for the main lane."""

    def __init__(
        self,
        config: Config,
        scheduler: Scheduler,
        status: Callable[[], Status],
        note: Callable[..., None],
    ) -> None:
        assert config.notify is not None
        self._config, self._clock, self._status, self._note = config, scheduler.clock, status, note
        self._events: list[Mapping[str, Any]] = []
        self._outbox, self._flaps = Outbox(), FlapFilter()
        self._state = threading.Condition()  # guards those two, and is never held for I/O
        self._saving = threading.Lock()
        self._saved, self._sending, self._is_closed = b"", 0, False
        self._trials: dict[str, str | None] = {}
        """By recipient: what went wrong with its trial, or None while that is due."""
        # The copy in memory comes first: it is the newer one when the card is full.
        in_memory = runtime_file(config.log.dir, ".notices")
        self._files = [*([in_memory / "queue"] if in_memory else []), config.log.dir / QUEUE]
        self._load()
        self._senders, self._problem = {}, ""
        try:
            self._senders = {r.key: Sender(r) for r in read_recipients(config.notify.urls_file)}
        except InputError as error:
            self._problem = str(error)
            note("notify_down", cause=self._problem)
        self._outbox.set_recipients(list(self._senders))
        self._saver = scheduler.spawn("notice queue", self._keep_saved())
        self._deliveries = [
            scheduler.spawn(f"notices {index}", self._deliver(key))
            for index, key in enumerate(self._senders)
        ]
        self._composer = scheduler.spawn(MAIN, self._keep_composing())

    def announce(self, event: Mapping[str, Any]) -> None:
        name = event["event"]
        if name == "alarm" or (name == "result" and self._config.fits[event["fit"]].run):
            self._events.append(event)
            self._composer.wake()

    def answer(self, request: Message) -> Message:
        """For `pi-regress notify`: perhaps start a trial, and say how the latest one stands."""
        if self._problem:
            return {"error": f"the running daemon sends nothing: {self._problem}"}
        if request.get("start"):
            self._trials = dict.fromkeys(self._senders)
            for job in self._deliveries:
                job.wake()
        trials = [(self._senders[key].recipient.line, cause) for key, cause in self._trials.items()]
        return {"trials": trials, "has_keys": request.get("keys") == list(self._senders)}

    def close(self) -> None:
        """A notice under way may finish, or the next daemon would send it again."""
        if self._is_closed:
            return
        self._is_closed = True
        self._compose()
        for job in (self._composer, self._saver, *self._deliveries):
            job.cancel()
        with self._state:
            self._state.wait_for(lambda: not self._sending, FINISH_SECONDS)
        for sender in self._senders.values():
            sender.abort()
        self._save()

    def _keep_composing(self) -> Task[None]:
        while True:
            self._compose()
            yield self._flaps.next_release

    def _compose(self) -> None:
        events, self._events, now = self._events, [], self._clock.uptime()
        status = self._status() if events else {}
        with self._state:
            notices: list[Notice | None] = [*self._flaps.release(now)]
            for event in events:
                if event["event"] == "result":
                    notices.append(result_notice(self._config, event, status))
                else:
                    notice, is_on = (
                        alarm_notice(self._config, event, status),
                        event["state"] == "on",
                    )
                    notices.append(self._flaps.update(now, event["alarm"], is_on, notice))
            for each in filter(None, notices):
                self._outbox.put(each)
        self._saver.wake()
        for job in self._deliveries if any(notices) else ():
            job.wake()

    def _deliver(self, key: str) -> Task[None]:
        """A new notice cuts a wait short: the service may be back, and the news is urgent."""
        sender, wait = self._senders[key], 0
        while not self._is_closed:
            if self._trials.get(key, "") is None:
                self._trials[key] = sender.send(trial_notice(self._config))
            cause = self._send_first(key)
            if cause is None:
                yield inf
            elif cause:
                if not wait:
                    self._note("notify_down", line=sender.recipient.line, cause=cause)
                wait = min(2 * wait or FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS)
                yield self._clock.uptime() + wait
            else:
                if wait:
                    self._note("notify_up", line=sender.recipient.line)
                wait = 0
                yield 0.0

    def _send_first(self, key: str) -> str | None:
        """Return what went wrong, if anything, or None where nothing waits."""
        with self._state:
            if self._is_closed or not (first := self._outbox.first_for(key)):
                return None
            self._sending += 1
        cause = self._senders[key].send(first[1])
        with self._state:
            if not cause:
                self._outbox.mark_sent(key, first[0])
                self._saver.wake()
            self._sending -= 1
            self._state.notify_all()
        return cause

    def _keep_saved(self) -> Task[None]:
        while True:
            yield inf if self._save() else self._clock.uptime() + SAVE_RETRY_SECONDS

    def _save(self) -> bool:
        with self._saving:
            with self._state:
                data = json.dumps(self._outbox.save() | {"held": self._flaps.save()}).encode()
            is_saved = True
            for path in self._files if data != self._saved else ():
                try:
                    path.parent.mkdir(0o700, exist_ok=True)  # a key would confirm a guessed URL
                    files.replace(path, data)
                    files.sync(path.parent)
                except OSError:  # the recorder reports the disk
                    is_saved = False
            self._saved = data if is_saved else b""
            return is_saved

    def _load(self) -> None:
        for path in self._files:
            try:
                with suppress(FileNotFoundError):
                    saved = json.loads(path.read_bytes())
                    self._outbox.load(saved)
                    self._flaps.load(saved["held"], self._clock.uptime())
                    return
            except (OSError, ValueError, TypeError, LookupError, AttributeError):
                self._note("notify_down", cause=f"{path} is unreadable; its notices are lost")
