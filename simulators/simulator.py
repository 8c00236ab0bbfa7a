"""What every simulator shares: a clock, a thread that plays recordings on it, and faults."""

import math
import threading
import time
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any, ClassVar, Generic, Self, TypeVar

from biostation.core.errors import DeviceError, Fault, InputError
from biostation.core.samples import Sample
from biostation.core.settings.simulator import FaultKind, SimulatorSettings
from biostation.simulators.faults import SIGNAL_FAULTS, USUAL_SIZES, size_of
from biostation.simulators.faults.fallible import Fallible
from biostation.simulators.faults.packets import BadLink
from biostation.simulators.faults.signals import BadSensor, on_own_clock

REST_BEFORE_S = 1.0
REST_AFTER_S = 3.0
BATCH_S = 0.01
BATCH_BYTES = 16_384
UNHEARD_S = 1.0
STOP_DEADLINE_S = 10.0

Reading = TypeVar("Reading")


class Simulator(Fallible, Generic[Reading]):
    """One device, plugged in inside its `with` block.

    A subclass turns a recording into timed readings and a reading into a packet. Recordings play at `speed` times real
    time; at `math.inf`, as fast as the driver takes them.
    """

    plays: ClassVar[type[Sample]]
    period_s: float | None = None  # between readings at rest; None for a device that then says nothing

    def __init__(self, speed: float = 1.0) -> None:
        if not speed > 0:
            raise InputError(f"A simulator cannot play at speed {speed}", "Give a speed above 0; 1 is real time.")
        super().__init__()
        self.speed, self.seed = speed, 0
        self.serial: str | None = None
        self.flaw: Callable[[Any], Any] | None = None  # every reading passes through it, as a sample
        self._resources = ExitStack()
        self._changed = threading.Condition()
        self._plugged_in = False
        self._scripts: deque[Iterable[tuple[float, Reading]]] = deque()
        self._cut_short = False
        self._to_pass = self._to_drop = 0
        self._link, self._bad_sensor = BadLink(0), BadSensor(0)
        self._drifted_s = 0.0  # the station's time up to which its skew is applied
        self._wraps_at_s = USUAL_SIZES[FaultKind.WRAP]  # on the device's clock: every run meets a counter's wrap
        self._switched_on_s = 0.0  # the station's time when the device's clock read 0; a fast replay moves it back
        self._clock_s = 0.0  # the device's time at its last reading

    @property
    @abstractmethod
    def settings(self) -> Mapping[str, object]:
        """What to give `make_driver`. They are the same before, while and after the device is plugged in."""

    @abstractmethod
    def _plug_in(self, resources: ExitStack) -> None:
        """Make the device's end of the link. Closing `resources` unplugs it, and must end a `_send` that waits."""

    @abstractmethod
    def _script(self, sample: Any) -> Iterable[tuple[float, Reading]]:
        """The recording's readings, each with its seconds from the start, between REST_BEFORE_S and REST_AFTER_S."""

    def _rest(self) -> Reading:
        """A reading with nobody there. Only a device with a `period_s` is asked."""
        raise NotImplementedError

    def _altered(self, reading: Reading, change: Callable[[Any], Any]) -> Reading:
        """The reading, after `change` has had it as a sample. Only a device that lists the SIGNAL_FAULTS is asked."""
        raise NotImplementedError

    @abstractmethod
    def _encode(self, reading: Reading, clock_s: float) -> bytes:
        """The packet for a reading taken at this time on the device's clock."""

    @abstractmethod
    def _send(self, packets: list[bytes]) -> None:
        """Hand packets to the link, waiting while it is full."""

    def configure(self, settings: SimulatorSettings) -> None:
        """Before it is plugged in. The settings' faults have times, which are for the caller to keep."""
        self.speed, self.seed, self.serial = settings.speed, settings.seed, settings.serial
        if settings.flaws:
            from biostation.simulators.flaws import flaw_of  # loads OpenCV

            self.flaw = flaw_of(settings.flaws, self.plays, self.seed)

    def __enter__(self) -> Self:
        with self._switching:
            self._replug()
            self._on_desk = True
        return self

    def __exit__(self, *_: object) -> None:
        with self._switching:
            self._on_desk = False
            self.unplug()

    def present(self, sample: Sample) -> None:
        """Begin to play a recording, after any that is still playing, and return at once."""
        self.require_playable(sample)
        script = self._script(on_own_clock(sample, self._clock_rate))
        with self._changed:
            if not self._plugged_in:
                raise DeviceError(Fault.ABSENT, f"{type(self).__name__} is unplugged", "Plug it in first.")
            self._scripts.append(script)
            self._changed.notify_all()

    @property
    def playing(self) -> bool:
        return bool(self._scripts)

    def wait(self, timeout_s: float = 60.0) -> bool:
        """Let a recording end. A capture may be complete sooner, and the next one would get the remainder."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._scripts, timeout_s)

    def stop(self) -> None:
        """Skip what is left to play. At full speed it is played out instead, which is as quick and flushes the link."""
        with self._changed:
            self._cut_short = True
            self._changed.notify_all()
            self.wait()
            self._cut_short = False

    @classmethod
    def require_playable(cls, sample: Sample) -> None:
        if not isinstance(sample, cls.plays):
            cause = f"{cls.__name__} plays {cls.plays.__name__}, not {type(sample).__name__}"
            raise InputError(cause, "Give it a recording of its own kind of sensor.")

    def drop_packets(self, count: int, after: int = 0) -> None:
        """Let `after` packets pass, then lose `count`."""
        self._to_pass, self._to_drop = after, count

    def unplug(self) -> None:
        with self._switching:
            with self._changed:
                was_plugged_in, self._plugged_in = self._plugged_in, False
                self._changed.notify_all()
            if was_plugged_in:
                self._resources.close()
                self._thread.join(STOP_DEADLINE_S)

    def _begin(self, fault: FaultKind) -> None:
        if fault is FaultKind.WRAP:
            self._wraps_at_s = self._clock_s + size_of(fault, self.faults)
        elif fault is FaultKind.FREEZE:
            self._bad_sensor.thaw()

    def _replug(self) -> None:
        self.unplug()
        if FaultKind.UNPLUG in self.faults:
            return
        self._link, self._bad_sensor = BadLink(self.seed), BadSensor(self.seed)
        self._wakes_s = time.monotonic() + size_of(FaultKind.SLOW_START, self.faults)
        self._wraps_at_s = size_of(FaultKind.WRAP, {FaultKind.WRAP: None, **self.faults})
        with ExitStack() as resources:
            self._plug_in(resources)
            self._resources = resources.pop_all()
        self._switched_on_s = self._drifted_s = time.monotonic()
        self._plugged_in, self._clock_s = True, 0.0
        self._thread = threading.Thread(target=self._run, name=type(self).__name__, daemon=True)
        self._thread.start()

    def _run(self) -> None:
        try:
            while self._plugged_in:
                presented = self.playing  # asked first: a recording must not be dated before it was presented
                self._emit(self._resting())
                if presented:
                    self._play(self._scripts[0])
                    with self._changed:
                        self._scripts.popleft()
                        self._changed.notify_all()
                with self._changed:
                    pause_s = self.period_s and max(self.period_s, BATCH_S)
                    self._changed.wait_for(lambda: self._scripts or not self._plugged_in, pause_s)
        finally:
            with self._changed:
                self._scripts.clear()
                self._changed.notify_all()

    def _resting(self) -> Iterator[tuple[float, Reading]]:
        """The readings that have fallen due, however late this thread is."""
        now_s = time.monotonic() - self._switched_on_s
        while self.period_s and self._clock_s + self.period_s <= now_s:
            yield self._clock_s + self.period_s, self._rest()

    def _play(self, script: Iterable[tuple[float, Reading]]) -> None:
        began_s = time.monotonic()
        start_s = self._clock_s + self.period_s if self.period_s else began_s - self._switched_on_s
        readings = iter(script)
        upcoming = next(readings, None)

        def due() -> Iterator[tuple[float, Reading]]:
            nonlocal upcoming
            while upcoming and began_s + upcoming[0] / (self.speed * self._clock_rate) <= time.monotonic():
                yield start_s + upcoming[0], upcoming[1]
                upcoming = next(readings, None)

        self._emit(due())
        while upcoming and self._plugged_in and not self._cut_short:
            time.sleep(BATCH_S)
            self._emit(due())

    def _emit(self, readings: Iterable[tuple[float, Reading]]) -> None:
        self._await_burst()
        self._drift()
        batch: list[bytes] = []
        size = 0
        for clock_s, reading in readings:
            if not self._plugged_in:
                return
            self._clock_s = clock_s
            self._switched_on_s = min(self._switched_on_s, time.monotonic() - clock_s)
            packet = self._encode(self._sensed(reading), clock_s)
            if not (self.stalled or self._drops_next()):
                batch += self._link.carry(packet, self.faults)
                size += len(packet)
            if batch and size >= BATCH_BYTES:
                self._deliver(batch)
                batch, size = [], 0
        if batch:
            self._deliver(batch)

    def _sensed(self, reading: Reading) -> Reading:
        faults = self.faults
        if self.flaw:
            reading = self._altered(reading, self.flaw)
        if not faults or SIGNAL_FAULTS.isdisjoint(faults):
            return reading
        return self._altered(reading, lambda sample: self._bad_sensor.sense(sample, faults))

    @property
    def _clock_rate(self) -> float:
        return 1 + size_of(FaultKind.SKEW, self.faults) / 1e6

    def _drift(self) -> None:
        """A clock that runs fast reads as if it had been switched on ever earlier."""
        now_s = time.monotonic()
        self._switched_on_s -= (now_s - self._drifted_s) * (self._clock_rate - 1)
        self._drifted_s = now_s

    def _await_burst(self) -> None:
        if every_s := size_of(FaultKind.BURST, self.faults):
            with self._changed:
                self._changed.wait_for(lambda: not self._plugged_in, every_s - math.fmod(time.monotonic(), every_s))

    def _deliver(self, batch: list[bytes]) -> None:
        """While no driver empties the link the device's clock stands still, so that no backlog of rest builds up."""
        began_s, full_s = time.monotonic(), self._link_full_s()
        self._send(batch)
        if self._link_full_s() - full_s > UNHEARD_S:
            self._switched_on_s += time.monotonic() - began_s

    def _link_full_s(self) -> float:
        """Runs while the link is full. Where the link cannot tell, all time counts, also that of a starved process."""
        return time.monotonic()

    def _drops_next(self) -> bool:
        if self._to_pass:
            self._to_pass -= 1
        elif self._to_drop:
            self._to_drop -= 1
            return True
        return False
