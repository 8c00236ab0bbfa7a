"""Writes down what passes through drivers, while others open, read and close them."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Self

from biostation.core.config import Config
from biostation.core.errors import BiostationError, DeviceError
from biostation.drivers import Chunk, Driver
from biostation.drivers.tap import Facts, Traffic, Way
from biostation.simulators.recordings.entries import Entry, Session
from biostation.simulators.recordings.writing import EntryWriter, described, new_header

DRAIN_EVERY_S = 0.1  # what a crash of the program can cost
SYNC_EVERY_S = 2.0  # what a power cut can cost

log = logging.getLogger(__name__)


class Recorder:
    """`devices` gives each device's driver, by name and as an object. It records inside its `with` block.

    Each device has a thread of its own, so that compressing one camera's frames, or a slow disk, holds up no other.
    """

    def __init__(
        self,
        path: str | Path,
        devices: Mapping[str, tuple[str, Driver]],
        *,
        encrypt: bool = True,
        config: Config | None = None,
    ) -> None:
        self.path = Path(path)
        self._devices, self._encrypt, self._config = devices, encrypt, config
        self._draining = {name: threading.Lock() for name in devices}
        self._writing = threading.Lock()
        self._stopped = threading.Event()
        self._failure: Exception | None = None
        self._fell_behind: set[str] = set()  # the devices of which it has lost a stretch

    def __enter__(self) -> Self:
        header = new_header({name: described(*device) for name, device in self._devices.items()}, self._config)
        self._writer = EntryWriter(self.path, header, encrypt=self._encrypt)
        self._times_s = dict.fromkeys(self._devices, header.began_s)  # of each device's newest event
        self._drain_all()
        drains = [partial(self._keep_draining, name) for name in self._devices]
        jobs: list[Callable[[], None]] = [self._keep_syncing, *drains]
        self._threads = [threading.Thread(target=job, name="recorder", daemon=True) for job in jobs]
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        for thread in self._threads:
            thread.join()
        self._drain_all()
        with self._failure_kept():
            self._writer.close(whole=not self._failure)
        self.check()

    def add(self, session: Session) -> None:
        self._drain_all()
        with self._failure_kept():
            self._write(Entry(time.monotonic(), "", session))
            self._writer.flush()
        self.check()

    def check(self) -> None:
        """Raises if the recording has stopped by itself."""
        if isinstance(self._failure, OSError):
            cause = f"{self.path}: the recording stopped early: {self._failure.strerror}"
            raise BiostationError(cause, "What was written until then can be read. Make room, and record again.")
        if self._failure:
            raise self._failure

    @contextmanager
    def _failure_kept(self) -> Iterator[None]:
        try:
            yield
        except Exception as failure:  # `check` raises it in the caller's thread
            self._failure = self._failure or failure

    def _keep_syncing(self) -> None:
        with self._failure_kept():
            while not self._stopped.wait(SYNC_EVERY_S):
                self._writer.sync()

    def _keep_draining(self, name: str) -> None:
        while not (self._stopped.wait(DRAIN_EVERY_S) or self._failure):
            self._drain(name)

    def _drain_all(self) -> None:
        for name in self._devices:
            self._drain(name)

    def _drain(self, name: str) -> None:
        with self._draining[name], self._failure_kept():
            entries = self._tapped(name)
            if name not in self._fell_behind and _overflowed(entries):
                self._fell_behind.add(name)
                log.warning("%s has a gap: this computer cannot write all that %s gives", self.path, name)
            while entries:
                self._write(entries.popleft())  # a frame that is written takes no more memory
            self._writer.flush()

    def _write(self, entry: Entry) -> None:
        message = self._writer.message_of(entry)
        with self._writing, self._failure_kept():  # nothing may follow a record that was only half written
            if not self._failure:
                self._writer.write(*message)

    def _tapped(self, name: str) -> deque[Entry]:
        entries: deque[Entry] = deque()
        with suppress(DeviceError):  # its process is being restarted
            for event in self._devices[name][1].tapped():
                if isinstance(event, Traffic):
                    self._times_s[name] = event.time_s
                elif isinstance(event, DeviceError):
                    self._times_s[name] = time.monotonic()
                elif isinstance(event, Chunk) and len(event):
                    self._times_s[name] = max(self._times_s[name], float(event.station_time_s[-1]))
                entries.append(Entry(self._times_s[name], name, event))
        return entries


def _overflowed(entries: deque[Entry]) -> bool:
    """A tap also reports a gap when it is switched on late, but then it gives the device's facts too."""
    missed = entries and isinstance(last := entries[-1].content, Traffic) and last.way is Way.MISSED
    return bool(missed) and not any(isinstance(entry.content, Facts) for entry in entries)
