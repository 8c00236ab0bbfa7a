"""Imports the drivers once, and forks a process for each socket that the station sends it.

The standard library's fork server would import the station's main module in each child, and Numba with it, and its
children outlive a station that is killed.
"""

import ctypes
import gc
import importlib
import os
import signal
import socket
import sys
from contextlib import suppress
from typing import NoReturn

from biostation.drivers.hosting.channel import Channel
from biostation.drivers.hosting.host import Host

PID_BYTES = 4
PR_SET_PDEATHSIG = 1


def serve(control: socket.socket, modules: list[str]) -> None:
    """Until the station's end of `control` closes, however that comes about."""
    for module in modules:
        importlib.import_module(module)
    gc.freeze()  # or the collector would write to the shared pages, and so copy them
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the system reaps the children
    server_pid = os.getpid()
    with suppress(ConnectionError):
        while descriptors := socket.recv_fds(control, 1, 1)[1]:
            with socket.socket(fileno=descriptors[0]) as end:
                if (pid := os.fork()) == 0:
                    control.close()
                    _be_host(end, server_pid)
            control.sendall(pid.to_bytes(PID_BYTES))


def _be_host(end: socket.socket, server_pid: int) -> NoReturn:
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        end.set_inheritable(False)
        if (
            sys.platform == "linux"
        ):  # reaches a process that is stopped or stuck, which would never see its socket close
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() == server_pid:
            Host(Channel(end)).run()
    finally:
        os._exit(0)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2:])
