import gzip
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from statistics import median

from benchmarks.daemon import ON_FAKE_BUS
from benchmarks.measure import OURS, cpu_seconds, peak_megabytes, start
from benchmarks.record import write_history
from pi_regress.config.load import load
from pi_regress.control.client import ask
from pi_regress.web.key import stored_key

VIEWERS, SECONDS = 30, 30
CONFIG = """
sensors: {room: {driver: bme280, every: 200ms}}
log: {dir: .}
web: {listen: 127.0.0.1, port: %d}
"""


def thirty_viewers(folder):
    """Each loads the page and plotly, looks at a day of history, and polls as the page does."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    (config := folder / "c.yaml").write_text(CONFIG % port)
    write_history(load(config), 5 * 86400)
    key, waits = stored_key(folder), []

    def view(number):
        connection = HTTPConnection("127.0.0.1", port)

        def get(path):
            headers = {"Authorization": f"Bearer {key}", "Accept-Encoding": "gzip"}
            connection.request("GET", path, headers=headers)
            answer = connection.getresponse()
            assert answer.status == 200, (path, answer.status)
            return answer.read()

        for path in ("/", "/page.css", "/page.js", "/chart.js", "/api/now"):
            get(path)
        assert len(gzip.decompress(get("/plotly.js"))) > 1e6
        for turn in range(SECONDS // 2):
            began = time.perf_counter()
            assert json.loads(get("/api/now?zone=Europe/London"))["cards"]
            waits.append(time.perf_counter() - began)
            if turn == number // 2:
                get("/api/history?channel=room.pressure")
            time.sleep(2)

    def daemons_load():
        cpu = cpu_seconds(daemon)
        time.sleep(10)
        return (cpu_seconds(daemon) - cpu) / 10

    def missed():
        return ask(folder, {"ask": "status"})["sensors"]["room"]["missed"]

    daemon, server = (
        start(*ON_FAKE_BUS, "run", "--config", config),
        start(*OURS, "web", "--config", config),
    )
    try:
        while daemons_load() > 0.03:  # until the windows are restored, and the summaries made
            pass
        alone, cpu, before = daemons_load(), cpu_seconds(daemon), missed()
        began = time.perf_counter()
        with ThreadPoolExecutor(VIEWERS) as viewers:
            list(viewers.map(view, range(VIEWERS)))
        watched = (cpu_seconds(daemon) - cpu) / (time.perf_counter() - began)
        print(f"samples missed with {VIEWERS} viewers: {missed() - before}")
        print(f"the daemon's CPU: {alone:.2%} alone, {watched:.2%} with viewers")
        print(f"the server's peak memory: {peak_megabytes(server):.1f} MB")
        print(
            f"an update takes {1000 * median(waits):.1f} ms, and at worst {1000 * max(waits):.0f} ms"
        )
    finally:
        for process in (daemon, server):
            process.kill()
            process.wait()
