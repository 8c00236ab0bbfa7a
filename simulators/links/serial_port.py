"""The device's end of a serial port."""

import fcntl
import os
import select
import termios
import threading
import tty
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from biostation.core.settings.simulator import FaultKind
from biostation.simulators.links.outlet import CLOSE_CHECK_S, Outlet
from biostation.simulators.links.place import new_place, occupied

UNWRITABLE = "/proc/sys/kernel/ostype"  # unlike a port without permissions, it refuses root too


class PseudoTerminal:
    """A port at `path`, there inside its `with` block. `on_receive` gets what the driver writes, in any pieces."""

    def __init__(self, on_receive: Callable[[bytes], None] | None = None) -> None:
        self._on_receive = on_receive
        self._refusal: FaultKind | None = None
        self.path = str(new_place("port"))

    def refusing(self, refusal: FaultKind | None) -> Self:
        self._refusal = refusal
        return self

    def __enter__(self) -> Self:
        self._closing = threading.Event()
        with ExitStack() as resources:
            device_end, driver_end = os.openpty()
            resources.callback(os.close, driver_end)  # held, so that the port outlives a driver that closes it
            tty.setraw(driver_end)
            if self._refusal is FaultKind.BUSY:
                fcntl.flock(driver_end, fcntl.LOCK_EX)
            self._outlet = Outlet(os.dup(device_end))
            resources.callback(os.close, device_end)
            if self._on_receive:
                listener = threading.Thread(
                    target=self._listen, args=(device_end, self._on_receive), name="simulated port", daemon=True
                )
                listener.start()
                resources.callback(listener.join)
            resources.callback(self._outlet.close)
            resources.callback(self._closing.set)
            # The system hands a pseudo-terminal's own name on to the next program; this one goes with the device.
            resources.enter_context(occupied(link := Path(self.path)))
            link.symlink_to(UNWRITABLE if self._refusal is FaultKind.DENIED else os.ttyname(driver_end))
            self._driver_end = driver_end
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def write(self, data: bytes) -> None:
        self._outlet.write(data)

    def runs_at(self, baud: int) -> bool:
        """Whether the driver chose this speed. A pseudo-terminal itself carries bytes at any."""
        return bool(termios.tcgetattr(self._driver_end)[tty.OSPEED] == getattr(termios, f"B{baud}"))

    def _listen(self, device_end: int, on_receive: Callable[[bytes], None]) -> None:
        while not self._closing.is_set():
            if select.select([device_end], [], [], CLOSE_CHECK_S)[0]:
                on_receive(os.read(device_end, 4096))
