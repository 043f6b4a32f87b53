"""Check a configuration without touching any hardware, and say what it needs."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from pi_regress.cli import options
from pi_regress.config.file import open_document
from pi_regress.config.load import read_config
from pi_regress.config.needs import daily_bytes, window_bytes
from pi_regress.config.values import Config, FitConfig, SensorConfig
from pi_regress.terminal import columns
from pi_regress.times import format_duration


def add_arguments(parser: ArgumentParser) -> None:
    options.add_config(parser)


def run(arguments: Namespace) -> None:
    top, path = open_document(arguments.config)
    config = read_config(top, path)
    print(f"{path} is valid." if path else "There is no configuration file, so the defaults apply.")
    if top["sensors"].is_empty:
        print("Sensors are detected by the daemon; `pi-regress scan` shows what would be found.")
    rows = [row for sensor in config.sensors.values() for row in _sensor_rows(sensor)]
    rows += [["fit", name, _describe(fit)] for name, fit in config.fits.items()]
    rows += [["alarm", name, f"{a.condition} on {a.fit}"] for name, a in config.alarms.items()]
    rows.append(["display", "", _display(config)])
    if notify := config.notify:
        urls = notify.urls_file or "the credential"
        rows.append(["notify", "", f"to the URLs in {urls}; `pi-regress notify` tries them"])
    if mqtt := config.mqtt:
        rows.append(
            ["mqtt", "", f"{mqtt.host}:{mqtt.port}, {'with' if mqtt.tls else 'without'} TLS"]
        )
    if metrics := config.metrics:
        rows.append(["metrics", "", f"on {metrics.listen}:{metrics.port}"])
    print("", *columns(rows), "", sep="\n")
    if config.sensors:
        memory = sum(window_bytes(fit) for fit in config.fits.values())
        print(f"Memory for the windows: {_size(memory)}")
        print(f"Disk: about {_size(daily_bytes(config))} a day before compression")
    keep = config.log.keep
    print(f"Logs: {config.log.dir}, kept for {format_duration(keep) if keep else 'ever'}")


def _sensor_rows(sensor: SensorConfig) -> Iterator[list[str]]:
    channels = ", ".join(c.name + f" ({c.unit})" * bool(c.unit) for c in sensor.channels.values())
    device = _device(sensor.driver.name, sensor.driver.place)
    yield ["sensor", sensor.name, f"{device} every {format_duration(sensor.every)}: {channels}"]
    for channel in sensor.channels.values():
        if channel.formula:
            yield ["", "", f"{channel.name} = {channel.formula}, where x is the reading"]
        elif channel.calibration:
            powers = ("", " × reading", *(f" × reading^{power}" for power in range(2, 11)))
            terms = (f"{b:g}{power}" for b, power in zip(channel.calibration, powers, strict=False))
            yield ["", "", f"{channel.name} = {' + '.join(terms)}".replace("+ -", "- ")]


def _device(driver: str, place: str) -> str:
    return f"{driver} at {place}" if place else driver


def _display(config: Config) -> str:
    if config.display is None:
        return "none"
    if config.display.is_optional:
        return "a 16x2 LCD at 0x27 or 0x3f, if one answers"
    return _device(config.display.name or "hd44780", config.display.place)


def _describe(fit: FitConfig) -> str:
    info = fit.info
    xs = ", ".join(info.xs)
    if fit.classes:
        return f"{' or '.join(fit.classes)}, from {xs}"
    window = (
        format_duration(fit.span)
        if fit.span
        else f"{fit.samples} samples"
        if fit.samples
        else "a run"
    )
    model = fit.model if fit.model != "linear" else f"degree {fit.degree}" * (fit.degree > 1)
    unit = "" if fit.spec.terms.slope_term is None else info.slope_unit
    parts = [f"{fit.y} against {xs} over {window}", model, unit]
    return ", ".join(filter(None, [*parts, fit.target and f"target {fit.target.level:g}"]))


def _size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB" if count >= 1e6 else f"{count / 1e3:.0f} kB"
