"""Real servers on loopback, for as long as a test needs them."""

import os
import shutil
import socket
import subprocess

import pytest

from tests.rig import wait_until


def program(name):
    return shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin") or pytest.skip(
        f"{name} is not installed"
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Server:
    def __init__(self, port, *command):
        self.port, self._command = port, command

    def __enter__(self):
        self.process = subprocess.Popen(self._command, stderr=subprocess.DEVNULL)
        wait_until(lambda: is_listening(self.port))
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
