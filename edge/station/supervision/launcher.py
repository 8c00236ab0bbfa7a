"""Starts device processes, through a fork server that is itself restarted when need be."""

import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable

import psutil

from biostation.drivers.hosting import fork_server

START_DEADLINE_S = 30.0
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}  # so it can fork


class Launcher:
    def __init__(self, modules: Iterable[str]) -> None:
        self._modules = sorted(set(modules))
        self._launching = threading.Lock()
        self._control: socket.socket
        self._scratch: tempfile.TemporaryDirectory[str]  # a process that is killed cannot clear up after itself
        self.server: subprocess.Popen[bytes] | None = None

    def launch(self) -> tuple[psutil.Process, socket.socket]:
        """The new process and our end of its socket. Raises OSError or psutil.Error."""
        with self._launching:
            if self.server is None or self.server.poll() is not None:
                self._start_server()
            ours, theirs = socket.socketpair()
            try:
                with theirs:
                    return psutil.Process(self._fork(theirs)), ours
            except BaseException:
                ours.close()
                raise

    def close(self) -> None:
        """Every device process ends with the server."""
        if self.server:
            self._control.close()
            self.server.kill()
            self.server.wait()
            self.server = None
            self._scratch.cleanup()

    def _fork(self, end: socket.socket) -> int:
        try:
            socket.send_fds(self._control, [b"+"], [end.fileno()])
            if not (pid := self._control.recv(fork_server.PID_BYTES)):
                raise ConnectionResetError
        except OSError:
            self.close()
            raise
        return int.from_bytes(pid)

    def _start_server(self) -> None:
        self.close()
        self._control, theirs = socket.socketpair()
        self._control.settimeout(START_DEADLINE_S)
        self._scratch = tempfile.TemporaryDirectory(prefix="biostation-", ignore_cleanup_errors=True)
        paths = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "TMPDIR": self._scratch.name}
        with theirs:
            self.server = subprocess.Popen(
                [sys.executable, "-P", "-m", fork_server.__name__, str(theirs.fileno()), *self._modules],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env={**os.environ, **ONE_THREAD, **paths},
                start_new_session=True,  # Ctrl-C is for the station, which then closes its devices in order
            )
