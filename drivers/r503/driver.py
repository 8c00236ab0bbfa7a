"""Waits for a finger, fetches its picture, and waits for it to leave."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack

import numpy as np
from pydantic import Field

from biostation.core.errors import DeviceError, Fault
from biostation.core.samples import Image
from biostation.drivers.chunk import Chunk
from biostation.drivers.driver import Poll
from biostation.drivers.links.serial_port import SerialLink, SerialSettings
from biostation.drivers.polled import PolledDriver
from biostation.drivers.r503.packets import SIZES_PX, Command, Kind, Packet, PacketReader, Status, decode_image

ANSWER_DEADLINE_S = 3.0
ADAPTER_LATENCY_S = 0.02  # a USB adapter may hold bytes back this long
UPLOAD_SLICE_S = 0.05
UPLOAD_SILENCE_S = 0.5
UPLOAD_TRIES = 3
MOST_UPLOAD_BYTES = max(width * height for width, height in SIZES_PX)  # twice a picture, which allows for framing
BITS_PER_BYTE = 10


class R503Settings(SerialSettings):
    password: int = Field(0, ge=0, lt=2**32, repr=False)


class R503(PolledDriver):
    trait = "fingerprint"
    device_model = "R503"
    Settings = R503Settings
    settings: R503Settings

    def _connect(self, resources: ExitStack) -> Poll:
        self._link = resources.enter_context(self.wire.link(SerialLink, self.settings.port, self.settings.baud))
        self._let_upload_end()
        if self._ask(Command.CHECK_PASSWORD, self.settings.password.to_bytes(4)) == Status.WRONG_PASSWORD:
            cause = "The fingerprint reader refused the password"
            raise DeviceError(Fault.FORBIDDEN, cause, "Correct its password setting.")
        return self._touches().__next__

    def _let_upload_end(self) -> None:
        """A reader that was closed in mid-upload goes on with it, cannot be stopped, and hears nothing meanwhile."""
        if self._link.receive_within(ADAPTER_LATENCY_S):
            deadline = self.wire.now() + MOST_UPLOAD_BYTES * BITS_PER_BYTE / self.settings.baud
            while self.wire.now() < deadline and self._link.receive_within(UPLOAD_SILENCE_S):
                pass

    def _touches(self) -> Iterator[list[Chunk]]:
        """Each yield ends one poll, since an upload takes seconds and a poll must be brief."""
        while True:
            yield from self._wait_for(Status.OK)
            taken_s = self.wire.heard_s  # not when the upload ends: by then the next client's capture may have begun
            image = yield from self._upload()
            self._be_alert()
            yield [Chunk(image, np.array([taken_s]))]
            yield from self._wait_for(Status.NO_FINGER)

    def _wait_for(self, wanted: Status) -> Iterator[list[Chunk]]:
        while not self._time_to_ask() or self._take_image() != wanted:
            yield []

    def _take_image(self) -> int:
        status = self._ask(Command.TAKE_IMAGE)
        if status not in (Status.OK, Status.NO_FINGER, Status.IMAGING_FAILED, Status.BAD_PACKET):
            cause = f"The fingerprint reader takes no picture (status {status:#04x})"
            raise DeviceError(Fault.PROTOCOL, cause, "Switch it off and on.")
        return status

    def _upload(self) -> Generator[list[Chunk], None, Image]:
        for _ in range(UPLOAD_TRIES):
            self._send(Command.SEND_IMAGE)
            if image := decode_image((yield from self._receive_data())):
                return image
        cause = f"The fingerprint reader's picture came damaged, or in an unknown size, {UPLOAD_TRIES} times"
        raise DeviceError(Fault.PROTOCOL, cause, "Check its wiring, and that it is an R503, R307, AS608 or ZFM-20.")

    def _receive_data(self) -> Generator[list[Chunk], None, bytes]:
        """Up to the last packet or, if that is lost, to silence."""
        reader, data, wire_bytes = PacketReader(), bytearray(), 0
        resumed_s = self.wire.now()
        deadline = resumed_s + ANSWER_DEADLINE_S
        while wire_bytes < MOST_UPLOAD_BYTES:
            if received := self._link.receive_within(UPLOAD_SLICE_S):
                wire_bytes, deadline = wire_bytes + len(received), self.wire.now() + UPLOAD_SILENCE_S
            elif self.wire.now() > deadline:
                break
            for packet in reader.feed(received):
                if packet.kind != Kind.REPLY:
                    data += packet.payload
                if packet.kind == Kind.LAST_DATA:
                    return bytes(data)
            if self.wire.now() - resumed_s > UPLOAD_SLICE_S:
                yield []
                resumed_s = self.wire.now()
        return b""

    def _send(self, command: Command, arguments: bytes = b"") -> None:
        self._link.receive()  # a reply does not name its command, so none may be left over
        packet = Packet(Kind.COMMAND, bytes([command]) + arguments)
        self._link.send(packet.encode(), secret=command == Command.CHECK_PASSWORD)

    def _ask(self, command: Command, arguments: bytes = b"") -> int:
        self._send(command, arguments)
        reader, deadline = PacketReader(), self.wire.now() + ANSWER_DEADLINE_S
        while True:
            for packet in reader.feed(self._link.receive_before(deadline)):
                if packet.kind == Kind.REPLY:
                    return packet.payload[0]
