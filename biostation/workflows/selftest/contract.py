"""What every driver promises. A clause returns what it saw, or raises Breach or CannotTest."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeAlias

import numpy as np

from biostation.core.errors import DeviceError, Fault, InputError
from biostation.core.samples import Audio, DepthImage, GazeTrace, Image, Motion, PenTrace, Sample
from biostation.drivers import Chunk, make_driver
from biostation.drivers.chunk import series_length
from biostation.drivers.polled import PolledDriver
from biostation.workflows.selftest.subject import Breach, CannotTest, Subject, read_until, require

Clause: TypeAlias = Callable[[Subject], str]

SOME_CHUNKS = 10
EARLIEST_S, LATEST_S = 1.0, 0.1  # by which a reading's time may miss the span in which it was read
GRAVITY_G = 0.7, 1.3  # as a device reads it that lies still or is carried
FARTHEST_MM = 70_000
BACKLOG_S = 0.3
DROPPED_S = 0.5  # longer than any protocol needs to show a loss
DROPPED_EVENTS = 7
CORRUPTED_S = 0.5
QUICK_SILENCE_S = 0.2
THREAD_END_S = 1.0


def opens_and_names_itself(subject: Subject) -> str:
    with subject.driver as driver:
        require(driver.trait and driver.device_model, "It names no trait or no model")
        read_until(driver, lambda chunks: chunks or not subject.streams)
        return f"{driver.device_model}, serial number {driver.serial_number or 'unknown'}"


def refuses_an_unknown_setting(subject: Subject) -> str:
    try:
        make_driver(subject.setup.driver, {**dict(subject.driver.settings), "colour_of_cable": "red"})
    except InputError as error:
        require("colour_of_cable: unknown key" in error.cause, "The refusal does not name the setting")
        return "by name"
    raise Breach("A setting that does not exist was taken")


def gives_physical_units(subject: Subject) -> str:
    with subject.driver:
        samples = [chunk.sample for chunk in subject.readings(SOME_CHUNKS)]
    for sample in samples:
        arrays = [value for value in vars(sample).values() if isinstance(value, np.ndarray)]
        require(all(np.isfinite(values).all() for values in arrays), "A reading is not finite")
        _require_range(sample)
    if motions := [sample.acceleration_g for sample in samples if isinstance(sample, Motion)]:
        gravity_g = np.median(np.linalg.norm(np.concatenate(motions), axis=1))
        require(GRAVITY_G[0] < gravity_g < GRAVITY_G[1], f"Gravity reads {gravity_g:.2f} g, so the scale is wrong")
        return f"gravity reads {gravity_g:.2f} g"
    return type(samples[0]).__name__


def times_readings_on_the_station_clock(subject: Subject) -> str:
    with subject.driver:
        began_s = time.monotonic()
        chunks = subject.readings(SOME_CHUNKS)
    station_s = np.concatenate([chunk.station_time_s for chunk in chunks])
    require((np.diff(station_s) > 0).all(), "The station times do not increase")
    require(began_s - EARLIEST_S < station_s[0], f"A reading is dated {began_s - station_s[0]:.1f} s before the start")
    require(station_s[-1] < time.monotonic() + LATEST_S, "A reading is dated in the future")
    require(all(series_length(chunk.sample) in (len(chunk), None) for chunk in chunks), "A reading has no time")
    own_s = [chunk.sample.time_s for chunk in chunks if isinstance(chunk.sample, Motion | PenTrace | GazeTrace)]
    require(not own_s or (np.diff(np.concatenate(own_s)) > 0).all(), "The device's own times do not increase")
    return f"{len(station_s)} in order"


def drops_what_came_before_a_capture(subject: Subject) -> str:
    with subject.driver as driver, subject.in_use():
        read_until(driver, any)
        time.sleep(BACKLOG_S)
        dropped_s = time.monotonic()
        driver.drop_stale()
        driver.catch_up()
        later = read_until(driver, lambda chunks: chunks or subject.needs_person) + _waiting(subject)
    require(all((chunk.station_time_s >= dropped_s).all() for chunk in later), "An earlier reading was handed out")
    return "nothing earlier came"


def reopens_and_leaves_no_thread(subject: Subject) -> str:
    """`close` gives up on a thread that hangs, so a slow close shows here as a leak."""
    for _ in range(2):
        with _no_thread_left(), subject.driver as driver:
            if subject.setup.simulated or not subject.needs_person:
                subject.readings(1)
            driver.catch_up()
    require(_fault_of(lambda: driver.read(0)) is Fault.ABSENT, "A closed driver does not say that it is closed")
    return "twice"


def reports_an_unplug(subject: Subject) -> str:
    subject.switch()
    with subject.driver as driver:
        with subject.unplugged():
            began_s = time.monotonic()
            fault = _fault_of(lambda: read_until(driver, lambda _: False, "No fault was reported"))
            took_s = time.monotonic() - began_s
            driver.close()
            with _no_thread_left():
                at_opening = _fault_of(driver.open)
        subject.open_when_back()
    # A device behind an adapter or a radio that keeps its own power can only fall silent.
    expected = (Fault.ABSENT,) if subject.setup.simulated else (Fault.ABSENT, Fault.SILENT)
    require(fault in expected and at_opening in expected, f"It was reported as {fault}, and at opening as {at_opening}")
    return f"{fault} after {took_s:.1f} s"


def reports_a_stall(subject: Subject) -> str:
    simulator, driver = subject.simulator, subject.driver
    if not subject.streams:
        raise CannotTest("it says nothing at rest")
    with driver:
        read_until(driver, bool)
        usual_s, driver.longest_silence_s = driver.longest_silence_s, QUICK_SILENCE_S
        simulator.inject("stall")
        try:
            fault = _fault_of(lambda: read_until(driver, lambda _: False, "No fault was reported"))
        finally:
            driver.longest_silence_s = usual_s
            simulator.restore("stall")  # a native library may be stuck in its read until the device speaks again
    require(fault is Fault.SILENT, f"It was reported as {fault}")
    return str(fault)


def counts_lost_packets(subject: Subject) -> str:
    simulator = subject.simulator
    if isinstance(subject.driver, PolledDriver):
        raise CannotTest("it only answers questions")
    count = math.ceil(DROPPED_S / simulator.period_s) if simulator.period_s else DROPPED_EVENTS
    with subject.driver as driver:
        read_until(driver, lambda chunks: chunks or not subject.streams)
        simulator.drop_packets(count, after=5)
        with subject.in_use():
            last = read_until(driver, lambda chunks: chunks and chunks[-1].lost, "No loss was reported")[-1]
    require(not last.lost_is_exact or last.lost % count == 0, f"{count} packets were lost, and it says {last.lost}")
    return f"{last.lost} readings for {count} packets" + ("" if last.lost_is_exact else ", estimated")


def survives_corrupt_packets(subject: Subject) -> str:
    """It may give up with a fault of the device, but never with an error of its own."""
    simulator = subject.simulator
    with subject.driver as driver:
        simulator.inject("corrupt", 0.5)
        try:
            with suppress(DeviceError), subject.in_use():
                ends_s = time.monotonic() + CORRUPTED_S
                read_until(driver, lambda _: time.monotonic() > ends_s)
        finally:
            simulator.restore("corrupt")
        subject.open_when_back()
        subject.readings(1)
    return "it reads again"


CONTRACT: tuple[Clause, ...] = (
    opens_and_names_itself,
    refuses_an_unknown_setting,
    gives_physical_units,
    times_readings_on_the_station_clock,
    drops_what_came_before_a_capture,
    reopens_and_leaves_no_thread,
    reports_an_unplug,
    reports_a_stall,
    counts_lost_packets,
    survives_corrupt_packets,
)


def _require_range(sample: Sample) -> None:
    match sample:
        case Audio(waveform):
            require(np.abs(waveform).max() <= 1, "The sound goes beyond full scale")
        case Image(pixels):
            require(
                pixels.dtype == np.uint8 and pixels.shape[2:] in ((), (3,)), "It is no 8-bit grey or colour picture"
            )
        case DepthImage(depth_mm):
            require(0 <= depth_mm.min() <= depth_mm.max() < FARTHEST_MM, "The distances are not millimetres")
        case PenTrace(pressure=pressure) if pressure is not None:
            require(0 <= pressure.min() <= pressure.max() <= 1, "The pressure is not a share of the greatest")


def _waiting(subject: Subject) -> list[Chunk]:
    return list(iter(lambda: subject.driver.read(0), None))


def _fault_of(action: Callable[[], object]) -> Fault:
    try:
        action()
    except DeviceError as error:
        require(error.remedy.endswith(".") and not error.cause.endswith("."), "Its fault lacks a cause or a remedy")
        return error.fault
    raise Breach("No fault was reported")


@contextmanager
def _no_thread_left() -> Iterator[None]:
    before = set(threading.enumerate())
    yield
    for thread in set(threading.enumerate()) - before:
        with suppress(RuntimeError):  # a native library's, which Python only heard of
            thread.join(THREAD_END_S)
            require(not thread.is_alive(), f"The thread {thread.name!r} is left running")
