"""A station in a process of its own, with this end of its notification socket."""

import json
import os
import secrets
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import httpx

from tests.running_station import FREE_PORTS
from tests.systemd.units import ROOT

BIOSTATION = [sys.executable, "-P", "-c", "from biostation.cli import main; main()"]
PATIENCE_S = 120


def home_with(folder, config=FREE_PORTS):
    folder.mkdir()
    (folder / "station.toml").write_text(config)
    return folder


def run_command(home):
    return [*BIOSTATION, "run", "--json", "--home", home]


@dataclass
class StationProcess:
    process: subprocess.Popen
    notifications: socket.socket

    @cached_property
    def addresses(self):
        line = self.process.stdout.readline()
        assert line, "the station ended before it was ready"
        return json.loads(line)

    def hears(self, beginning):
        while not (message := self.notifications.recv(4096).decode()).startswith(beginning):
            pass
        return message

    def get(self, path):
        return httpx.get(self.addresses["console"] + path, timeout=PATIENCE_S, trust_env=False)

    def health(self):
        return self.get("/health").json()


@contextmanager
def started(command, stderr=None, **environment):
    name = f"biostation-{secrets.token_hex(8)}"
    environment = os.environ | {"NOTIFY_SOCKET": f"@{name}"} | environment
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notifications:
        notifications.bind(f"\0{name}")
        notifications.settimeout(PATIENCE_S)
        with subprocess.Popen(
            command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=stderr, text=True
        ) as process:
            try:
                yield StationProcess(process, notifications)
            finally:
                process.kill()
