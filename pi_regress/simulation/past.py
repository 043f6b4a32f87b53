"""Months of a scene in a second or two, so that the demo's page has a history."""

from math import pi

from pi_regress.config.values import Config
from pi_regress.simulation.world import World
from pi_regress.times import DAY, HOUR, SECOND, Millis

PASTS = {"tank": 100 * DAY, "barometer": 100 * DAY, "room": round(38 * 20 * pi * HOUR)}
"""For the scenes that go on for ever. The last two are whole cycles, so their stories hold."""


def live_through(world: World, config: Config, length: Millis) -> None:
    """Run a daemon that reads hourly, with the fits that are slow enough for that, and stop it."""
    slow = {name: fit for name, fit in config.fits.items() if (fit.span or 0) >= DAY}
    hourly = config._replace(
        sensors={name: sensor._replace(every=HOUR) for name, sensor in config.sensors.items()},
        fits={name: fit._replace(every=HOUR) for name, fit in slow.items()},
        alarms={name: alarm for name, alarm in config.alarms.items() if alarm.fit in slow},
        log=config.log._replace(every=DAY),
        display=None,
    )
    world.start(hourly, pace=2 * DAY / SECOND)
    world.simulator.hold("disk", length / SECOND)  # one write at the end, not one each 30 s
    world.run_for(length / SECOND)
    world.stop()
