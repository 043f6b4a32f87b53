"""The daemon's notices. Each URL has a lane, and so has the disk, so none holds up another."""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from math import inf
from typing import Any

from pi_regress.config.values import Config
from pi_regress.control.client import Message, runtime_file
from pi_regress.errors import InputError
from pi_regress.notices.flapping import FlapFilter
from pi_regress.notices.outbox import Outbox, address_key
from pi_regress.notices.sender import Outcome, Sender
from pi_regress.notices.store import QueueStore
from pi_regress.notices.text import Notice, alarm_notice, result_notice, trial_notice
from pi_regress.notices.urls import read_recipients
from pi_regress.report.report import Status
from pi_regress.runtime.scheduler import MAIN, Job, Scheduler, Task

FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 10, 300
SAVE_RETRY_SECONDS = 60
FINISH_SECONDS = 5
MOST_REFUSALS = 3  # after that, a plainer text may go in a notice's place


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
        self._scheduler = scheduler
        self._events: list[Mapping[str, Any]] = []
        self._outbox, self._flaps = Outbox(), FlapFilter()
        self._state = threading.Condition()  # guards those two, and is never held for I/O
        self._saving = threading.Lock()
        self._sending, self._is_closed = 0, False
        self._trials: dict[str, str | None] = {}
        """By recipient: what went wrong with its trial, or None while that is due."""
        folder = config.log.dir
        self._store = QueueStore(folder / "notices", runtime_file(folder, ".notices"))
        self._load()
        self._senders, self._problem = {}, ""
        try:
            self._senders = {r.key: Sender(r) for r in read_recipients(config.notify.urls_file)}
        except InputError as error:
            self._problem = str(error)
            note("notify_down", cause=self._problem)
        self._outbox.set_recipients(list(self._senders))
        self._saver = scheduler.spawn("notice queue", self._keep_saved())
        self._deliveries: list[Job] = []
        for key in self._senders:
            self._start_deliveries(key, range(self._outbox.addresses(key)))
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

    def _start_deliveries(self, key: str, addresses: range) -> None:
        lane = f"notices {list(self._senders).index(key)}"
        for address in addresses:
            self._deliveries.append(self._scheduler.spawn(lane, self._deliver(key, address)))

    def _deliver(self, key: str, address: int) -> Task[None]:
        """A new notice cuts a wait short: the service may be back, and the news is urgent."""
        sender, wait, refusals = self._senders[key], 0, 0
        while not self._is_closed:
            if self._trials.get(key, "") is None:
                self._trials[key] = sender.send(trial_notice(self._config)).cause
            outcome = self._send_first(key, address, may_simplify=refusals >= MOST_REFUSALS)
            if outcome is None:
                yield inf
            elif outcome.cause:
                if not wait:
                    self._note("notify_down", line=sender.recipient.line, cause=outcome.cause)
                wait = min(2 * wait or FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS)
                refusals += outcome.is_refused
                yield self._clock.uptime() + wait
            else:
                if wait:
                    self._note("notify_up", line=sender.recipient.line)
                wait = refusals = 0
                yield 0.0

    def _send_first(self, key: str, address: int, *, may_simplify: bool) -> Outcome | None:
        """None where nothing waits."""
        with self._state:
            if self._is_closed or not (first := self._outbox.first_for(address_key(key, address))):
                return None
            self._sending += 1
        number, notice = first
        # Where the plainest text is refused too, the fault is the URL's, and the notice waits.
        for text in (notice, *notice.stand_ins()) if may_simplify else (notice,):
            outcome = self._senders[key].send(text, address)
            if not (outcome.cause and outcome.is_refused) or self._is_closed:
                break
        with self._state:
            self._start_deliveries(key, self._outbox.add_addresses(key, outcome.addresses))
            if not outcome.cause:
                self._outbox.mark_sent(address_key(key, address), number)
                self._saver.wake()
            self._sending -= 1
            self._state.notify_all()
        return outcome

    def _keep_saved(self) -> Task[None]:
        while True:
            yield inf if self._save() else self._clock.uptime() + SAVE_RETRY_SECONDS

    def _save(self) -> bool:
        with self._saving:
            with self._state:
                queue = self._outbox.save() | {"held": self._flaps.save()}
            return self._store.save(queue)

    def _load(self) -> None:
        for path in self._store.paths:
            try:
                with suppress(FileNotFoundError):
                    saved = self._store.load(path)
                    self._outbox.load(saved)
                    self._flaps.load(saved["held"], self._clock.uptime())
                    return
            except (OSError, ValueError, TypeError, LookupError, AttributeError):
                self._note("notify_down", cause=f"{path} is unreadable; its notices are lost")
