"""The commands and the page's requests that have no peer, on a short and a long record."""

import random
import socket
import subprocess
import sys
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from benchmarks.commands import configured, until_restored
from benchmarks.daemon import ON_FAKE_BUS
from benchmarks.measure import ENVIRONMENT, OURS, SCALE, cost, cpu_seconds, report, start
from pi_regress.web.key import stored_key

CONFIG = """
sensors: {room: {driver: bme280}}
fits:
  cup: {y: room.temperature, window: run, target: 23.5}
  air: {y: room.pressure, window: 3h}
  typed: {y: room.humidity, x: {entered: salt, unit: g}}
log: {dir: .}
web: {listen: 127.0.0.1, port: %d}
notify: {urls_file: urls}
"""
COMMANDS = (
    "check",
    "status",
    "watch --for 0",
    "enter 5",
    "reset cup",
    "link",
    "notify",
    "history room.pressure",
    "report {folder}/r.html",
    "export",
    "export fits",
    "export runs",
    "replay",
    "replay --from 1h",
    "backtest",
)
PAGES = (
    "/",
    "/api/now",
    "/api/runs",
    "/api/history?channel=room.pressure",
    "/api/history.csv?channel=room.pressure",
)


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


def short_and_long(folder):
    report("scan", cost(*ON_FAKE_BUS, "scan", repeats=1))
    with ThreadingHTTPServer(("127.0.0.1", 0), Webhook) as webhook:
        Thread(target=webhook.serve_forever, daemon=True).start()
        for rows in (3600, int(10 * 86400 * SCALE)):
            print(f"-- {rows:,} rows")
            (place := folder / str(rows)).mkdir()
            (place / "urls").write_text(f"json://127.0.0.1:{webhook.server_port}\n")
            time_commands(place, rows)
            time_classify(place / "states.csv", rows)


def time_commands(folder, rows):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    config = configured(folder, CONFIG % port, rows)
    with (folder / "fits-000001.log").open("w") as log:
        replay = (sys.executable, *OURS, "replay", "--config", config)
        subprocess.run(replay, env=ENVIRONMENT, stdout=log, check=True)
    daemon, _ = until_restored(config)
    server = start(*OURS, "web", "--config", config)
    try:
        used = -1
        while cpu_seconds(daemon) - used > 0.05 / SCALE**0.5:  # until the summaries are made
            used = cpu_seconds(daemon)
            time.sleep(5)
        for command in COMMANDS:
            words = command.format(folder=folder).split()
            report(command.split("{")[0], cost(*OURS, *words, "--config", config, repeats=1))
        for path in PAGES:
            began, connection = time.perf_counter(), HTTPConnection("127.0.0.1", port)
            connection.request(
                "GET", path, headers={"Authorization": f"Bearer {stored_key(folder)}"}
            )
            answer = connection.getresponse()
            assert answer.status == 200 and answer.read(), path
            print(f"GET {path.split('?')[0]:40} {time.perf_counter() - began:8.3f} s")
    finally:
        for process in (daemon, server):
            process.kill()
            process.wait()


def time_classify(table, rows):
    rng = random.Random(0)
    states = (rng.random() < 0.3 for _ in range(rows))
    lines = (f"{rng.gauss(500 + 300 * s, 90):.1f},{rng.gauss(20, 1):.2f},{s:d}\n" for s in states)
    table.write_text("co2,heat,occupied\n" + "".join(lines))
    options = ("--x", "co2,heat", "--y", "occupied")
    report("classify", cost(*OURS, "classify", table, *options, repeats=1))
