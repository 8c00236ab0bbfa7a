"""Listens to every device of a desk at once, beside whatever else uses them."""

import threading
import time
from collections import deque
from contextlib import ExitStack
from statistics import fmean
from typing import Literal, Self

import psutil

from biostation.calibration.diagnosis.figures import Figures, Note, delays, figures_of, note_of, spans_time
from biostation.core.errors import Fault
from biostation.core.samples import Audio
from biostation.core.validation import Strict
from biostation.drivers.chunk import Chunk
from biostation.edge.station.health import DeviceHealth, DeviceState
from biostation.edge.station.supervision import SupervisedDesk
from biostation.edge.verifier.decision import Origin

SETTLING_S = 0.5  # what a link held before the device was opened comes in a rush
TICK_S = 0.05
MOST_PLOTTED = 300
FLAPPING_RESTARTS = 2
LONGEST_START_S = 30.0


class Outage(Strict):
    fault: Fault
    cause: str
    remedy: str


class DeviceSurvey(Strict):
    health: DeviceHealth
    origin: Origin
    device_model: str
    was_opened: bool = False  # and so has told what follows
    serial_number: str | None = None
    usual_rate_hz: float | None = None
    native_rate_hz: float | None = None
    outage: Outage | None = None
    complete: bool = True  # whether it has been heard for long enough
    figures: tuple[Figures, ...] = ()  # of the whole time, and of each half of it; none for a device that is quiet
    delays_ms: tuple[tuple[float, float], ...] = ()  # against seconds


class Load(Strict):
    """What this computer was doing meanwhile, so that its delays are not blamed on a device."""

    lateness_s: float = 0.0  # the longest that it kept a thread waiting
    busy_share: float = 0.0  # of its processors' time


class Survey(Strict):
    format: Literal[1] = 1
    taken_s: float  # time.monotonic()
    load: Load
    devices: tuple[DeviceSurvey, ...]
    broker_healthy: bool | None = None  # known only to a service

    @property
    def complete(self) -> bool:
        return all(device.complete for device in self.devices)


class Listening:
    """Inside its `with` block, `survey` tells of the last `window_s` seconds."""

    def __init__(self, desk: SupervisedDesk, window_s: float) -> None:
        self._desk, self._window_s = desk, window_s
        self._notebooks = {device: _Notebook(window_s) for device in desk.drivers}
        self._restarts = {device: health.restarts for device, health in desk.health().items()}
        self._ticks = deque([(0.0, 0.0)], maxlen=round(window_s / TICK_S))  # lateness and busy share
        self._began_s = time.monotonic()
        self._closing = threading.Event()
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        for device, notebook in self._notebooks.items():
            self._resources.enter_context(self._desk.overheard(device, notebook))
        threading.Thread(target=self._watch_load, name="load", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._resources.close()

    def survey(self) -> Survey:
        devices = tuple(map(self._of_device, self._notebooks))
        lateness_s, busy_shares = zip(*self._ticks.copy(), strict=True)
        load = Load(lateness_s=max(lateness_s), busy_share=fmean(busy_shares))
        return Survey(taken_s=time.monotonic(), load=load, devices=devices)

    def await_survey(self) -> Survey:
        while not (survey := self.survey()).complete:
            time.sleep(SETTLING_S)
        return survey

    def _of_device(self, device: str) -> DeviceSurvey:
        condition, now_s = self._desk.condition(device), time.monotonic()
        health, opened_s, told = condition.health, condition.opened_s, condition.description
        listened_s = now_s - self._began_s
        since_s = now_s if opened_s is None else max(opened_s, self._began_s) + SETTLING_S
        steady, overdue = now_s - since_s >= self._window_s, listened_s > self._window_s + LONGEST_START_S
        flaps = health.restarts - self._restarts[device] >= FLAPPING_RESTARTS
        idle = health.state in (DeviceState.ASLEEP, DeviceState.LENT)
        down = not (steady or idle) and (opened_s is None or flaps or overdue)
        failure = condition.last_failure if down else None
        # A device that has only just failed may be back in a moment.
        lasting = (listened_s if flaps else now_s - self._notebooks[device].heard_s) >= self._window_s
        notes = [] if failure else self._notebooks[device].since(max(since_s, now_s - self._window_s))
        return DeviceSurvey(
            health=health,
            origin=self._desk.origin_of(device),
            device_model=condition.device_model,
            was_opened=told is not None,
            serial_number=told.serial_number if told else None,
            usual_rate_hz=told.usual_rate_hz if told else None,
            native_rate_hz=told.native_rate_hz if told else None,
            outage=Outage(fault=failure.fault, cause=failure.cause, remedy=failure.remedy) if failure else None,
            complete=overdue or (lasting if failure else steady or idle),
            figures=_whole_and_halves(notes),
            delays_ms=_plotted_delays(notes),
        )

    def _watch_load(self) -> None:
        began_s = time.monotonic()
        while not self._closing.wait(TICK_S):
            due_s, began_s = began_s + TICK_S, time.monotonic()
            self._ticks.append((max(0.0, began_s - due_s), psutil.cpu_percent() / 100))


class _Notebook:
    def __init__(self, window_s: float) -> None:
        self._window_s = window_s
        self._notes: deque[Note] = deque()
        self.heard_s = time.monotonic()
        self._sound_s = 0.0
        self._lost = 0

    def put(self, chunk: Chunk) -> None:
        self.heard_s = time.monotonic()
        self._lost += chunk.lost
        if isinstance(chunk.sample, Audio):
            self._sound_s += (len(chunk) + chunk.lost) / chunk.sample.rate_hz
        if len(chunk):
            self._notes.append(note_of(chunk, self._sound_s)._replace(lost=self._lost))
            self._lost = 0
            while self._notes[-1].arrival_s - self._notes[0].arrival_s > self._window_s:
                self._notes.popleft()

    def since(self, start_s: float) -> list[Note]:
        return [note for note in self._notes.copy() if note.arrival_s >= start_s]


def _whole_and_halves(notes: list[Note]) -> tuple[Figures, ...]:
    half = len(notes) // 2
    return tuple(filter(None, map(figures_of, (notes, notes[:half], notes[half:]))))


def _plotted_delays(notes: list[Note]) -> tuple[tuple[float, float], ...]:
    if not spans_time(notes):
        return ()
    plotted = list(zip(notes, delays(notes)[1].tolist(), strict=True))[:: len(notes) // MOST_PLOTTED + 1]
    return tuple((round(note.arrival_s - notes[0].arrival_s, 2), round(1000 * delay_s, 1)) for note, delay_s in plotted)
