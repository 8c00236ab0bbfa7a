"""Records a home's devices."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from biostation.core.errors import DeviceError, InputError
from biostation.core.progress import Notice, no_notice
from biostation.drivers import Driver
from biostation.edge.verifier.home import config_of
from biostation.simulators.recordings import Recorder
from biostation.workflows.devices import configured, reserved

CHECK_S = 0.1
REOPEN_EVERY_S = 1.0
LONGEST_S = 12 * 3600.0
OPENING_S = 600.0


def record(
    home: Path,
    path: Path,
    devices: Sequence[str] = (),
    *,
    seconds: float | None = None,
    encrypt: bool = True,
    stopped: Callable[[], bool] = lambda: False,
    notice: Notice = no_notice,
) -> None:
    """These devices, or all, for `seconds` or until `stopped`. A fault is recorded, and the device is opened again."""
    seconds = LONGEST_S if seconds is None else seconds
    if not 0 < seconds <= LONGEST_S:
        raise InputError(f"A recording cannot last {seconds:g} s", f"Give more than 0 and at most {LONGEST_S:g}.")
    known = configured(home)
    if not (names := list(dict.fromkeys(devices or known))):
        raise InputError(f"{home} has no devices", "Run `biostation setup`, or name another home with --home.")
    with ExitStack() as resources:
        drivers = {
            name: resources.enter_context(reserved(home, name, "a recording", for_s=seconds + OPENING_S)).driver
            for name in names
        }
        listed = {name: (known[name].driver, driver) for name, driver in drivers.items()}
        with Recorder(path, listed, encrypt=encrypt, config=config_of(home)) as recorder:
            _keep_streaming(drivers, recorder, seconds, stopped, notice)


def _keep_streaming(
    drivers: Mapping[str, Driver], recorder: Recorder, seconds: float, stopped: Callable[[], bool], notice: Notice
) -> None:
    """The seconds count from when every device has been tried. If none opens, the first one's fault is raised."""
    streams = [_Stream(name, driver, notice) for name, driver in drivers.items()]
    for stream in streams:
        stream.tend()
    if all(stream.fault for stream in streams) and (fault := streams[0].fault):
        raise DeviceError(fault.fault, fault.cause, f"{fault.remedy} {recorder.path} holds what was said to it.")
    notice(f"Recording {', '.join(drivers)} into {recorder.path}. Ctrl-C ends it.")
    end_s = time.monotonic() + seconds
    while not stopped() and (left_s := end_s - time.monotonic()) > 0:
        time.sleep(min(CHECK_S, left_s))
        recorder.check()
        for stream in streams:
            stream.tend()


class _Stream:
    def __init__(self, name: str, driver: Driver, notice: Notice) -> None:
        self._name, self._driver, self._notice = name, driver, notice
        self._open_at_s = -math.inf
        self.fault: DeviceError | None = None

    def tend(self) -> None:
        """Keeps it open, and its buffer empty: the recorder has a copy."""
        try:
            if self._open_at_s <= time.monotonic():
                self._driver.open()
                self._open_at_s, self.fault = math.inf, None
            while not self.fault and self._driver.read(0) is not None:
                pass
        except DeviceError as fault:
            if not self.fault:
                self._notice(f"{self._name}: {fault}")
            self._open_at_s, self.fault = time.monotonic() + REOPEN_EVERY_S, fault
