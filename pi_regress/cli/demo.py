"""Run the whole appliance on simulated chips, and show what the simulated LCD holds."""

import random
import shutil
import signal
import sys
import time
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import wrap

from pi_regress import simulation
from pi_regress.cli import options
from pi_regress.config.load import load
from pi_regress.errors import InputError, unknown
from pi_regress.simulation.lcd import LCD
from pi_regress.simulation.scenes import SCENES, Scene
from pi_regress.simulation.world import World
from pi_regress.storage import files
from pi_regress.storage.fitlog import FIT_LOG
from pi_regress.terminal import framed, live_screen
from pi_regress.times import SECOND, format_duration

_INSTALLED = Path(simulation.__file__).with_name("recipes")
RECIPES = _INSTALLED if _INSTALLED.is_dir() else _INSTALLED.parents[2] / "config/recipes"
MARK = "# Written by `pi-regress demo`.\n"
FRAME_SECONDS = 0.1
LOG_LINES = 4


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("recipe", nargs="?", default="room", help=", ".join(SCENES))
    options.add_duration(parser)
    parser.add_argument("--dir", type=Path, help="keep the configuration and the logs here")


def run(arguments: Namespace) -> None:
    name = arguments.recipe.lower().replace("_", "-").replace(" ", "-").removesuffix(".yaml")
    if name not in SCENES:
        raise InputError(unknown("recipe", arguments.recipe, SCENES))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with TemporaryDirectory(prefix="pi-regress-demo-") as scratch:
        folder = (arguments.dir or Path(scratch)).absolute()
        world, lcd = stage(name, folder, Path(scratch) / "sys")
        with suppress(KeyboardInterrupt):
            _show(world, lcd, SCENES[name], arguments.seconds)
        if not world.daemon.job.is_done:
            world.stop()


def stage(name: str, folder: Path, sysfs: Path) -> tuple[World, LCD]:
    """Start a recipe's daemon in its scene, logging to `folder`."""
    scene, config_file = SCENES[name], folder / "pi-regress.yaml"
    is_ours = config_file.exists() and config_file.read_bytes().startswith(MARK.encode())
    if not is_ours and (config_file.exists() or (folder / "samples").exists()):
        raise InputError(f"{folder} holds real data or settings; give the demo a folder of its own")
    folder.mkdir(parents=True, exist_ok=True)
    recipe = (RECIPES / f"{name}.yaml").read_text("utf-8")
    with_dir = (
        recipe.replace("log: {", "log: {dir: ., ")
        if "log: {" in recipe
        else f"{recipe}\nlog: {{dir: .}}\n"
    )
    config_file.write_text(MARK + with_dir, "utf-8")
    world = World(sysfs, wall=time.time() - scene.head_start)
    world.clock.boots = random.randrange(1 << 24)  # so that an earlier demo here was another boot
    lcd = world.attach(0x27, LCD(world.clock))
    world.start(scene.set_up(world, load(config_file)), scene.pace)
    return world, lcd


def _show(world: World, lcd: LCD, scene: Scene, seconds: float) -> None:
    world.run_for(scene.head_start)
    log_dir, began, shown = world.daemon.config.log.dir, time.monotonic(), None
    speed = (
        "in real time" if scene.pace == 1 else f"at {format_duration(scene.pace * SECOND)} a second"
    )
    with live_screen() as show:
        while True:
            if sys.stdout.isatty() or lcd.lines != shown:
                shown = lcd.lines
                passed = format_duration(world.clock.elapsed * SECOND)
                heading = [scene.story, f"Simulated {speed}; {passed} so far. Ctrl-C stops."]
                log = [f"$ tail {log_dir / FIT_LOG}", *_tail(log_dir / FIT_LOG)]
                show([*heading, "", *framed(shown), "", *log])
            lead = world.clock.elapsed - scene.head_start
            if time.monotonic() - began >= seconds:
                return
            time.sleep(max(0.0, began + lead / scene.pace - time.monotonic()))
            world.run_for(FRAME_SECONDS * scene.pace)


def _tail(path: Path) -> list[str]:
    offset = max(0, path.stat().st_size - 4096) if path.exists() else 0
    lines = "".join(files.chunks(path, offset)).splitlines()[-LOG_LINES:]
    if not sys.stdout.isatty():
        return lines
    width = shutil.get_terminal_size().columns - 1
    return [part for line in lines for part in wrap(line, width, subsequent_indent="    ")]
