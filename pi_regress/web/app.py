"""The page's addresses, and what each one answers."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, tzinfo
from html import escape
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from bottle import Bottle, HTTPError, abort, request, response

from pi_regress.config.values import Channel, WebConfig
from pi_regress.errors import InputError, PiRegressError, unknown
from pi_regress.report.report import Status
from pi_regress.report.wording import point_kept
from pi_regress.times import DAY, Millis
from pi_regress.web import bench, stretch
from pi_regress.web.chart_library import ChartLibrary
from pi_regress.web.guard import HEADERS, Guard
from pi_regress.web.now import now_view
from pi_regress.web.sources import Sources

FILES = Path(__file__).with_name("files")
MOST_RUNS = 200
Json = dict[str, Any]


class Site:
    """The WSGI application, in `app`. Slow work is rationed, so that Now always gets a thread."""

    def __init__(self, web: WebConfig, sources: Sources) -> None:
        self._sources, self._guard = sources, Guard(web, sources.config.log.dir)
        self._library = ChartLibrary()
        self._queued, self._reading = threading.Semaphore(4), threading.Semaphore(1)
        self._downloads = threading.Semaphore(2)
        self.app = app = Bottle()
        app.default_error_handler = _error_page
        app.add_hook("before_request", self._guard.check)
        app.add_hook("after_request", _add_headers)
        app.install(_with_clear_errors)
        app.get("/", callback=self._page)
        app.get("/<name:re:page\\.css|page\\.js|chart\\.js>", callback=_file)
        app.get("/plotly.js", callback=self._library.serve)
        app.get("/api/status", callback=self._status)
        app.get("/api/now", callback=self._now)
        app.get("/api/setup", callback=self._setup)
        app.get("/api/history", callback=self._history)
        app.get("/api/history.csv", callback=self._csv)
        app.get("/api/runs", callback=self._runs)
        app.get("/api/run", callback=self._run)
        app.post("/api/reset", callback=self._reset)
        app.post("/api/enter", callback=self._enter)

    def _page(self) -> bytes:
        if self._guard.has_key():
            self._guard.remember_key()
        if "key" in request.query:  # so that it does not stay in the address bar
            response.status = 303
            response.set_header("Location", "/")
            return b""
        return (FILES / "page.html").read_bytes()

    def _status(self) -> Status:
        status = self._sources.status()
        fits = {n: {k: v for k, v in f.items() if k != "plot"} for n, f in status["fits"].items()}
        return status | {"fits": fits}

    def _now(self) -> Json:
        return now_view(self._sources.status(), _zone()) | {"may_act": self._guard.has_key()}

    def _setup(self) -> Json:
        now, config = self._sources.now(), self._sources.config
        longest = max((fit.spec.length or 0 for fit in config.fits.values()), default=0)
        channels, models = list(stretch.channels_of(config)), list(stretch.MODELS)
        return {"channels": channels, "models": models, "now": now, "window": longest}

    def _history(self) -> Json:
        sources, model = self._sources, request.query.get("model", "line")
        wanted = self._stretch()
        with self._turn_to_read():
            return stretch.stretch_view(sources, *wanted, model)

    def _csv(self) -> Iterator[str]:
        lines = stretch.csv_lines(self._sources, *self._stretch())
        response.content_type = "text/csv; charset=utf-8"
        response.set_header("Content-Disposition", 'attachment; filename="history.csv"')

        def download() -> Iterator[str]:
            with _rationed(self._downloads, 0):
                yield from lines

        return download()

    def _runs(self) -> Json:
        runs, zone = self._sources.runs(), _zone()
        rows = [bench.run_row(run, zone) for run in reversed(runs[-MOST_RUNS:])]
        return {"header": bench.HEADER, "rows": rows, "left_out": len(runs) - len(rows)}

    def _run(self) -> Json:
        wanted, now = (
            (request.query.getunicode("fit"), request.query.get("run")),
            self._sources.now(),
        )
        with self._turn_to_read():
            for run in self._sources.runs():
                if (run["fit"], str(run["run"])) == wanted:
                    return {"chart": bench.run_chart(self._sources, run, now)}
        raise InputError("there is no such run")

    def _reset(self) -> Json:
        body = _body()
        fit = self._sources.config.fits.get(str(body.get("fit")))
        if not fit or fit.is_sliding:  # a slip of the thumb must not cost a window of two weeks
            raise InputError("only a fit with `window: run` can be started from here")
        self._sources.act({"ask": "reset", "fit": fit.name, "label": body.get("label") or None})
        return {"said": f"Started a new run of {fit.name}."}

    def _enter(self) -> Json:
        body = _body()
        asked = {"fit": body.get("fit"), "value": body.get("value"), "undo": bool(body.get("undo"))}
        answer = self._sources.act({"ask": "enter", **asked})
        return {"said": point_kept(answer["fit"], answer["point"], is_undone=bool(asked["undo"]))}

    def _stretch(self) -> tuple[Channel, Millis, Millis]:
        name, channels = (
            request.query.getunicode("channel", ""),
            stretch.channels_of(self._sources.config),
        )
        if name not in channels:
            raise InputError(unknown("channel", name or "", channels))
        try:
            end = int(request.query.get("to") or self._sources.now())
            start = int(request.query.get("from") or end - DAY)
        except ValueError:
            raise InputError("`from` and `to` are whole milliseconds since 1970") from None
        if not 0 <= start < end <= stretch.LATEST:
            raise InputError("the stretch must end after it begins, between 1970 and 9999")
        return channels[name], start, end

    @contextmanager
    def _turn_to_read(self) -> Iterator[None]:
        with _rationed(self._queued, 0), _rationed(self._reading, 10):
            yield


@contextmanager
def _rationed(places: threading.Semaphore, patience: float) -> Iterator[None]:
    if not places.acquire(timeout=patience):
        abort(429, "The Pi is busy with other requests; try again in a moment.")
    try:
        yield
    finally:
        places.release()


def _file(name: str) -> bytes:
    kind = "css" if name.endswith(".css") else "javascript"
    response.content_type = f"text/{kind}; charset=utf-8"
    return (FILES / name).read_bytes()


def _zone() -> tzinfo:
    try:
        return ZoneInfo(request.query.get("zone", "UTC"))
    except (LookupError, ValueError, OSError):
        return UTC


def _body() -> Json:
    try:
        body = json.load(request.body)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise InputError("the request needs one JSON object")
    return body


def _with_clear_errors(route: Callable[..., Any]) -> Callable[..., Any]:
    def answer(**arguments: str) -> Any:
        try:
            return route(**arguments)
        except PiRegressError as error:
            abort(400 if isinstance(error, InputError) else 503, str(error))

    return answer


def _add_headers() -> None:
    for name, value in HEADERS.items():
        if name not in response:
            response.set_header(name, value)


def _error_page(error: HTTPError) -> str:
    _add_headers()
    if request.path.startswith("/api/"):
        response.content_type = "application/json"
        return json.dumps({"error": error.body})
    return (FILES / "error.html").read_text("utf-8").format(text=escape(error.body))
