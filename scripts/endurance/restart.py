import socket
import time
from itertools import pairwise

from benchmarks.commands import configured
from benchmarks.daemon import ON_FAKE_BUS
from benchmarks.measure import peak_megabytes, start

from pi_regress.config.load import load
from pi_regress.control.client import ask
from pi_regress.hardware.clock import Clock
from pi_regress.storage.history import History

CONFIG = (
    "sensors: {room: {driver: bme280}}\nfits: {p: {y: room.pressure, window: 14d}}\nlog: {dir: .}"
)


def main(folder):
    config = configured(folder, CONFIG, 14 * 86400)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address := str(folder / "notify"))
        systemd.settimeout(30)
        times = [Clock().uptime()]
        process = start(
            *ON_FAKE_BUS, "run", "--config", config, NOTIFY_SOCKET=address, WATCHDOG_USEC="1000000"
        )
        while systemd.recv(99):
            times.append(Clock().uptime())
            if not (status := ask(folder, {"ask": "status"}))["restoring"]:
                break
    time.sleep(1)
    megabytes = peak_megabytes(process)
    process.terminate()
    process.wait()
    stretches = (stored.stretch for stored in History(load(config)).samples("room"))
    new = [time for each in stretches if each.first.position.boot == 2 for time in each.times]
    first, gap = new[0] / 1000 - times[0], max(b - a for a, b in pairwise(new))
    count, unfed = status["fits"]["p"]["n"], max(b - a for a, b in pairwise(times[1:]))
    print(f"first sample after {first:.2f} s; longest gap {gap} ms")
    print(f"{count} samples back after {times[-1] - times[0]:.1f} s, in {megabytes:.0f} MB")
    print(f"the watchdog waited at most {unfed:.2f} s")
    # The history ends a minute before this machine's boot.
    assert count >= 14 * 86400 - 120 - times[-1] and first < 2 and gap < 1500 and unfed < 2
