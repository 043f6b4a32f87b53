"""What test-gpio runs in its virtual machine: the daemon, with gpio-sim moving its pins."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

PASSED = "All checks passed."

WORK, LOG = Path("/tmp/work"), Path("/tmp/work/log")
USER = {"user": 1000, "group": 1000, "extra_groups": [997], "cwd": "/"}
ONE_WIRE, LEVEL, METER, REED, TAKEN, ALARM, ECHO, BUTTON = 4, 5, 6, 13, 16, 17, 24, 27
CONFIG = f"""
sensors:
  door: {{driver: gpio, pin: {LEVEL}}}
  meter: {{driver: pulses, pin: {METER}}}
  reed: {{driver: pulses, pin: {REED}, debounce: 10ms}}
  tank: {{driver: hcsr04, trigger: 23, echo: {ECHO}}}
  clash: {{driver: pulses, pin: {ONE_WIRE}}}
  late: {{driver: gpio, pin: {TAKEN}}}
fits:
  one: {{y: door.level}}
  two: {{y: meter.count}}
  run: {{y: reed.count, window: run, start: button}}
alarms:
  shut: {{fit: one, value_below: 0.5, pin: {ALARM}}}
button: {{pin: {BUTTON}}}
display: none
log: {{dir: {LOG}, every: 1s}}
"""
failures = []


def shell(script):
    subprocess.run(["bash", "-ec", script], check=True)


def make_header():
    """A Pi 3's header as the second chip, with GPIO4 held as the 1-Wire overlay holds it."""
    shell(f"""
        mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t tmpfs tmp /tmp
        echo 'Revision : a02082' >/tmp/cpuinfo; mount --bind /tmp/cpuinfo /proc/cpuinfo
        mount -t configfs config /sys/kernel/config; cd /sys/kernel/config/gpio-sim
        mkdir -p other/bank0 pi/bank0/line{ONE_WIRE}/hog
        echo 1 >other/live
        echo 54 >pi/bank0/num_lines; echo pinctrl-bcm2835 >pi/bank0/label
        echo onewire@4 >pi/bank0/line{ONE_WIRE}/hog/name; echo input >pi/bank0/line{ONE_WIRE}/hog/direction
        echo 1 >pi/live
        chown :997 /dev/gpiochip*; chmod 660 /dev/gpiochip*; install -d -o 1000 {WORK}""")
    (WORK / "config.yaml").write_text(CONFIG)


class Pin:
    """The far side of one of the header's pins."""

    def __init__(self, number):
        [self._folder] = Path("/sys/devices/platform").glob(f"*/gpiochip1/sim_gpio{number}")
        self._pull = os.open(self._folder / "pull", os.O_WRONLY)

    def is_high(self):
        return bool(int((self._folder / "value").read_text()))

    def drive(self, is_high, seconds=0.0):
        os.pwrite(self._pull, b"pull-up" if is_high else b"pull-down", 0)
        if seconds:
            time.sleep(seconds)

    def bounce_to(self, is_high, seconds):
        """Some bounces are slow enough for the kernel to follow, and some are not."""
        for pause in (0, 0.0003, 0, 0.001, 0.0005):
            self.drive(is_high, pause)
            self.drive(not is_high, 0.0003)
        self.drive(is_high, seconds)


@contextmanager
def above_the_kernel():
    """Outrank the kernel's interrupt threads, which then read a pin late, as on a busy Pi."""
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(60))
    yield
    os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))


def echo_for_ever():
    """An echo from 1 m about once in each ping's time: gpio-sim cannot signal the trigger."""
    echo = Pin(ECHO)
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(40))
    while True:
        ends = time.monotonic() + 2 / 343.26
        echo.drive(True, 0.005)
        while time.monotonic() < ends:
            pass
        echo.drive(False, 0.055)


def pi_regress(*arguments):
    return [sys.executable, "-m", "pi_regress", *arguments, "--config", WORK / "config.yaml"]


def status():
    return json.loads(subprocess.check_output(pi_regress("status", "--json"), **USER))


def reading(sensor, channel):
    """After a sample that is newer than whatever was just done."""
    time.sleep(2)
    return status()["sensors"][sensor]["channels"][channel]["value"]


def events(name):
    lines = (LOG / "fits.log").read_text().splitlines()
    return [line for line in lines if f"event={name}" in line.split()]


def check(claim, holds):
    print("ok:    " if holds else "FAILED:", claim, flush=True)
    if not holds:
        failures.append(claim)


def check_busy_pins(other_program):
    faults = {name: str(sensor["fault"]) for name, sensor in status()["sensors"].items()}
    check(faults["clash"], "GPIO4 is busy" in faults["clash"] and "1-Wire" in faults["clash"])
    check(faults["late"], f"GPIO{TAKEN} is busy" in faults["late"] and "lgpio" in faults["late"])
    other_program.terminate()
    time.sleep(2)
    check("a pin is taken up once it is free", reading("late", "level") == 1)


def check_wake_ups_and_distance(daemon):
    def wake_ups():
        texts = (path.read_text() for path in Path(f"/proc/{daemon.pid}/task").glob("*/status"))
        return sum(int(text.split("\nvoluntary_ctxt_switches:")[1].split()[0]) for text in texts)

    if not (echoes := os.fork()):
        echo_for_ever()
    time.sleep(3)
    before = wake_ups()
    time.sleep(20)
    rate = (wake_ups() - before) / 20
    os.kill(echoes, signal.SIGKILL)
    check(f"{rate:.0f} wake-ups a second while idle; at most 100", 0 < rate <= 100)
    files = sorted((LOG / "samples/tank").glob("*.csv"))
    rows = [row for path in files for row in csv.DictReader(path.read_text().splitlines())]
    errors = [abs(float(row["distance"]) - 1) for row in rows if row["distance"]]
    worst = max(errors, default=1)
    claim = f"{len(errors)} distances of 1 m, at worst {1000 * worst:.0f} mm out; at most 20"
    check(claim, len(errors) >= 15 and worst <= 0.02)


def check_level_and_alarm():
    door, alarm = Pin(LEVEL), Pin(ALARM)
    for level in (1, 0, 1):
        door.drive(level, 1)
        check(f"the level is {level}", reading("door", "level") == level)
        check(f"the alarm's pin is {1 - level}", alarm.is_high() != level)


def check_pulses(daemon):
    meter = Pin(METER)
    for pulses, is_stopped in ((10_000, False), (3_000, True)):
        before = reading("meter", "count")
        if is_stopped:
            daemon.send_signal(signal.SIGSTOP)
        with above_the_kernel():
            began = time.monotonic()
            for _ in range(pulses):
                meter.drive(False)
                meter.drive(True, 0.0009)
            rate = pulses / (time.monotonic() - began)
        daemon.send_signal(signal.SIGCONT)
        count = reading("meter", "count") - before
        claim = f"{count:.0f} of {pulses} short pulses at {rate:.0f} Hz"
        check(claim + " with the daemon stopped" * is_stopped, count == pulses)


def check_bouncing_contact():
    reed = Pin(REED)
    with above_the_kernel():
        for _ in range(100):
            reed.bounce_to(False, 0.02)
            reed.bounce_to(True, 0.02)
    count = reading("reed", "count")
    check(f"{count:.0f} of 100 closings of a bouncing contact", count == 100)


def check_button():
    button = Pin(BUTTON)

    def page_after(*seconds_down):
        """The contact opens for an instant between one time and the next."""
        with above_the_kernel():
            for seconds in seconds_down:
                button.bounce_to(False, seconds)
                button.drive(True, 0.002)
            button.bounce_to(True, 0.7)
        return status()["display"][0].split()[0]

    pages = [page_after(0.1) for _ in range(10)]
    first_round = pages[: len(set(pages))]
    is_in_turn = len(first_round) > 2 and pages == (first_round * 10)[:10]
    check(f"each bouncing press turns one page: {' '.join(pages)}", is_in_turn)
    check("a glitch is no press", page_after(0.002) == pages[-1])
    check("no press starts a run", not events("reset"))
    page_after(0.7, 0.7, 0.7)
    check("a hold starts one run, though the contact chatters", len(events("reset")) == 1)


def run_checks():
    make_header()
    hold = f"import lgpio, signal; lgpio.gpio_claim_input(lgpio.gpiochip_open(1), {TAKEN}); print(flush=True); signal.pause()"
    other_program = subprocess.Popen(
        [sys.executable, "-c", hold], cwd="/tmp", stdout=subprocess.PIPE
    )
    other_program.stdout.readline()
    with (WORK / "journal").open("w") as journal:
        daemon = subprocess.Popen(pi_regress("run"), stdout=journal, stderr=journal, **USER)
    try:
        while daemon.poll() is None and not any(LOG.glob("samples/door/*.csv")):
            time.sleep(1)
        check_busy_pins(other_program)
        check_wake_ups_and_distance(daemon)
        check_level_and_alarm()
        check_pulses(daemon)
        check_bouncing_contact()
        check_button()
        daemon.terminate()
        check("the daemon stops cleanly", daemon.wait(30) == 0)
    except Exception as error:
        check(repr(error), False)
    print((WORK / "journal").read_text() if failures else PASSED, flush=True)
    time.sleep(0.5)  # the machine ends with this process, perhaps before the console is done


if __name__ == "__main__":
    if os.getpid() != 1:
        sys.exit("This is for the virtual machine that scripts/test-gpio starts.")
    run_checks()
