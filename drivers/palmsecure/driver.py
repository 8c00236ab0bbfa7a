"""Takes pictures for as long as a hand is at the right distance."""

import secrets
from contextlib import ExitStack, suppress

import numpy as np
from pydantic import InstanceOf
from usb.backend import IBackend

from biostation.core.errors import DeviceError, Fault
from biostation.core.samples import Image
from biostation.core.validation import Strict
from biostation.drivers.chunk import Chunk
from biostation.drivers.driver import Poll
from biostation.drivers.links.usb import UsbLink
from biostation.drivers.palmsecure import requests
from biostation.drivers.palmsecure.requests import Request
from biostation.drivers.polled import PolledDriver

MOST_LOST_IN_A_ROW = 3


class PalmSecureSettings(Strict):
    backend: InstanceOf[IBackend] | None = None  # a simulator's; None is libusb


class PalmSecure(PolledDriver):
    trait = "vein"
    device_model = "PalmSecure"
    Settings = PalmSecureSettings
    settings: PalmSecureSettings

    def _connect(self, resources: ExitStack) -> Poll:
        link = self.wire.link(UsbLink, self.device_model, requests.VENDOR, requests.PRODUCT, self.settings.backend)
        self._link = resources.enter_context(link)
        self._ask(*requests.GREETING)
        nonce = self.wire.noted("nonce", secrets.token_bytes(4))
        key = self._ask(Request(requests.KEY, int.from_bytes(nonce[:2]), int.from_bytes(nonce[2:]), 18))[2:]
        self._ask(requests.EXPECT_MASK)
        self._mask = self.wire.noted("mask", secrets.token_bytes(requests.IMAGE_BYTES))
        link.send(requests.BULK_OUT, requests.padded(self._mask, key))
        resources.callback(self._stop)
        self._ask(*requests.AFTER_MASK, *requests.LAMPS_ON, requests.SPOT_WINDOW, requests.FIRST_DISTANCES)
        self._lost = 0
        return self._poll

    def _poll(self) -> list[Chunk]:
        if not self._time_to_ask() or not self._hand_is_in_range():
            return []
        taken_s = self.wire.heard_s
        image = self._photograph()
        self._be_alert()
        if image is not None:
            lost, self._lost = self._lost, 0
            return [Chunk(image, np.array([taken_s]), lost)]
        self._lost += 1
        if self._lost > MOST_LOST_IN_A_ROW:
            raise DeviceError(Fault.PROTOCOL, "The PalmSecure's pictures come incomplete", "Try another cable or port.")
        return []

    def _hand_is_in_range(self) -> bool:
        reply = self._ask(requests.SPOT_WINDOW, requests.NEXT_DISTANCES)
        return all(distance in requests.IN_RANGE for distance in requests.distances(reply))

    def _photograph(self) -> Image | None:
        """The other two pictures are of no use here, but the sensor is only known to work when they are fetched."""
        self._ask(*requests.EXPOSE)
        veins = self._fetch(requests.VEIN_PICTURE)
        self._fetch(requests.DARK_PICTURE)
        self._ask(requests.SPOT_WINDOW)
        self._fetch(requests.SPOT_PICTURE)
        self._ask(*requests.LAMPS_ON)
        return Image(requests.masked(veins, self._mask)) if len(veins) == requests.IMAGE_BYTES else None

    def _fetch(self, picture: Request) -> bytes:
        length = requests.PICTURE_BYTES[picture]
        if int.from_bytes(self._ask(picture)[2:], "little") != length:
            raise _unexpected(picture)
        return self._link.receive(requests.BULK_IN, length)

    def _stop(self) -> None:
        with suppress(DeviceError):  # it may be gone already
            self._ask(*requests.STOP)

    def _ask(self, *sequence: Request) -> bytes:
        """The reply to the last one."""
        for request in sequence:
            reply = self._link.ask(*request)
            if request.code not in requests.UNECHOED and (len(reply) < request.length or reply[0] != request.code):
                raise _unexpected(request)
        return reply


def _unexpected(request: Request) -> DeviceError:
    cause = f"The PalmSecure gave an unknown reply to request {request.code:#04x}"
    return DeviceError(Fault.PROTOCOL, cause, "Unplug it and plug it in. Only the first generation is supported.")
