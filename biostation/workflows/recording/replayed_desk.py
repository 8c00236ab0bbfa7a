"""A desk that gives a recorded session's readings again, as today's drivers make them of the recorded bytes."""

import json
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from biostation.core.errors import DeviceError, Fault, TryAgain
from biostation.core.samples import UnitAnswer
from biostation.core.validation import Strict
from biostation.drivers import DRIVERS, Chunk, Driver
from biostation.drivers.corrections.record import AnyCorrection
from biostation.drivers.driver import Poll
from biostation.drivers.slot_unit import SlotUnit
from biostation.edge.modalities.gaze.challenge import DotChallenge
from biostation.edge.modalities.trait import Challenge, Trait
from biostation.edge.station.attendant import Attendant, Request
from biostation.edge.station.desk import Desk
from biostation.edge.verifier.decision import Origin, Status
from biostation.simulators.recordings import RecordedDevice, Recording, replay
from biostation.simulators.recordings.entries import Session
from biostation.simulators.recordings.recording import by_capture
from biostation.simulators.recordings.replaying import replays_exactly


class _Given(Driver):
    """Each `drop_stale` begins the next capture. Nothing waits, so a session takes only the time to judge it."""

    Settings = Strict

    def __init__(self, device: RecordedDevice, captures: list[list[Chunk]], *, broken: bool) -> None:
        super().__init__(Strict())
        self.trait = device.trait  # type: ignore[misc]  # one class gives every trait
        self.device_model, self.serial_number = device.device_model, device.serial_number
        self._device, self._captures, self._broken = device, deque(captures), broken
        self.unread: deque[Chunk] = deque()

    def _connect(self, resources: ExitStack) -> Poll:
        raise TypeError("There is nothing to connect to")

    def open(self) -> None:
        pass

    def catch_up(self) -> None:
        pass

    def drop_stale(self) -> None:
        if self._broken:
            raise DeviceError(Fault.ABSENT, f"{self._device.name} failed in the recorded session", "Record it again.")
        if not self._captures:
            raise TryAgain(f"The recording holds no further sample of {self._device.name}", "Record it again.")
        self.unread = deque(self._captures.popleft())

    def read(self, timeout_s: float) -> Chunk | None:
        return self.unread.popleft() if self.unread else None


class _GivenAnswers(_Given, SlotUnit):
    @property
    def unit(self) -> str:
        return str(self._device.settings["unit"])

    @property
    def capacity(self) -> int:
        return int(self._device.settings["capacity"])

    def verify(self, slot: int, on_ready: Callable[[], None]) -> UnitAnswer:
        self.drop_stale()
        for chunk in self.unread:
            if isinstance(chunk.sample, UnitAnswer) and chunk.sample.slot:  # slot 0 is a touch that nobody asked for
                return replace(chunk.sample, slot=slot)
        raise TryAgain(f"{self._device.name} gave no answer in the recorded session", "Record it again.")

    enrol = verify

    def delete(self, slot: int) -> None:
        pass


class ReplayedDesk(Desk, Attendant):
    """It is its own attendant, who says "done" when a capture's readings are used up."""

    def __init__(self, recording: Recording, session: Session) -> None:
        results: list[dict[str, Any]] = session.outcome.get("traits", [])
        failed = {result["trait"] for result in results if result.get("status") == Status.DEVICE_FAULT}
        self._given: dict[str, _Given] = {}
        for name, device in recording.devices.items():
            asked = [capture for capture in session.captures if capture.device == name]
            kind = _GivenAnswers if device.driver and issubclass(DRIVERS[device.driver], SlotUnit) else _Given
            captures = by_capture(_corrected(recording, device), asked) if asked else []
            self._given[name] = kind(device, captures, broken=device.trait in failed)
        self._challenges = deque(capture.challenge for capture in session.captures if capture.challenge)
        super().__init__(self._given)

    def origin_of(self, device: str) -> Origin:
        return Origin.SIMULATED

    def challenge(self, trait: Trait) -> Challenge | None:
        return DotChallenge(**self._challenges.popleft()) if trait.challenge and self._challenges else None

    def finished(self, request: Request) -> bool:
        return not self._given[request.device].unread


def _corrected(recording: Recording, device: RecordedDevice) -> Iterator[Chunk]:
    """By the calibration of that day, in today's code."""
    chunks = (
        replay(recording, device.name) if replays_exactly(recording, device.name) else recording.chunks(device.name)
    )
    stored = [each["correction"] for each in json.loads(device.correction or "[]") if each["correction"]]
    corrections: list[Any] = TypeAdapter(list[AnyCorrection]).validate_python(stored)
    for chunk in chunks:
        if isinstance(chunk, Chunk):
            sample = chunk.raw
            for correction in corrections if len(chunk) else ():
                sample = correction.apply(sample)
            yield replace(chunk, sample=sample, uncorrected=None)
