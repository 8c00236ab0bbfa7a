"""Decides whether a message is heard at all. The broker is trusted with nothing."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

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
    OLD_KEY = "old_key"


ADVICE = {
    Objection.REVOKED: (
        "The centre has revoked this station",
        "Have it added again, and join with the new credential.",
    ),
    Objection.EXPIRED: (f"A message was over {LIFETIME_S} s off the centre's clock", "Synchronise both clocks."),
    Objection.MALFORMED: ("The centre cannot read this station's message", "Install the centre's release here."),
}


class Opened(NamedTuple):
    station: str  # on whose topic it came, and whose key signed it
    channel: Channel
    plain: bytes


class Admitted(NamedTuple):
    station: str
    channel: Channel
    request: Request[Any]


class Refusal(Exception):
    """With a `channel`, the station really sent it and is told why."""

    def __init__(self, station: str, objection: Objection, channel: Channel | None = None) -> None:
        self.station, self.objection, self.channel = station, objection, channel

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

    def open(self, station: str, message: bytes) -> Opened:
        """`station` is whose topic it came on. Raises Refusal."""
        if (allowance := self._allowances.get(station)) and not allowance.take():
            raise Refusal(station, Objection.FLOOD)
        if (member := self._roster.recall(station)) is None:
            raise Refusal(station, Objection.STRANGER)
        self._allowances.setdefault(station, Allowance())
        if len(message) > MOST_BYTES:
            raise Refusal(station, Objection.OVERSIZED)
        try:
            plain, channel = Envelope.signed_by(bytes.fromhex(member.public_key), message).open(self._key)
        except InvalidSignature:
            raise Refusal(station, Objection.ALTERED) from None
        except VaultError:  # truly the station's, so it was sealed to a key that the centre has replaced
            raise Refusal(station, Objection.OLD_KEY) from None
        except ValueError:
            raise Refusal(station, Objection.MALFORMED) from None
        if member.revoked_at:
            raise Refusal(station, Objection.REVOKED, channel)
        if channel.header.expired:
            raise Refusal(station, Objection.EXPIRED, channel)
        return Opened(station, channel, plain)

    def admit(self, opened: Sequence[Opened]) -> Iterator[Admitted | Refusal]:
        """One write serves for all their nonces."""
        repeats = self._books.repeats([each.channel.header.nonce for each in opened]) if opened else set()
        for place, each in enumerate(opened):
            yield Refusal(each.station, Objection.REPLAYED) if place in repeats else _read(each)


def _read(opened: Opened) -> Admitted | Refusal:
    try:
        kind, content = decode(tuple[str, bytes], opened.plain)
        return Admitted(opened.station, opened.channel, decode(REQUESTS[kind], content))
    except (Malformed, KeyError):
        return Refusal(opened.station, Objection.MALFORMED, opened.channel)
