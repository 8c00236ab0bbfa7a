"""Keeps one driver open and drained, and serves it to the station."""

import os
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from biostation.core.errors import BiostationError, DeviceError, Fault
from biostation.drivers import Chunk, Driver
from biostation.drivers.hosting.backoff import Backoff
from biostation.drivers.hosting.channel import (
    BROKEN,
    Call,
    Channel,
    Failed,
    Opened,
    Prompt,
    Reply,
    Streaming,
    Target,
    Vitals,
)
from biostation.drivers.hosting.meter import Meter
from biostation.drivers.hosting.setup import Setup

HEARTBEAT_S = 0.25
CALL_CHECK_S = 0.02
POLL_CHECK_S = 2.0
FAREWELL_S = 1.5  # for the driver to switch its device off and disconnect


class Host:
    """Tries until the device works, and ends at its first fault after that: native libraries recover badly."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._setup: Setup = channel.receive()
        self._driver: Driver | None = None  # once it works
        self._meter = Meter()
        self._streaming = False
        self._step_began_s = time.monotonic()
        self._stream_calls: queue.SimpleQueue[Call] = queue.SimpleQueue()
        self._unit_calls = ThreadPoolExecutor(1)
        self._dismissed = threading.Event()

    def run(self) -> None:
        _in_background(self._listen)
        _in_background(self._beat)
        backoff = Backoff()
        while not (self._driver or self._dismissed.is_set()):
            began_s = self._step_began_s = time.monotonic()
            self._try_device()
            if not self._driver:
                self._dismissed.wait(began_s + backoff.next_pause_s() - time.monotonic())

    def _try_device(self) -> None:
        driver = None
        try:
            driver = self._setup.make_driver()
            driver.label, driver.corrections = self._setup.label, self._setup.corrections
            driver.open()
            self._await_first_reading(driver)
            self._driver = driver
            identity = driver.serial_number, driver.native_rate_hz
            self._tell(Opened(driver.device_model, driver.usual_rate_hz, driver.battery_percent, *identity))
            self._pump(driver)
        except Exception as error:
            self._tell(Failed(_as_fault(error)))
        finally:
            if driver:
                driver.close()

    def _await_first_reading(self, driver: Driver) -> None:
        """A port opens whether or not anything is behind it."""
        while driver.longest_silence_s is not None and not self._dismissed.is_set():
            if (chunk := driver.read(HEARTBEAT_S)) is not None:
                self._meter.count(chunk)
                return

    def _pump(self, driver: Driver) -> None:
        while not self._dismissed.is_set():
            if (chunk := driver.read(CALL_CHECK_S)) is not None:
                self._pass_on(chunk)
            if not self._stream_calls.empty():
                call = self._stream_calls.get()
                value = getattr(driver, call.method)()
                while (chunk := driver.read(0)) is not None:
                    self._pass_on(chunk)
                self._tell(Reply(call.number, value))
            if time.monotonic() - self._step_began_s > POLL_CHECK_S:
                driver.catch_up()  # raises if the driver's own thread hangs, or a quiet pen no longer answers
                self._step_began_s = time.monotonic()

    def _pass_on(self, chunk: Chunk) -> None:
        self._meter.count(chunk)
        if self._streaming:
            self._tell(chunk)

    def _listen(self) -> None:
        with suppress(*BROKEN):
            while True:
                match self._channel.receive():
                    case Streaming(wanted):
                        self._streaming = wanted
                    case Call(target=Target.STREAM) as call:
                        self._stream_calls.put(call)
                    case Call(target=Target.UNIT) as call:
                        self._unit_calls.submit(self._answer, call, self._driver)
                    case Call(target=Target.SETUP) as call:
                        _in_background(partial(self._answer, call, self._setup))
        self._dismissed.set()
        time.sleep(FAREWELL_S)
        os._exit(0)

    def _answer(self, call: Call, target: object) -> None:
        prompt = [partial(self._tell, Prompt(call.number))] if call.prompts else []
        try:
            reply = Reply(call.number, getattr(target, call.method)(*call.arguments, *prompt))
        except Exception as error:
            reply = Reply(call.number, error=error if isinstance(error, BiostationError) else _as_fault(error))
        self._tell(reply)

    def _beat(self) -> None:
        while not self._dismissed.wait(HEARTBEAT_S):
            battery_percent = self._driver.battery_percent if self._driver else None
            busy_s = time.monotonic() - self._step_began_s
            self._tell(Vitals(*self._meter.rate(), self._meter.age_s(), self._meter.lost, battery_percent, busy_s))

    def _tell(self, message: object) -> None:
        with suppress(OSError):  # the station has gone, which the listener finds too
            self._channel.send(message)


def _in_background(job: Callable[[], None]) -> None:
    threading.Thread(target=job, daemon=True).start()


def _as_fault(error: Exception) -> DeviceError:
    if isinstance(error, DeviceError):
        return error
    if isinstance(error, BiostationError):
        return DeviceError(Fault.PROTOCOL, error.cause, error.remedy)
    cause = f"The driver failed with {type(error).__name__}"  # its message could quote readings
    return DeviceError(Fault.PROTOCOL, cause, "Switch the device off and on. If this repeats, report it as a bug.")
