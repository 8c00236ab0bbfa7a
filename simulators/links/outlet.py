"""A file descriptor that one thread writes to and another may close."""

import os
import select
import threading

CLOSE_CHECK_S = 0.02


class Outlet:
    def __init__(self, descriptor: int) -> None:
        os.set_blocking(descriptor, False)
        self._descriptor = descriptor
        self._in_use = threading.Lock()
        self._closed = False
        self.full_s = 0.0  # waited in vain for the other end, without the time in which this process did not run

    def write(self, data: bytes) -> None:
        """Waits while the other end is full, so that nothing is lost, and gives up when closed."""
        unsent = memoryview(data)
        with self._in_use:
            while unsent and not self._closed:
                try:
                    unsent = unsent[os.write(self._descriptor, unsent) :]
                except BlockingIOError:
                    if not any(select.select([], [self._descriptor], [], CLOSE_CHECK_S)):
                        self.full_s += CLOSE_CHECK_S

    def close(self) -> None:
        self._closed = True
        with self._in_use:
            os.close(self._descriptor)
