"""Putting the configuration's sections together."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from pi_regress.config.alarms import MOST_ALARMS, read_alarm
from pi_regress.config.file import folder_of, open_document, read_log
from pi_regress.config.fits import MOST_FITS, default_fits, read_fit
from pi_regress.config.needs import MOST_WINDOW_BYTES, window_bytes
from pi_regress.config.outputs import read_metrics, read_mqtt, read_notify
from pi_regress.config.sensors import MOST_SENSORS, implied_sensors, read_sensor
from pi_regress.config.values import Config, LogConfig, SensorConfig
from pi_regress.config.web import read_web
from pi_regress.displays.registry import read_display
from pi_regress.settings.setting import Setting
from pi_regress.times import SECOND, Millis

Finder = Callable[[LogConfig], Iterable[str]]
"""Names the sensors to use where the file has no `sensors:`."""


def stored_sensors(log: LogConfig, within: Millis | None = None) -> list[str]:
    """The most recently active first; `within` is measured back from that one."""
    active = sorted(
        (folder.stat().st_mtime, folder.name) for folder in log.dir.glob("samples/[!_]*")
    )
    since = active[-1][0] - within / SECOND if active and within else 0
    return [name for moment, name in reversed(active) if moment >= since]


def load(path: Path | None, finder: Finder = stored_sensors) -> Config:
    return read_config(*open_document(path), finder)


def read_config(top: Setting, path: Path | None, finder: Finder = stored_sensors) -> Config:
    top.allow(
        "sensors", "fits", "alarms", "display", "button", "log", "notify", "mqtt", "metrics", "web"
    )
    log = read_log(top["log"], path)
    if top["sensors"].is_empty:
        sensors = implied_sensors([*_sensors_named_in(top["fits"]), *finder(log)])
    else:
        entries = top["sensors"].named(MOST_SENSORS)
        sensors = {name: read_sensor(name, entry) for name, entry in entries}
    if top["fits"].is_empty:
        fits = default_fits(sensors)
    else:
        fits = {
            name: read_fit(name, entry, sensors) for name, entry in top["fits"].named(MOST_FITS)
        }
    button = top["button"]
    config = Config(
        source=str(path or "the defaults"),
        sensors=sensors,
        fits=fits,
        alarms={name: read_alarm(name, e, fits) for name, e in top["alarms"].named(MOST_ALARMS)},
        display=read_display(top["display"], taken=_claims(sensors.values())),
        button=None if button.is_empty else button.allow("pin")["pin"].pin(),
        log=log,
        notify=read_notify(top["notify"], folder_of(path)),
        mqtt=None if top["mqtt"].is_empty else read_mqtt(top["mqtt"], folder_of(path)),
        metrics=None if top["metrics"].is_empty else read_metrics(top["metrics"]),
        web=read_web(top["web"]),
    )
    _refuse_shared_wires(config, top)
    _refuse_oversized_windows(config, top)
    return config


def _sensors_named_in(fits: Setting) -> Iterator[str]:
    for _, fit in fits.named(MOST_FITS):
        for mention in (fit["y"], *fit["x"].each(), fit["baseline"], fit["compensate"]["gas"]):
            if not mention.is_mapping:
                yield mention.text("").partition(".")[0].lower()


def _claims(sensors: Iterable[SensorConfig]) -> set[str]:
    return {claim for sensor in sensors for claim in sensor.driver.claims}


def _refuse_shared_wires(config: Config, top: Setting) -> None:
    users = [(top["sensors"][name], name, s.driver.claims) for name, s in config.sensors.items()]
    if config.display:
        users.append((top["display"], "the display", config.display.claims))
    if config.button is not None:
        users.append((top["button"], "the button", (f"GPIO{config.button}",)))
    # Several alarms may share one buzzer.
    by_pin = {alarm.pin: alarm.name for alarm in config.alarms.values() if alarm.pin is not None}
    users += [(top["alarms"][name], name, (f"GPIO{pin}",)) for pin, name in by_pin.items()]
    devices = [sensor.driver for sensor in config.sensors.values()]
    uses_header_bus = any(
        device and device.bus == 1 and device.claims for device in (*devices, config.display)
    )
    owners = dict.fromkeys(("GPIO2", "GPIO3") if uses_header_bus else (), "the I2C bus")
    for setting, user, claims in users:
        for claim in claims:
            if claim in owners:
                setting.fail(f"{claim} is already used by {owners[claim]}")
            owners[claim] = user


def _refuse_oversized_windows(config: Config, top: Setting) -> None:
    sizes = {name: window_bytes(fit) for name, fit in config.fits.items()}
    if (total := sum(sizes.values())) > MOST_WINDOW_BYTES:
        top["fits"][max(sizes, key=sizes.__getitem__)]["window"].fail(
            f"the windows need {total / 1e6:,.0f} MB of memory, and the limit is "
            f"{MOST_WINDOW_BYTES / 1e6:.0f} MB; shorten this one, or sample less often"
        )
