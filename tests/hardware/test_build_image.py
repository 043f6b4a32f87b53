"""The parts of scripts/build-image that need neither root nor an image."""

import os
import re
import subprocess

import pytest

from tests.conftest import PROJECT

SCRIPT = PROJECT / "scripts/build-image"


@pytest.mark.parametrize(
    ("e2fsprogs", "python", "expected"),
    [
        ("1.46.5", "3.11.2", "e2fsprogs 1.46.5, and 1.47 or newer"),
        ("1.47.0", "3.10.12", "Python 3.10.12, and 3.11 or newer"),
        ("1.47.0", "3.9.2", "Python 3.9.2, and 3.11 or newer"),
        ("1.47.0", "3.11.2", "it went on"),
        ("1.47.2", "3.13.5", "it went on"),
    ],
)
def test_an_old_host_is_refused_before_any_work(tmp_path, e2fsprogs, python, expected):
    tools = dict.fromkeys(("mcopy", "sfdisk", "resize2fs", "xz"), "exit 1") | {
        "id": "echo 0",
        "e2fsck": f"echo 'e2fsck {e2fsprogs} (30-Dec-2021)' >&2",
        "python3": f"echo Python {python}",
        "unshare": "echo it went on >&2",
    }
    for name, body in tools.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "base.img").touch()
    command = [
        "bash",
        "-c",
        SCRIPT.read_text(),
        SCRIPT,
        tmp_path / "base.img",
        tmp_path / "out.img",
    ]
    path = {"PATH": f"{tmp_path}:{os.defpath}"}
    result = subprocess.run(command, env=path, capture_output=True, text=True)
    assert expected in result.stderr and (result.returncode == 0) == (expected == "it went on")


@pytest.mark.parametrize(
    ("file", "setting", "expected"),
    [
        (
            "usr/lib/systemd/system.conf.d/40-rpi-enable-watchdog.conf",
            "RuntimeWatchdogSec=1m",
            "1m",
        ),
        ("etc/systemd/system.conf", "RuntimeWatchdogSec=off", "off"),
        ("etc/systemd/system.conf", "#RuntimeWatchdogSec=off", "14"),
    ],
)
def test_a_watchdog_setting_is_left_alone(tmp_path, file, setting, expected):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(f"[Manager]\n{setting}\n")
    function = re.search(r"(?ms)^enable_watchdog\(\).*?^}", SCRIPT.read_text())[0]
    subprocess.run(["bash", "-ec", f'{function}; enable_watchdog "$0"', tmp_path], check=True)
    text = "".join(path.read_text() for path in tmp_path.rglob("*.conf"))
    assert re.findall("(?m)^RuntimeWatchdogSec=(.*)", text) == [expected]
