"""What a notice says. It must make sense alone, on a phone, perhaps hours late."""

import socket
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from pi_regress.config.values import AlarmConfig, Config
from pi_regress.report.report import Status, is_certain
from pi_regress.report.wording import Fit, quantity, remarks_on, slope_of, value_of
from pi_regress.times import SECOND, format_duration

_VERDICT_KINDS = {"PASS": "success", "FAIL": "failure", "UNSURE": "warning", "INVALID": "warning"}


class Notice(NamedTuple):
    """One message. `kind` is Apprise's type: info, success, warning or failure."""

    title: str
    body: str
    kind: str

    def with_line(self, line: str) -> "Notice":
        return self._replace(body=f"{self.body}\n{line}")

    def stand_ins(self) -> list["Notice"]:
        """Ever plainer texts, for a server that keeps refusing this one."""
        title = self.title.encode("ascii", "replace").decode()
        time = [line for line in self.body.splitlines() if line.startswith("Time: ")]
        body = "\n".join(["The server refused the full text. See pi-regress status.", *time])
        return [Notice(title, body, self.kind), Notice("pi-regress has news", body, "info")]


def box_name(config: Config) -> str:
    assert config.notify is not None
    return config.notify.name or (config.mqtt and config.mqtt.name) or socket.gethostname()


def trial_notice(config: Config) -> Notice:
    box = box_name(config)
    body = f"This is a trial from pi-regress on {box}. Alarms and results will come this way."
    return Notice(f"{box}: trial notice", body, "info")


def alarm_notice(config: Config, event: Mapping[str, Any], status: Status) -> Notice:
    alarm, is_on = config.alarms[event["alarm"]], event["state"] == "on"
    fit = status["fits"][alarm.fit]
    title = f"{box_name(config)}: alarm {alarm.name} is {'ON' if is_on else 'off'}"
    sensors = dict.fromkeys(channel.sensor for channel in config.fits[alarm.fit].channels)
    faults = [f"Sensor {n}: {fault}" for n in sensors if (fault := status["sensors"][n]["fault"])]
    lines = [f"Alarm when: {_condition(alarm, fit)}", *faults]
    return _notice(title, lines, fit, event, status, "failure" if is_on else "success")


def result_notice(config: Config, event: Mapping[str, Any], status: Status) -> Notice:
    # The event has the run's own numbers, even if the next run has begun.
    fit = status["fits"][event["fit"]]
    direction = is_certain(event) and (1 if event["slope"] > 0 else -1)
    fit = fit | dict(event) | {"label": fit["label"], "run_label": event.get("label")}
    fit |= {"direction": direction, "remaining_s": None}
    title = f"{box_name(config)}: {fit['fit']} run {fit['run']}: {fit['verdict'] or 'done'}"
    return _notice(title, [], fit, event, status, _VERDICT_KINDS.get(fit["verdict"], "info"))


def _notice(
    title: str, first: list[str], fit: Fit, event: Mapping[str, Any], status: Status, kind: str
) -> Notice:
    now = datetime.fromisoformat(event["time"]).astimezone() if status["clock"] == "set" else None
    reading = value_of(fit)
    lines = [*first, f"{fit['label']} ({fit['y']}): {'no reading' if reading == '--' else reading}"]
    if not fit.get("class"):
        lines.append(f"Trend: {_trend(fit)}")
    lines += remarks_on(fit, now)
    if fault := status["disk"]["fault"]:
        lines.append(f"Readings are not being saved: {fault}")
    when = (
        f"{now:%a} {now.day} {now:%b %Y %H:%M:%S %Z}" if now else "unknown (the clock is not set)"
    )
    lines.append(f"Time: {when}")
    # A line break in a user's label must not pass for a line of ours.
    return Notice(title, "\n".join(" ".join(line.split()) for line in lines), kind)


def _trend(fit: Fit) -> str:
    if fit["slope"] is None or fit["ci95"] is None:
        return "not known"
    word = {1: "rising", -1: "falling", 0: "no certain direction"}[fit["direction"]]
    return f"{word}, {slope_of(fit)}"


def _condition(alarm: AlarmConfig, fit: Fit) -> str:
    limit = alarm.limit
    if limit is None:
        return f"it is {alarm.state}" if alarm.state else "readings stop"
    if limit.quantity == "eta":
        target = quantity(fit["target"], fit["value_unit"])
        return f"{target} is less than {format_duration(limit.level * SECOND)} away"
    if limit.quantity == "value":
        return f"the reading is {limit.written} {fit['value_unit']}"
    if limit.quantity == "slope":
        return f"the trend is {limit.written} {fit['unit'] or ''}"
    return f"the trend has settled within ±{limit.level:g} {fit['unit'] or ''}"
