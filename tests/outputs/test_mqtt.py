import getpass
import json
import signal
import subprocess

import paho.mqtt.client
import pytest

from tests.rig import GAUGE, wait_until
from tests.servers import Server, free_port, program

FITS = (
    GAUGE
    + """
fits: {level: {y: gauge, window: 1min, per: min, target: 5000}}
alarms: {high: {fit: level, value_above: 3000}}
"""
)
BASE = "pi-regress/cellar"


def mosquitto(folder, settings="allow_anonymous true"):
    port = free_port()
    (folder / "mosquitto.conf").write_text(
        f"user {getpass.getuser()}\nlistener {port} 127.0.0.1\n{settings}\n"
    )
    return Server(port, program("mosquitto"), "-c", folder / "mosquitto.conf")


@pytest.fixture
def listen():
    """Subscribe to everything. Return the latest payload by topic, which keeps filling."""
    clients = []

    def subscribe(broker):
        versions = getattr(paho.mqtt.client, "CallbackAPIVersion", None)
        client, latest = paho.mqtt.client.Client(*[versions.VERSION2] if versions else []), {}
        client.on_message = lambda _, __, message: latest.update(
            {message.topic: message.payload.decode()}
        )
        client.connect("127.0.0.1", broker.port)
        client.subscribe("#")
        client.loop_start()
        clients.append(client)
        return latest

    yield subscribe
    for client in clients:
        client.disconnect()


def begin(rig, broker, settings="", fits=FITS):
    rig.gauge(lambda t: t if t < 3000 else 3500)
    rig.begin(
        f"{fits}mqtt: {{host: localhost, port: {broker.port}, name: cellar, every: 1s, {settings}}}"
    )


def until(rig, condition):
    return wait_until(lambda: rig.run_for(0.5) or condition())


def level(topics):
    return json.loads(topics.get(f"{BASE}/fit/level", "{}"))


def test_discovery_and_state_arrive_and_again_after_the_broker_dies(rig, tmp_path, listen):
    broker = mosquitto(tmp_path)
    for round_ in range(2):
        with broker:
            topics = listen(broker)
            round_ or begin(rig, broker)
            until(
                rig,
                lambda: (
                    topics.get(f"{BASE}/availability") == "online" and level(topics).get("eta_s")
                ),
            )
        assert level(topics)["slope"] == pytest.approx(60, rel=1e-2)
        entities = [
            json.loads(payload) for topic, payload in topics.items() if topic.endswith("/config")
        ]
        assert [(entity.get("device_class"), entity.get("unit_of_measurement")) for entity in entities] == [
            ("volume_storage", "L"), (None, "L/min"), (None, None), (None, "L/min"), *[("duration", "s")] * 3, ("problem", None),
        ]  # fmt: skip
        assert {entity["state_topic"] for entity in entities} <= topics.keys()
        assert len({entity["unique_id"] for entity in entities}) == 8
        until(rig, lambda: len(rig.logged(event="mqtt_down")) > round_)
    rig.stop()
    assert (
        len(rig.rows("gauge")) >= int(rig.clock.elapsed) and not rig.daemon.samplers["gauge"].missed
    )


def test_stale_fits_alarms_and_withdrawn_entities(rig, tmp_path, listen):
    with mosquitto(tmp_path) as broker:
        topics = listen(broker)
        begin(rig, broker)
        until(rig, lambda: level(topics))
        rig.run_for(3000)
        until(rig, lambda: '"on"' in topics[f"{BASE}/alarm/high"] and f"{BASE}/event" in topics)
        rig.bus().faults = {0x48: "absent"}
        until(rig, lambda: level(topics)["state"] == "stale")
        assert level(topics)["slope"] is json.loads(topics[f"{BASE}/sensor/gauge"])["a0"] is None
        rig.stop()
        wait_until(lambda: topics[f"{BASE}/availability"] == "offline")
        begin(rig, broker, fits=FITS.replace("high", "other"))
        until(rig, lambda: topics["homeassistant/binary_sensor/cellar/alarm_high/config"] == "")


def test_a_frozen_broker_delays_no_sample(rig, tmp_path):
    with mosquitto(tmp_path) as broker:
        begin(rig, broker)
        until(rig, lambda: rig.logged(event="mqtt_up"))
        broker.process.send_signal(signal.SIGSTOP)
        rig.run_for(300)
        assert len(rig.rows("gauge")) >= int(rig.clock.elapsed) - 1


def test_the_last_will_marks_a_killed_daemon_offline(rig, tmp_path, listen, spawn):
    with mosquitto(tmp_path) as broker:
        topics = listen(broker)
        rig.configure(f"mqtt: {{host: localhost, port: {broker.port}, name: cellar}}")
        daemon = spawn("run", "--config", rig.config_file)
        wait_until(lambda: topics.get(f"{BASE}/availability") == "online")
        daemon.kill()
        assert wait_until(lambda: topics[f"{BASE}/availability"] == "offline")


@pytest.mark.parametrize(
    ("settings", "event", "cause"),
    [
        ("ca_file: cert.pem, password_file: secret", "mqtt_up", ""),
        ("ca_file: cert.pem", "mqtt_up", ""),  # from the systemd credential
        ("ca_file: cert.pem, password_file: mosquitto.conf", "mqtt_down", "refused us"),
        ("ca_file: cert.pem, password_file: nowhere", "mqtt_down", "No such file"),
        ("tls: true, password_file: secret", "mqtt_down", "CERTIFICATE_VERIFY_FAILED"),
    ],
)
def test_tls_and_passwords(rig, tmp_path, cli, monkeypatch, settings, event, cause):
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem"
    subprocess.run(
        [program("openssl"), *request.split()], cwd=tmp_path, check=True, capture_output=True
    )
    subprocess.run(
        [program("mosquitto_passwd"), "-c", "-b", tmp_path / "users", "me", "hunter2"], check=True
    )
    for name in ("secret", "pi-regress.mqtt-password"):
        (tmp_path / name).write_text("hunter2\r\n")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    secured = (
        f"certfile {tmp_path}/cert.pem\nkeyfile {tmp_path}/key.pem\npassword_file {tmp_path}/users"
    )
    with mosquitto(tmp_path, secured) as broker:
        begin(rig, broker, f"username: me, {settings}")
        [line] = until(rig, lambda: rig.logged(event="mqtt_up") + rig.logged(event="mqtt_down"))
    assert line["event"] == event and cause in line.get("cause", "")
    shown = [
        rig.while_running(lambda c=c: cli(*c, "--config", rig.config_file))
        for c in (["status", "--json"], ["check"])
    ]
    assert "hunter2" not in str([shown, rig.journal, rig.logged()])
