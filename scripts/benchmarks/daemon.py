import time
from pathlib import Path
from statistics import median

from benchmarks.measure import compare, cpu_seconds, peak_megabytes, start
from pi_regress.control.client import ask

ON_FAKE_BUS = ("-m", "benchmarks.on_fake_bus")
CONFIG = """
sensors: {room: {driver: bme280, every: 50ms}}
fits: {pressure: {y: room.pressure, window: 600 samples, target: 900}}
display: {driver: hd44780}
log: {dir: .}
"""


def launch(who, folder):
    """Return the process, a count of its logged rows, and the seconds until the first."""
    folder.mkdir(parents=True)
    (folder / "c.yaml").write_text(CONFIG)
    arguments = (
        ("usual", folder / "log.csv") if who == "usual" else ("run", "--config", folder / "c.yaml")
    )

    def rows():
        return sum(
            path.read_text().count("\n2") + (who == "usual" and path.stat().st_size > 0)
            for path in folder.rglob("*.csv")
        )

    began, process = time.perf_counter(), start(*ON_FAKE_BUS, *arguments)
    while not rows():
        assert process.poll() is None
        time.sleep(0.002)
    return process, rows, time.perf_counter() - began


def against_the_usual_script(folder):
    starts = {"ours": [], "usual": []}
    for attempt in range(7):
        for who, times in starts.items():
            process, _, seconds = launch(who, folder / f"{who}{attempt}")
            times.append(1000 * seconds)
            process.kill()
            process.wait()
    compare("start to first logged sample", *map(median, starts.values()), "ms", "the usual script")
    running = [launch(who, folder / who)[:2] for who in starts]
    time.sleep(32)  # until the windows are full
    before = [(cpu_seconds(process), rows()) for process, rows in running]
    time.sleep(60)
    per_sample = [
        1000 * (cpu_seconds(process) - cpu) / (rows() - count)
        for (process, rows), (cpu, count) in zip(running, before, strict=True)
    ]
    compare("CPU per sample at 20 Hz", *per_sample, "ms", "the usual script")
    compare(
        "peak memory",
        *(peak_megabytes(process) for process, _ in running),
        "MB",
        "the usual script",
    )
    assert "numpy" not in Path(f"/proc/{running[0][0].pid}/maps").read_text()
    for process, _ in running:
        process.kill()


def highest_rate(folder):
    """A BME280's conversion caps it at 50 Hz, so this reads a pin: the daemon's own limit."""
    for every in ("5ms", "10ms", "20ms", "50ms"):
        (log_dir := folder / every).mkdir()
        (log_dir / "c.yaml").write_text(
            f"sensors: {{a: {{driver: gpio, pin: 5, every: {every}}}}}\nlog: {{dir: .}}"
        )
        process = start(
            *ON_FAKE_BUS, "run", "--config", log_dir / "c.yaml", GPIOZERO_PIN_FACTORY="mock"
        )
        time.sleep(62)
        status = ask(log_dir, {"ask": "status"})
        process.kill()
        missed = status["sensors"]["a"]["missed"]
        print(
            f"every {every}: {status['fits']['a_level']['n']} samples, {missed} missed", flush=True
        )
        if not missed:
            return
