"""The tank recipe through 22 daily power cuts. Run as a module, it prints the manual's table."""

from pathlib import Path
from tempfile import TemporaryDirectory

from pi_regress.cli.demo import RECIPES
from pi_regress.config.load import load
from pi_regress.simulation.scenes import DAY, HOUR, MINUTE, SCENES
from pi_regress.simulation.world import World
from pi_regress.storage.fitlog import stored_lines
from pi_regress.times import SECOND, parse_timestamp

MIDNIGHT = 1_798_848_000
CUTS = 22


def outcome(folder, off_for, at_hour, has_clock):
    """The last slope, and the day on which `order_oil` first came on."""
    folder.mkdir()
    recipe = (RECIPES / "tank.yaml").read_text("utf-8").replace("log: {", "log: {dir: ., ")
    (file := folder / "tank.yaml").write_text(recipe, "utf-8")
    world, scene = World(folder / "sys", MIDNIGHT), SCENES["tank"]
    world.clock.trusted = has_clock
    world.start(scene.set_up(world, load(file)), scene.pace)
    for day in range(CUTS):
        world.run_for(day * DAY + at_hour * HOUR - world.clock.elapsed)
        world.reboot(off_for)
        world.start(load(file), scene.pace)
    world.run_for(4 * HOUR)
    world.stop()
    world.kill()
    # A simulated clock that is not trusted is right all the same, so the log's times are true.
    lines = list(stored_lines(folder))
    fired = next(line["time"] for line in lines if line.get("event") == "alarm")
    slope = [line["slope"] for line in lines if "event" not in line][-1]
    return float(slope), (parse_timestamp(fired) / SECOND - MIDNIGHT) / DAY


def cost_of_no_clock(folder, off_for, at_hour):
    """The slope's relative error, and the alarm's delay in days, against a Pi with a clock."""
    slope, fired = outcome(folder / "without", off_for, at_hour, has_clock=False)
    true_slope, due = outcome(folder / "with", off_for, at_hour, has_clock=True)
    return slope / true_slope - 1, fired - due


if __name__ == "__main__":
    for minutes in (5, 60, 480):
        for hour in (2, 8, 14, 20):
            with TemporaryDirectory() as scratch:
                error, delay = cost_of_no_clock(Path(scratch), minutes * MINUTE, hour)
            print(f"{minutes} min from {hour}:00: slope {error:+.1%}, alarm {delay * 24:+.0f} h")
