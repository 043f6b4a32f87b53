import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from pi_regress.cli import main
from pi_regress.storage import damage
from tests.rig import Rig

PROJECT = Path(__file__).parent.parent


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    fail_if_skipped_in_ci((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    fail_if_skipped_in_ci((yield).get_result())


def fail_if_skipped_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"no test may skip in CI: {report.longrepr}"


@pytest.fixture
def rig(tmp_path):
    rig = Rig(tmp_path)
    yield rig
    if hasattr(rig, "daemon"):
        rig.kill()


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run a command in this process."""
    monkeypatch.setenv("PI_REGRESS_DEBUG", "1")

    def run(*arguments):
        damage.reported.clear()
        code = main([str(argument) for argument in arguments])
        return Outcome(code, *capsys.readouterr())

    return run


@pytest.fixture
def spawn():
    """Start a command as a process of its own, on simulated chips under smbus2."""
    processes = []

    def start(*arguments, **environment):
        command = [sys.executable, "-m", "tests.on_fake_ioctl", *map(str, arguments)]
        options = {"cwd": PROJECT, "env": os.environ | environment, "text": True}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        processes.append(subprocess.Popen(command, **options, **pipes))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def shared_data():
    folder = PROJECT.parent / "shared/data"
    if not folder.is_dir():
        pytest.skip("the reference data is not beside the project")
    return folder
