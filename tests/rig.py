"""A simulated Pi with an LCD, and short ways to ask what it has logged."""

import csv
import threading
import time

from pi_regress.config.load import load
from pi_regress.recovery.checkpoint import LATEST_FILE, SETTLED_FILE
from pi_regress.simulation.lcd import LCD
from pi_regress.simulation.word_chips import ADS1115
from pi_regress.simulation.world import World
from pi_regress.storage import files
from pi_regress.storage.fitlog import stored_lines
from pi_regress.storage.sample_file import files_in

NOON = 1_798_891_200  # 2027-01-02T12:00Z

GAUGE = """
sensors:
  gauge:
    driver: ads1115
    inputs: [a0]
    channels: {a0: {unit: L, calibrate: [0, 1000]}}
"""
"""A sensor for `Rig.gauge`: any signal from -4000 to 4000, in steps of 0.125."""


class Rig(World):
    def __init__(self, folder):
        super().__init__(folder / "sys", NOON)
        self.config_file, self.log_dir = folder / "config.yaml", folder / "log"
        self.lcd = self.attach(0x27, LCD(self.clock))

    def gauge(self, signal, address=0x48):
        """`signal` is a function of the seconds since the simulation began."""
        return self.attach(
            address, ADS1115(self.clock, a0=lambda: signal(self.clock.elapsed) / 1000)
        )

    def configure(self, text, log=""):
        self.config_file.write_text(f"{text}\nlog: {{dir: log, {log}}}\n", "utf-8")
        return load(self.config_file)

    def begin(self, text=None, log="", pace=1):
        return self.start(self.configure(text, log) if text else load(self.config_file), pace)

    def logged(self, **wanted):
        lines = stored_lines(self.log_dir)
        return [line for line in lines if all(line.get(k) == v for k, v in wanted.items())]

    def last(self, fit):
        return self.logged(fit=fit, event=None)[-1]

    def rows(self, sensor):
        texts = (
            "".join(files.chunks(f.path)) for f in files_in([self.log_dir / "samples" / sensor])
        )
        return [row for text in texts for row in csv.DictReader(text.splitlines())]

    def lose_checkpoints(self):
        for name in (LATEST_FILE, SETTLED_FILE):
            (self.log_dir / name).unlink()

    def screens(self, seconds):
        """Each thing that the LCD shows in that time, as one string."""
        seen = []
        for _ in range(round(seconds * 2)):
            self.run_for(0.5)
            seen.append("|".join(line.rstrip() for line in self.lcd.lines))
        return list(dict.fromkeys(seen))

    def while_running(self, action):
        """Do something that waits for the daemon, such as asking it over its socket."""
        thread = threading.Thread(target=lambda: results.append(action()))
        results = []
        thread.start()
        while thread.is_alive():
            self.run_for(0.01)
            time.sleep(0.002)
        return results[0]


def wait_until(condition, seconds=60):
    """For real processes and sockets only. It returns as soon as it can."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found
