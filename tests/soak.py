"""Days of random faults, after which a replay must give the daemon's numbers."""

import contextlib
import io
import itertools
import math
import random

from pi_regress.cli import main
from pi_regress.simulation.byte_chips import BME280
from pi_regress.simulation.word_chips import TMP102
from pi_regress.storage.fitlog import parse_line

CONFIG = """
sensors:
  room: {driver: bme280}
  probe: {driver: tmp102, every: 5s}
fits:
  barometer: {y: room.pressure, window: 20min, target: 990}
  recent: {y: room.temperature, window: 300 samples}
  drift: {y: room.temperature, x: [time, probe.temperature], window: run}
  level: {y: probe.temperature, window: 15min, target: 27, restart_on: {rise: 2}}
  cycle: {y: probe.temperature, window: run, target: {below: 23}, restart_on: {rise: 2}}
  towards: {y: probe.temperature, model: exponential, baseline: room.temperature, window: 10min}
  end: {y: probe.temperature, model: exponential, window: 100 samples, target: 28}
  day: {y: room.pressure, window: 1d, target: 990}
  timed: {y: probe.temperature, settle: 1min, length: 10min, pass: {slope_above: 0}}
alarms:
  silent: {fit: timed, stale: true, for: 5s}
  soon: {fit: barometer, eta_below: 1h}
  storm: {fit: barometer, slope_below: -1, for: 1min}
"""
ENGINE_EVENTS = ("alarm", "result", "restart")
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

    def untidy():
        refill, spike = 4 * (rig.clock.elapsed // 2500 % 2), 9 * (rng.random() < 0.01)
        return wave(23, 700)() + refill + spike

    chips = {
        0x76: rig.attach(
            0x76, BME280(rig.clock, temperature=wave(21, 5000), pressure=wave(1000, 3000))
        ),
        0x48: rig.attach(0x48, TMP102(rig.clock, temperature=untidy)),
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
            rig.daemon.actions.reset(rng.choice(list(rig.daemon.config.fits)))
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
    """How many of the daemon's lines were compared, and those that a replay has otherwise."""
    with contextlib.redirect_stdout(io.StringIO()) as out:
        main(["replay", "--config", str(rig.config_file)])
    logged, replayed = rig.logged(), list(map(parse_line, out.getvalue().splitlines()))
    events = [[e for e in lines if e.get("event") in ENGINE_EVENTS] for lines in (logged, replayed)]
    different = [pair for pair in itertools.zip_longest(*events) if pair[0] != pair[1]]
    # A clock that was set by hand repeats the stamps of other lines.
    by_time = {(e["time"], e["fit"], e.get("clock")): e for e in replayed if "event" not in e}
    compared = len(events[0])
    for index, line in enumerate(logged):
        if "slope" in line and "event" not in line:
            other = by_time.get((line["time"], line["fit"], line.get("clock")))
            following = (
                e.get("event") for e in logged[index : index + 24] if e["time"] != line["time"]
            )
            if not other and next(following, "stop") in ("stop", "start"):
                continue  # reported after the last sample before a restart, where the record ends
            compared += 1
            different += [(line, other)] * (line != other)
    return compared, different
