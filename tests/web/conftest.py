"""A simulated Pi that runs in a thread, with the real server beside it."""

import json
import threading
from http.client import HTTPConnection
from typing import NamedTuple

import pytest
from waitress import wasyncore

from pi_regress.outputs.http_server import listen_on
from pi_regress.web.key import link, stored_key
from pi_regress.web.server import make_server
from tests.rig import Rig

MARKUP = "<b>x</b><img src=x>"
CONFIG = f"""
sensors:
  gauge:
    driver: ads1115
    inputs: [a0]
    every: 10s
    channels: {{a0: {{unit: L, calibrate: [0, 1000]}}}}
  scale:
    driver: ads1115
    address: 0x49
    inputs: [a0]
    every: 10s
    channels: {{a0: {{unit: "<a href=x>g</a>", calibrate: [0, 1000]}}}}
fits:
  oil: {{y: gauge.a0, label: "{MARKUP}", window: 1h, target: {{below: 100}}, restart_on: {{rise: 100}}}}
  leak: {{y: gauge.a0, window: run, start: button, settle: 20s, length: 2min, pass: {{slope_above: -100}}}}
  spring: {{y: scale.a0, x: {{entered: mass, unit: kg}}}}
alarms:
  draining: {{fit: oil, slope_below: -50}}
button: {{pin: 27}}
"""


def litres(seconds):
    """60 L an hour go, and 500 L come after an hour."""
    return 1000 - seconds / 60 + 500 * (seconds > 3600)


class Answer(NamedTuple):
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Site:
    def __init__(self, folder, view):
        self.rig, self.weight = Rig(folder), 0
        self.rig.gauge(litres)
        self.rig.gauge(lambda _: self.weight, 0x49)
        listener = listen_on("127.0.0.1", 0)
        self.port = listener.getsockname()[1]
        web = f"web: {{listen: 127.0.0.1, port: {self.port}, view: {view}}}"
        config = self.rig.begin(CONFIG + web, log="every: 10min", pace=20).config
        self.rig.simulator.hold("disk", 3 * 3600 - 60)
        self.rig.run_for(3 * 3600)
        self._server = make_server(config.web, self.rig.config_file, listener)
        self.key = stored_key(self.rig.log_dir)
        self.link = link(config.web, self.key)
        self.paused, self._closing = threading.Lock(), threading.Event()
        self._threads = [threading.Thread(target=each) for each in (self._server.run, self._live)]
        for thread in self._threads:
            thread.start()

    def _live(self):
        while not self._closing.wait(0.01):
            self.run_for(0.01)

    def run_for(self, seconds):
        with self.paused:
            self.rig.run_for(seconds)

    def close(self):
        self._closing.set()
        self._server.task_dispatcher.shutdown()
        channels = {}

        def end_the_loop():
            # Closing them here could close the trigger's pipe before `pull_trigger` writes to it.
            channels.update(self._server._map)
            self._server._map.clear()

        self._server.trigger.pull_trigger(end_the_loop)
        for thread in self._threads:
            thread.join()
        wasyncore.close_all(channels)
        self.rig.kill()

    def ask(self, path, body=None, key=True, **headers):
        sent = {"Content-Type": "application/json", "Authorization": f"Bearer {self.key}" * key}
        sent |= {name.replace("_", "-"): value for name, value in headers.items()}
        connection = HTTPConnection("127.0.0.1", self.port)
        data = json.dumps(body) if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, data, sent)
        answer = connection.getresponse()
        found = Answer(answer.status, answer.headers, answer.read())
        connection.close()
        return found


@pytest.fixture
def site(tmp_path, request):
    site = Site(tmp_path, getattr(request, "param", "key"))
    yield site
    site.close()
