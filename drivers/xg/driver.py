"""Enrolling, verifying and deleting on an XG unit."""

import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import numpy as np
from pydantic import Field

from biostation.core.errors import DeviceError, Fault, InputError, TryAgain
from biostation.core.samples import UnitAnswer
from biostation.drivers.chunk import Chunk
from biostation.drivers.driver import Poll
from biostation.drivers.links.serial_port import SerialLink, SerialSettings
from biostation.drivers.polled import PolledDriver
from biostation.drivers.slot_unit import QUESTION_NOTE, SlotUnit
from biostation.drivers.xg.dialogue import Dialogue, refusal
from biostation.drivers.xg.packets import Command, Packet, Reason

ENROLMENT_SCANS = 3
GROUP = 0
NO_SLOT = 0  # to the unit it means "search all", so it is never sent
HINTS: dict[int, tuple[str, str]] = {
    Reason.FINGER_TIMEOUT: ("The vein unit saw no finger in time", "Lay your finger on the vein unit when asked."),
    Reason.NO_VEIN: ("The vein unit found no veins", "Lay your finger flat and all the way in, without pressing."),
    Reason.DIFFERENT_FINGER: ("The scans were not of one finger", "Use the same finger each time."),
    Reason.DUPLICATE: ("The vein unit already holds this finger", "Use another finger."),
}


class XgSettings(SerialSettings):
    unit: str = Field(min_length=1, max_length=64)  # templates are tied to this name
    capacity: int = Field(100, ge=1, le=65_535)
    password: str = Field("00000000", pattern=r"^[ -~]{1,16}$", repr=False)


class XgVeinUnit(SlotUnit, PolledDriver):
    """Its stream holds one "no" for each touch that nobody asked for, which shows that the sensor works."""

    trait = "vein"
    device_model = "XG vein unit"
    Settings = XgSettings
    settings: XgSettings

    def __init__(self, settings: XgSettings) -> None:
        super().__init__(settings)
        self._talking = threading.Lock()
        self._connected = False

    @property
    def unit(self) -> str:
        return self.settings.unit

    @property
    def capacity(self) -> int:
        return self.settings.capacity

    def enrol(self, slot: int, on_ready: Callable[[], None]) -> UnitAnswer:
        with self._turn("enrol", slot):
            if not self._is_empty(slot):
                cause = f"Slot {slot} of the vein unit {self.unit} already holds a finger"
                raise DeviceError(Fault.PROTOCOL, cause, "Delete that slot first, or use another.")
            question = Packet(Command.ENROL, struct.pack("<IBB", slot, GROUP, ENROLMENT_SCANS))
            try:
                _require_success(self._dialogue.ask(question, ENROLMENT_SCANS, on_ready))
            except BaseException:
                with suppress(DeviceError):  # the unit may have gone on, and stored a finger that nobody knows of
                    self._empty(slot)
                raise
            return self._answer(slot, matched=True)

    def verify(self, slot: int, on_ready: Callable[[], None]) -> UnitAnswer:
        with self._turn("verify", slot):
            if self._is_empty(slot):
                cause = f"Slot {slot} of the vein unit {self.unit} is empty"
                raise DeviceError(Fault.PROTOCOL, cause, "If the unit was replaced or reset, enrol the client again.")
            reply = self._dialogue.ask(Packet(Command.VERIFY, struct.pack("<I", slot)), 1, on_ready)
            if reply.failure != Reason.NO_MATCH:
                _require_success(reply)
            return self._answer(slot, matched=reply.failure is None and reply.slot == slot)

    def delete(self, slot: int) -> None:
        with self._turn("delete", slot):
            self._empty(slot)

    def _connect(self, resources: ExitStack) -> Poll:
        link = resources.enter_context(self.wire.link(SerialLink, self.settings.port, self.settings.baud))
        self._dialogue = Dialogue(link, self.wire, self.settings.password)
        self.wire.serial_number = self.unit
        self._touched, self._connected = False, True
        resources.callback(setattr, self, "_connected", False)
        return self._poll

    def _poll(self) -> list[Chunk]:
        if not self._time_to_ask() or not self._talking.acquire(blocking=False):
            return []
        try:
            reply, heard_s = self._dialogue.ask(Packet(Command.FINGER_PRESENT)), self.wire.heard_s
        finally:
            self._talking.release()
        was_touched, self._touched = self._touched, reply.failure is None and reply.data[1] == 1
        if was_touched or not self._touched:
            return []
        return [Chunk(UnitAnswer(self.unit, NO_SLOT, matched=False), np.array([heard_s]))]

    @contextmanager
    def _turn(self, question: str, slot: int) -> Iterator[None]:
        if not NO_SLOT < slot <= self.capacity:
            raise InputError(f"The vein unit {self.unit} has no slot {slot}", f"Use one from 1 to {self.capacity}.")
        if not self._connected:
            self._require_open()
        with self._talking:
            if self._failure:
                raise self._failure
            self.wire.noted(QUESTION_NOTE, f"{question} {slot}".encode())
            yield

    def _answer(self, slot: int, *, matched: bool) -> UnitAnswer:
        answer = UnitAnswer(self.unit, slot, matched)
        self.wire.tap.put(Chunk(answer, np.array([self.wire.heard_s])))
        return answer

    def _is_empty(self, slot: int) -> bool:
        reply = self._dialogue.ask(Packet(Command.FIND_FREE_SLOT, struct.pack("<II", slot, slot)))
        if reply.failure not in (None, Reason.NO_FREE_SLOT):
            raise refusal(reply)
        return reply.failure is None and reply.slot == slot

    def _empty(self, slot: int) -> None:
        reply = self._dialogue.ask(Packet(Command.DELETE, struct.pack("<I", slot)))
        if reply.failure not in (None, Reason.EMPTY_SLOT):
            raise refusal(reply)


def _require_success(reply: Packet) -> None:
    if reply.failure is not None:
        raise TryAgain(*HINTS[reply.failure]) if reply.failure in HINTS else refusal(reply)
