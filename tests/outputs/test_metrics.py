import json
import subprocess
import sys
from contextlib import ExitStack, suppress
from urllib.parse import quote
from urllib.request import urlopen

import pytest
import yaml

from tests.conftest import PROJECT
from tests.rig import GAUGE, Rig, wait_until
from tests.servers import Server, free_port, is_listening, program

CONFIG = (
    GAUGE
    + """
fits: {vessel: {y: gauge, window: 1min, per: min, target: 0}}
alarms: {low: {fit: vessel, value_below: 10}}
"""
)
EXAMPLE = PROJECT / "config/prometheus/prometheus.yml"


def begin(rig, signal):
    port = free_port()
    rig.gauge(signal)
    rig.begin(f"{CONFIG}metrics: {{port: {port}}}")
    wait_until(lambda: is_listening(port))
    rig.run_for(70)
    return port


def get(port, path):
    with urlopen(f"http://127.0.0.1:{port}/{path}") as answer:
        return answer.read().decode()


def test_a_stale_fit_has_no_series(rig):
    port = begin(rig, lambda t: 2000 - t / 2)
    text = rig.while_running(lambda: get(port, "metrics"))
    values = {
        name: float(value)
        for name, value in (line.split() for line in text.splitlines() if line[0] != "#")
    }
    assert values['pi_regress_fit_slope_per_second{fit="vessel",unit="L"}'] == pytest.approx(
        -0.5, rel=1e-3
    )
    assert values['pi_regress_fit_time_to_target_seconds{fit="vessel"}'] == pytest.approx(
        3930, rel=1e-3
    )
    assert values["pi_regress_disk_free_bytes"] > 0
    rig.bus().faults = {0x48: "absent"}
    rig.run_for(10)
    text = rig.while_running(lambda: get(port, "metrics"))
    assert 'fit="vessel"' not in text and "pi_regress_reading{" not in text
    assert 'pi_regress_sensor_up{sensor="gauge"} 0' in text


def test_promtool_passes_the_metrics_and_the_example(rig):
    promtool, port = program("promtool"), begin(rig, lambda t: 2000 - t / 2)
    text = rig.while_running(lambda: get(port, "metrics"))
    for arguments in (["metrics"], ["config", EXAMPLE]):
        outcome = subprocess.run(
            [promtool, "check", *arguments], input=text, text=True, capture_output=True
        )
        assert outcome.returncode == 0, outcome.stderr


def test_one_query_finds_the_leak_among_ten_appliances(tmp_path):
    prometheus, rigs, ports = program("prometheus"), [], []
    with ExitStack() as stack:
        for number in range(10):
            (folder := tmp_path / str(number)).mkdir()
            rigs.append(Rig(folder))
            ports.append(begin(rigs[-1], lambda t, leaks=number == 6: 3000 - leaks * t / 10))
            stack.callback(rigs[-1].kill)
        settings = yaml.safe_load(EXAMPLE.read_text()) | {
            "rule_files": [],
            "global": {"scrape_interval": "1s"},
        }
        settings["scrape_configs"][0]["static_configs"] = [
            {"targets": [f"127.0.0.1:{port}" for port in ports]}
        ]
        (tmp_path / "prometheus.yml").write_text(yaml.dump(settings))
        port = free_port()
        options = f"--config.file={tmp_path}/prometheus.yml --storage.tsdb.path={tmp_path}/db --web.listen-address=127.0.0.1:{port}"
        stack.enter_context(Server(port, prometheus, *options.split()))

        def instances(query):
            for rig in rigs:
                rig.run_for(0.1)
            with suppress(OSError):
                found = json.loads(get(port, f"api/v1/query?query={quote(query)}"))["data"][
                    "result"
                ]
                return [series["metric"]["instance"] for series in found]
            return []

        wait_until(lambda: len(instances("pi_regress_fit_slope_per_second")) == 10)
        query = "(pi_regress_fit_slope_per_second + pi_regress_fit_slope_ci95_per_second) * 60 < -3"
        assert instances(query) == [f"127.0.0.1:{ports[6]}"]


def test_what_is_off_is_not_even_imported(rig):
    rig.configure("sensors: {cpu: {driver: cpu}}\ndisplay: none")
    script = f"import sys; from pi_regress.cli import main; main(['run', '--config', '{rig.config_file}', '--for', '0']); print(*sys.modules)"
    modules = subprocess.check_output(
        [sys.executable, "-c", script], cwd=PROJECT, text=True
    ).split()
    assert "pi_regress.runtime.daemon" in modules
    assert not {"paho", "prometheus_client", "numpy", "gpiozero"} & set(modules)
