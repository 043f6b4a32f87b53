import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.daemon import ON_FAKE_BUS
from benchmarks.measure import start

SECONDS = 600
SQLITE = """
import sqlite3, sys, time
db = sqlite3.connect(sys.argv[1])
db.execute("create table samples (time, temperature, pressure, humidity)")
while True:
    db.execute("insert into samples values (?, 21.5, 1013.25, 45.5)", [time.time()])
    db.commit()
    time.sleep(1 - time.time() % 1)
"""
MOUNTS = {"as the image mounts it": "noatime,commit=30", "with ext4's 5 s commits": "noatime"}
MOST_MEGABYTES = {"noatime,commit=30": 100, "noatime": 200}


def card(stack, place, options):
    """Mount a fresh file system. Return a function that counts the bytes written to its device."""
    image = place.with_suffix(".img")
    place.mkdir()
    subprocess.run(
        ["mkfs.ext4", "-q", "-b4096", "-Elazy_itable_init=0,lazy_journal_init=0", image, "1G"],
        check=True,
        capture_output=True,
    )
    subprocess.run(["mount", "-o", f"loop,{options}", image, place], check=True)
    stack.callback(subprocess.run, ["umount", place])
    device = Path(
        subprocess.check_output(["findmnt", "-no", "SOURCE", place], text=True).strip()
    ).name
    return lambda: 512 * int(Path(f"/sys/block/{device}/stat").read_text().split()[6])


def main(folder):
    with ExitStack() as stack:
        meters, runtime = {}, stack.enter_context(TemporaryDirectory(dir="/dev/shm"))
        for index, (mount, options) in enumerate(MOUNTS.items()):
            for who in ("pi-regress", "SQLite"):
                place = folder / f"{who}{index}"
                meters[who, mount] = card(stack, place, options)
                (place / "c.yaml").write_text("sensors: {room: {driver: bme280}}\nlog: {dir: .}")
                ours = (*ON_FAKE_BUS, "run", "--config", place / "c.yaml")
                arguments = ("-c", SQLITE, place / "db") if who == "SQLite" else ours
                process = start(*arguments, RUNTIME_DIRECTORY=runtime)
                stack.callback(process.wait)
                stack.callback(process.kill)
        time.sleep(40)
        before = {name: meter() for name, meter in meters.items()}
        time.sleep(SECONDS)
        for path in folder.glob("pi-regress*/samples/room"):
            assert sum(file.read_text().count("\n") for file in path.glob("*.csv")) > SECONDS
        assert len([*folder.glob("pi-regress*/samples/room")]) == len(MOUNTS)
        daily = {
            key: (meter() - before[key]) / SECONDS * 86400 / 1e6 for key, meter in meters.items()
        }
    for (who, mount), megabytes in daily.items():
        print(f"{who}, {mount}: {megabytes:.0f} MB a day")
    for mount, options in MOUNTS.items():
        assert daily["pi-regress", mount] <= MOST_MEGABYTES[options]
