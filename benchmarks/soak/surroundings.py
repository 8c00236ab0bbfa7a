"""What the station depends on and the soak takes away: a broker and a disk, both the soak's own."""

import os
import resource
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import psutil

from benchmarks.soak.station_process import wait_for
from biostation.edge.mqtt.address import LOOPBACK

DISK_MEGABYTES = 128
MOSQUITTO = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")


class Broker:
    """A real Mosquitto, which forgets everything when it is killed."""

    def __init__(self, scratch: Path) -> None:
        self._reservation = socket.socket()  # keeps the port from other programs while the broker is down
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind((LOOPBACK, 0))
        self.port: int = self._reservation.getsockname()[1]
        self._configuration = scratch / "mosquitto.conf"
        self._configuration.write_text(
            f"listener {self.port} {LOOPBACK}\nallow_anonymous true\nset_tcp_nodelay true\nlog_dest none\n"
        )

    def __enter__(self) -> Self:
        self._start()
        return self

    def __exit__(self, *_: object) -> None:
        self._kill()
        self._reservation.close()

    @contextmanager
    def down(self) -> Iterator[None]:
        self._kill()
        try:
            yield
        finally:
            self._start()

    def _start(self) -> None:
        self._process = subprocess.Popen([MOSQUITTO or "mosquitto", "-c", self._configuration])
        wait_for("Mosquitto", self._listens)

    def _listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, self.port)) == 0

    def _kill(self) -> None:
        self._process.kill()
        self._process.wait()


class Disk:
    """For root, a small tmpfs that really fills. For others, a limit on the size of the station's files."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.mounted = False

    def __enter__(self) -> Self:
        self.folder.mkdir()
        if os.geteuid() == 0:
            mount = ["mount", "-t", "tmpfs", "-o", f"size={DISK_MEGABYTES}m,mode=700", "tmpfs", str(self.folder)]
            self.mounted = subprocess.run(mount, capture_output=True).returncode == 0  # a container's root may not
        return self

    def __exit__(self, *_: object) -> None:
        if self.mounted:
            subprocess.run(["umount", "--lazy", self.folder], check=True)

    @contextmanager
    def full(self, station: psutil.Process) -> Iterator[None]:
        with self._filled() if self.mounted else _unable_to_write(station):
            yield

    @contextmanager
    def _filled(self) -> Iterator[None]:
        filler = self.folder / "filler"
        try:
            with filler.open("wb", buffering=0) as file, suppress(OSError):
                for _ in range(DISK_MEGABYTES + 1):
                    file.write(bytes(2**20))
            yield
        finally:
            filler.unlink()


@contextmanager
def _unable_to_write(station: psutil.Process) -> Iterator[None]:
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    with suppress(psutil.NoSuchProcess):
        station.rlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        yield
    finally:
        with suppress(psutil.NoSuchProcess):
            station.rlimit(resource.RLIMIT_FSIZE, usual)
