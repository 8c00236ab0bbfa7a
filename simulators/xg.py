"""An XG finger-vein unit on a pseudo-terminal."""

import math
import struct
from collections.abc import Iterable, Mapping, MutableMapping
from contextlib import ExitStack

from biostation.core.samples import UnitAnswer
from biostation.drivers.xg.packets import DATA_BYTES, Command, Packet, PacketReader, Reason, Status
from biostation.simulators.polled import PolledSimulator
from biostation.simulators.wired import SerialSimulator

CAPACITY = 100
PASSWORD = b"00000000".ljust(DATA_BYTES, b"\0")


class XgVeinUnitSimulator(SerialSimulator[bytes], PolledSimulator):
    """Present `UnitAnswer("", N, True)` for the finger of person N; with False, that finger shows no veins.

    It takes the worst of what the protocol leaves open: it overwrites a slot, and is deaf while it awaits a finger.
    """

    plays = UnitAnswer

    def __init__(self, speed: float = 1.0) -> None:
        super().__init__(speed)
        self.slots: MutableMapping[int, int] = {}  # whose finger each holds
        self.wrong_slot: int | None = None  # if set, every finger is said to match this slot
        self.finger_timeout_s = 5.0

    @property
    def settings(self) -> Mapping[str, object]:
        return {**super().settings, "unit": self.serial or "simulated", "capacity": CAPACITY}

    def _plug_in(self, resources: ExitStack) -> None:
        self._reader = PacketReader()
        self._connected = self._touch_reported = False
        super()._plug_in(resources)

    def _script(self, sample: UnitAnswer) -> Iterable[tuple[float, bytes]]:
        return [(0.0, str(sample.slot).encode() if sample.matched else b"")]

    def _send(self, packets: list[bytes]) -> None:
        self._port.write(b"\0".join(packets) + b"\0")  # real units send stray zeros

    def _receive(self, data: bytes) -> None:
        for question in self._reader.feed(data):
            self._answer([Packet(question.command, self._obey(question)).encode()])

    def _obey(self, question: Packet) -> bytes:
        slot, last_slot = struct.unpack_from("<II", question.data)
        match question.command:
            case Command.CONNECT:
                self._connected = question.data == PASSWORD
                return _done(b"simulated") if self._connected else _failed(Reason.WRONG_PASSWORD)
            case _ if not self._connected:
                return _failed(Reason.NOT_CONNECTED)
            case Command.CANCEL:
                return _done()
            case Command.SETTINGS:
                return _done(bytes([1, 0, 0, 3, 1, math.ceil(self.finger_timeout_s), 0, 1]))
            case Command.FINGER_PRESENT:
                return _done(bytes([self._feel()]))
            case _ if slot > CAPACITY:
                return _failed(Reason.BAD_SLOT)
            case Command.FIND_FREE_SLOT:
                free = [each for each in range(slot, min(last_slot, CAPACITY) + 1) if each not in self.slots]
                return _naming(free[0]) if free else _failed(Reason.NO_FREE_SLOT)
            case Command.DELETE:
                return _failed(Reason.EMPTY_SLOT) if self.slots.pop(slot, None) is None else _done()
            case Command.ENROL | Command.VERIFY:
                return self._scan(question, slot)
        return _failed(Reason.UNSUPPORTED)

    def _feel(self) -> bool:
        """A finger that nobody scans is felt once, and is gone at the next question."""
        if self._touch_reported:
            self._withdraw()
        self._touch_reported = not self._touch_reported and self._look() is not None
        return self._touch_reported

    def _scan(self, question: Packet, slot: int) -> bytes:
        enrolling = question.command == Command.ENROL
        for step in range(question.data[5] if enrolling else 1):
            self._answer([Packet(question.command, bytes([Status.PLACE_FINGER, step])).encode()])
            if (finger := self._look(self.finger_timeout_s)) is None:
                return _failed(Reason.FINGER_TIMEOUT)
            self._answer([Packet(question.command, bytes([Status.LIFT_FINGER, step])).encode()])
        self._touch_reported = False
        self._withdraw()
        if not finger:
            return _failed(Reason.NO_VEIN)
        if enrolling:
            self.slots[slot] = int(finger)
            return _done()
        if self.wrong_slot is not None:
            return _naming(self.wrong_slot)
        return _naming(slot) if self.slots.get(slot) == int(finger) else _failed(Reason.NO_MATCH)


def _done(results: bytes = b"") -> bytes:
    return bytes([Status.DONE]) + results


def _naming(slot: int) -> bytes:
    return _done(struct.pack("<I", slot))


def _failed(reason: Reason) -> bytes:
    return bytes([Status.FAILED, reason])
