"""Decides whether a message is heard at all. The broker is trusted with nothing."""

import time
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from cryptography.exceptions import InvalidSignature

from biostation.central.centre import Centre
from biostation.central.codec import Malformed, decode
from biostation.central.envelope import LIFETIME_S, MOST_BYTES, Channel, Envelope
from biostation.central.messages import REQUESTS, Request
from biostation.central.roster import centre_key
from biostation.core.errors import VaultError
from biostation.edge.verifier.register import CentreUnreachable

MOST_PER_S, BURST = 50.0, 200.0  # one station's messages to one worker


class Objection(StrEnum):
    STRANGER = "stranger"
    OVERSIZED = "oversized"
    FLOOD = "flood"
    ALTERED = "altered"
    REVOKED = "revoked"
    EXPIRED = "expired"
    REPLAYED = "replayed"
    MALFORMED = "malformed"


ADVICE = {
    Objection.REVOKED: (
        "The centre has revoked this station",
        "Have it added again, and join with the new credential.",
    ),
    Objection.EXPIRED: (f"A message was over {LIFETIME_S} s off the centre's clock", "Synchronise both clocks."),
    Objection.MALFORMED: ("The centre cannot read this station's message", "Install the centre's release here."),
}


class Refusal(Exception):
    """With a `channel`, the station really sent it and is told why."""

    def __init__(self, objection: Objection, channel: Channel | None = None) -> None:
        self.objection, self.channel = objection, channel

    def advice(self) -> CentreUnreachable:
        return CentreUnreachable(*ADVICE[self.objection])


@dataclass
class Allowance:
    left: float = BURST
    at_s: float = 0.0

    def take(self) -> bool:
        now_s = time.monotonic()
        self.left, self.at_s = min(self.left + (now_s - self.at_s) * MOST_PER_S, BURST), now_s
        allowed = self.left >= 1
        self.left -= allowed
        return allowed


class Gate:
    def __init__(self, centre: Centre) -> None:
        self._roster, self._books, self._key = centre.roster, centre.books, centre_key(centre.home.vault)
        self._allowances: dict[str, Allowance] = {}

    def admit(self, station: str, message: bytes) -> tuple[Request[Any], Channel]:
        """`station` is whose topic it came on. Raises Refusal."""
        if (allowance := self._allowances.get(station)) and not allowance.take():
            raise Refusal(Objection.FLOOD)
        if (member := self._roster.recall(station)) is None:
            raise Refusal(Objection.STRANGER)
        self._allowances.setdefault(station, Allowance())
        if len(message) > MOST_BYTES:
            raise Refusal(Objection.OVERSIZED)
        plain, channel = self._open(bytes.fromhex(member.public_key), message)
        if member.revoked_at:
            raise Refusal(Objection.REVOKED, channel)
        if channel.header.expired:
            raise Refusal(Objection.EXPIRED, channel)
        if not self._books.is_new(channel.header.nonce):
            raise Refusal(Objection.REPLAYED)
        try:
            kind, content = decode(tuple[str, bytes], plain)
            return decode(REQUESTS[kind], content), channel
        except (Malformed, KeyError):
            raise Refusal(Objection.MALFORMED, channel) from None

    def _open(self, public_key: bytes, message: bytes) -> tuple[bytes, Channel]:
        try:
            return Envelope.signed_by(public_key, message).open(self._key)
        except InvalidSignature:
            raise Refusal(Objection.ALTERED) from None
        except (ValueError, VaultError):
            raise Refusal(Objection.MALFORMED) from None
