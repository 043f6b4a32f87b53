"""The memory and disk that a configuration will use."""

from pi_regress.config.values import Config, FitConfig
from pi_regress.times import DAY

MOST_WINDOW_BYTES = 256_000_000
_ROW_BYTES, _VALUE_BYTES, _FIT_LINE_BYTES = 65, 9, 150


def window_bytes(fit: FitConfig) -> int:
    rows = fit.samples or (fit.span or 0) // fit.every
    return 8 * rows * fit.model_class(fit.spec).window.rows.width


def daily_bytes(config: Config) -> int:
    """A day's logs, before compression."""
    samples = sum(
        DAY // sensor.every * (_ROW_BYTES + _VALUE_BYTES * len(sensor.channels))
        for sensor in config.sensors.values()
    )
    return samples + DAY // config.log.every * len(config.fits) * _FIT_LINE_BYTES
