"""Writes down what passes through drivers, while others open, read and close them."""

import itertools
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

from biostation.core.config import Config
from biostation.core.errors import BiostationError, DeviceError
from biostation.drivers import Chunk, Driver
from biostation.drivers.tap import Traffic
from biostation.simulators.recordings.entries import Entry, Session
from biostation.simulators.recordings.writing import EntryWriter, described, new_header

DRAIN_EVERY_S = 0.1  # what a crash of the program can cost
SYNC_EVERY_S = 2.0  # what a power cut can cost


class Recorder:
    """`devices` gives each device's driver, by name and as an object. It records inside its `with` block."""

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
        self._writing = threading.Lock()
        self._stopped = threading.Event()
        self._failure: Exception | None = None

    def __enter__(self) -> Self:
        header = new_header({name: described(*device) for name, device in self._devices.items()}, self._config)
        self._writer = EntryWriter(self.path, header, encrypt=self._encrypt)
        self._times_s = dict.fromkeys(self._devices, header.began_s)  # of each device's newest event
        self._synced_s = header.began_s
        self._drain()
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._thread.join()
        self._drain()
        try:
            self._writer.close(whole=not self._failure)
        except OSError as error:
            self._failure = self._failure or error
        self.check()

    def add(self, session: Session) -> None:
        self._drain(Entry(time.monotonic(), "", session))
        self.check()

    def check(self) -> None:
        """Raises if the recording has stopped by itself."""
        if isinstance(self._failure, OSError):
            cause = f"{self.path}: the recording stopped early: {self._failure.strerror}"
            raise BiostationError(cause, "What was written until then can be read. Make room, and record again.")
        if self._failure:
            raise self._failure

    def _run(self) -> None:
        while not self._stopped.wait(DRAIN_EVERY_S):
            self._drain()

    def _drain(self, *more: Entry) -> None:
        with self._writing:
            if self._failure:
                return
            try:
                for entry in itertools.chain(itertools.chain.from_iterable(map(self._tapped, self._devices)), more):
                    self._writer.add(entry)
                if due := time.monotonic() - self._synced_s > SYNC_EVERY_S:
                    self._synced_s = time.monotonic()
                self._writer.flush(to_disk=due)
            except Exception as failure:  # `check` raises it in the caller's thread
                self._failure = failure

    def _tapped(self, name: str) -> list[Entry]:
        entries = []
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
