"""Prometheus metrics. Each scrape asks the daemon afresh, so nothing is ever frozen."""

import threading
from collections.abc import Callable, Iterator, Mapping

from prometheus_client import CollectorRegistry, make_wsgi_app
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from pi_regress.config.values import MetricsConfig
from pi_regress.outputs.http_server import serve_http
from pi_regress.report.fields import FIELDS, TEXT
from pi_regress.report.report import Status
from pi_regress.times import SECOND, UNITS

RETRY_SECONDS = 10.0
HELP = {
    "reading": "The latest reading, calibrated.",
    "sensor_up": "Whether the sensor answered when last asked.",
    "sensor_errors_total": "Failed attempts to read the sensor.",
    "sensor_missed_ticks_total": "Samples that were due while the sensor's bus was busy.",
    "readings_rejected_total": "Readings that were saturated, missing or not valid.",
    "fit_state": "1 for the fit's present state.",
    **{name: f.help for f in FIELDS.values() for name in (f.metric, f.gain_metric) if name},
    "alarm_active": "Whether the alarm is on.",
    "disk_up": "Whether the logs are being written.",
    "disk_dropped_rows_total": "Rows that were lost while the disk was failing.",
    "disk_free_bytes": "Free space for the logs.",
    "clock_trusted": "Whether the wall clock comes from NTP or an RTC.",
}
Series = tuple[str, Mapping[str, str], float | None]


class Metrics(Collector):
    """The metrics endpoint."""

    def __init__(
        self, settings: MetricsConfig, status: Callable[[], Status], note: Callable[..., None]
    ) -> None:
        self._settings, self._status, self._note = settings, status, note
        self._closing = threading.Event()
        threading.Thread(target=self._listen, name="metrics", daemon=True).start()

    def collect(self) -> Iterator[Metric]:
        families: dict[str, Metric] = {}
        for name, labels, value in _series(self._status()):
            if value is not None:
                kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
                family = families.setdefault(name, kind(f"pi_regress_{name}", HELP[name]))
                family.add_sample(f"pi_regress_{name}", dict(labels), value)
        return iter(families.values())

    def close(self) -> None:
        self._closing.set()

    def _listen(self) -> None:
        """The service does not wait for the network, so its address may not exist yet."""
        registry, has_failed = CollectorRegistry(), False
        registry.register(self)
        app = make_wsgi_app(registry)
        while not self._closing.wait(RETRY_SECONDS * has_failed):
            try:
                server = serve_http(self._settings.listen, self._settings.port, app)
            except OSError as error:
                if not has_failed:
                    self._note(
                        "metrics_down",
                        cause=f"cannot listen on port {self._settings.port}: {error}",
                    )
                has_failed = True
            else:
                self._note("metrics_up", listen=self._settings.listen, port=self._settings.port)
                self._closing.wait()
                server.close()
                return


def _series(status: Status) -> Iterator[Series]:
    for name, sensor in status["sensors"].items():
        labels = {"sensor": name}
        yield "sensor_up", labels, not sensor["fault"]
        yield "sensor_errors_total", labels, sensor["errors"]
        yield "sensor_missed_ticks_total", labels, sensor["missed"]
        for key, channel in sensor["channels"].items():
            yield "reading", labels | {"channel": key, "unit": channel["unit"]}, channel["value"]
            yield "readings_rejected_total", labels | {"channel": key}, channel["rejected"]
    for fit in status["fits"].values():
        if fit["state"] != "stale":
            yield from _fit_series(fit)
    for name, is_on in status["alarms"].items():
        yield "alarm_active", {"alarm": name}, is_on
    yield "disk_up", {}, not status["disk"]["fault"]
    yield "disk_dropped_rows_total", {}, status["disk"]["dropped"]
    yield "disk_free_bytes", {}, status["disk"]["free_bytes"]
    yield "clock_trusted", {}, status["clock"] == "set"


def _fit_series(fit: Status) -> Iterator[Series]:
    labels = {"fit": fit["fit"]}
    yield "fit_state", labels | {"state": fit["state"]}, 1
    for key, field in FIELDS.items():
        name = field.metric if "time" in fit["x"] else field.gain_metric or field.metric
        value = field.instead.get(fit.get("eta") or "", fit.get(key))
        if not name or value is None:
            continue
        if field.unit is TEXT:
            yield name, labels | {key: str(value)}, 1
        else:
            unit = {"unit": fit["value_unit"]} if field.unit in ("{y}", "{slope}") else {}
            is_per_second = name.endswith("_per_second")
            yield (
                name,
                labels | unit,
                value * SECOND / UNITS[fit["per"]] if is_per_second else value,
            )
