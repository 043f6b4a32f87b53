"""Days of random faults, after which a replay must give the daemon's numbers."""

import contextlib
import io
import math
import random

from pi_regress.cli import main
from pi_regress.simulation.byte_chips import BME280
from pi_regress.simulation.word_chips import TMP102
from pi_regress.storage.fitlog import parse_line, stored_lines

CONFIG = """
sensors:
  room: {driver: bme280}
  probe: {driver: tmp102, every: 5s}
fits:
  barometer: {y: room.pressure, window: 20min, target: 990}
  recent: {y: room.temperature, window: 300 samples}
  drift: {y: room.temperature, x: [time, probe.temperature], window: run}
alarms:
  storm: {fit: barometer, slope_below: -1, for: 1min}
"""
FAULTS = (
    "absent",
    "hang",
    "garbage",
    "zeros",
    "dip",
    "lcd",
    "step",
    "reset",
    "stop",
    "kill",
    "reboot",
)


def soak(rig, seconds, calm, seed, faults=FAULTS, pace=1, after_each=lambda: None):
    """One fault every `calm` seconds or so."""
    rng = random.Random(seed)

    def wave(mean, period):
        return lambda: mean + 3 * math.sin(rig.clock.elapsed / period) + rng.gauss(0, 0.02)

    chips = {
        0x76: rig.attach(
            0x76, BME280(rig.clock, temperature=wave(21, 5000), pressure=wave(1000, 3000))
        ),
        0x48: rig.attach(0x48, TMP102(rig.clock, temperature=wave(25, 700))),
    }
    rig.begin(CONFIG, log="every: 1min", pace=pace)
    while rig.clock.elapsed < seconds:
        rig.run_for(rng.uniform(0.2, 1.8) * calm)
        fault, address = rng.choice(faults), rng.choice(list(chips))
        if fault == "dip":
            chips[address].power_on()
        elif fault == "lcd":
            rig.lcd.latch(rng.randrange(16), is_text=False)
        elif fault == "step":  # by hand, and back again when NTP notices
            step = rng.choice([-1, 1]) * 10_800
            rig.clock.offset, rig.clock.trusted = rig.clock.offset + step, False
            rig.run_for(90)
            rig.clock.offset, rig.clock.trusted = rig.clock.offset - step, True
        elif fault == "reset":
            rig.daemon.requests.reset(rng.choice(list(rig.daemon.config.fits)))
        elif fault in ("stop", "kill", "reboot"):
            {"stop": rig.stop, "kill": rig.kill, "reboot": lambda: rig.reboot(rng.uniform(5, 300))}[
                fault
            ]()
            rig.begin(pace=pace)
        else:
            rig.bus().faults = {address: fault}
            rig.run_for(rng.uniform(1, 60))
            rig.bus().faults = {}
        after_each()
    rig.stop()


def disagreements(rig):
    """How many of the daemon's lines with numbers were compared, and those that differ."""
    with contextlib.redirect_stdout(io.StringIO()) as out:
        main(["replay", "--config", str(rig.config_file)])
    # A clock that was set by hand repeats the stamps of other lines.
    lines = [line for line in out.getvalue().splitlines() if "clock=unset" not in line]
    replayed = {tuple(line.split(" ", 2)[:2]): line for line in lines}
    compared, different = 0, []
    logged = list(stored_lines(rig.log_dir))
    for index, line in enumerate(logged):
        if " slope=" in line and "clock=unset" not in line:
            other = replayed.get(tuple(line.split(" ", 2)[:2]), "")
            if not other and any("event=start" in each for each in logged[index : index + 5]):
                continue  # reported after the last sample before a restart, where the record ends
            compared += 1
            if line != other:
                ours, theirs = parse_line(line), parse_line(other)
                different.append({key for key in ours | theirs if ours.get(key) != theirs.get(key)})
    return compared, different
