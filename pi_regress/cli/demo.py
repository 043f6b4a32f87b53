"""Run the whole appliance on simulated chips, and show what the simulated LCD holds."""

import random
import shutil
import signal
import sys
import threading
import time
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import wrap

from pi_regress import simulation
from pi_regress.cli import options
from pi_regress.config.load import load
from pi_regress.config.values import Config
from pi_regress.errors import InputError, unknown
from pi_regress.simulation.lcd import LCD
from pi_regress.simulation.past import PASTS, live_through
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
CONFIG_FILE = "pi-regress.yaml"
RECENT_SECONDS = {"tank": 6 * 3600, "leak-test": 1200}
"""With the page: the head start at the recipe's own rate, where it is not the scene's."""
FASTEST_WITH_PAGE = 60


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("recipe", nargs="?", default="room", help=", ".join(SCENES))
    options.add_duration(parser)
    parser.add_argument("--dir", type=Path, help="keep the configuration and the logs here")
    parser.add_argument("--web", action="store_true", help="serve the page too, on this machine")


def run(arguments: Namespace) -> None:
    name = arguments.recipe.lower().replace("_", "-").replace(" ", "-").removesuffix(".yaml")
    if name not in SCENES:
        raise InputError(unknown("recipe", arguments.recipe, SCENES))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with TemporaryDirectory(prefix="pi-regress-demo-") as scratch:
        folder = (arguments.dir or Path(scratch)).absolute()
        scene, sysfs = SCENES[name], Path(scratch) / "sys"
        if arguments.web:
            scene, world, lcd = _stage_with_page(name, folder, sysfs)
        else:
            world, lcd = stage(name, folder, sysfs)
        with suppress(KeyboardInterrupt):
            world.run_for(scene.head_start)
            _show(world, lcd, scene, arguments.seconds)
        if not world.daemon.job.is_done:
            world.stop()


def stage(name: str, folder: Path, sysfs: Path) -> tuple[World, LCD]:
    """Start a recipe's daemon in its scene, logging to `folder`."""
    world, lcd, config = _set_up(name, folder, sysfs, SCENES[name].head_start)
    world.start(config, SCENES[name].pace)
    return world, lcd


def _stage_with_page(name: str, folder: Path, sysfs: Path) -> tuple[Scene, World, LCD]:
    """Live through the recipe's past, and serve the page. The scene returned is what is left."""
    from pi_regress.outputs.http_server import listen_on
    from pi_regress.web.key import link, stored_key
    from pi_regress.web.server import make_server

    scene, listener = SCENES[name], listen_on("127.0.0.1", 0)
    section = f"web: {{listen: 127.0.0.1, port: {listener.getsockname()[1]}}}\n"
    past = 0 if (folder / "samples").exists() else PASTS.get(name, 0)  # two would overlap
    recent = RECENT_SECONDS.get(name, scene.head_start)
    world, lcd, config = _set_up(name, folder, sysfs, past / SECOND + recent, section)
    if past:
        live_through(world, config, past)
    pace = min(scene.pace, FASTEST_WITH_PAGE)
    world.start(config, pace)
    world.run_for(recent)
    assert config.web
    server = make_server(config.web, folder / CONFIG_FILE, listener)
    threading.Thread(target=server.run, name="web", daemon=True).start()
    story = f"{scene.story}\nOpen {link(config.web, stored_key(config.log.dir))}"
    return scene._replace(story=story, pace=pace, head_start=0), world, lcd


def _set_up(
    name: str, folder: Path, sysfs: Path, seconds_ago: float, more_settings: str = ""
) -> tuple[World, LCD, Config]:
    config_file = folder / CONFIG_FILE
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
    config_file.write_text(MARK + with_dir + more_settings, "utf-8")
    world = World(sysfs, wall=time.time() - seconds_ago)
    world.clock.boots = random.randrange(1 << 24)  # so that an earlier demo here was another boot
    lcd = world.attach(0x27, LCD(world.clock))
    return world, lcd, SCENES[name].set_up(world, load(config_file))


def _show(world: World, lcd: LCD, scene: Scene, seconds: float) -> None:
    already = world.clock.elapsed
    log_dir, began, shown = world.daemon.config.log.dir, time.monotonic(), None
    speed = (
        "in real time" if scene.pace == 1 else f"at {format_duration(scene.pace * SECOND)} a second"
    )
    with live_screen() as show:
        while True:
            if sys.stdout.isatty() or lcd.lines != shown:
                shown = lcd.lines
                passed = format_duration(world.clock.elapsed * SECOND)
                heading = scene.story.splitlines()
                heading.append(f"Simulated {speed}; {passed} so far. Ctrl-C stops.")
                log = [f"$ tail {log_dir / FIT_LOG}", *_tail(log_dir / FIT_LOG)]
                show([*heading, "", *framed(shown), "", *log])
            lead = world.clock.elapsed - already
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
