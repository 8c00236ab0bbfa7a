"""A request that only the centre can read and only its station can have sent, and the reply that fits it.

Each envelope has a new X25519 key. What that shares with the centre's key seals both the request and its reply, so
only the centre can answer, and no reply fits another request. The station signs the whole with Ed25519, by its
SHA-256 digest: most processors have instructions for that, and few for the SHA-512 that Ed25519 would use.
"""

from dataclasses import astuple, dataclass
from hashlib import sha256
from typing import Annotated, Literal, Self

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from pydantic import Field

from biostation.central.codec import decode, encode
from biostation.core.clock import wall_time
from biostation.core.sealing import Key

MOST_BYTES = 4 << 20
LIFETIME_S = 30  # either way, since the two clocks may differ
SIGNATURE_BYTES = 64
NONCE_BYTES = 32
STATION_NAME = r"^[A-Za-z0-9_-]{1,64}$"


@dataclass(frozen=True)
class Header:
    """In clear."""

    version: Literal[1]
    station: Annotated[str, Field(pattern=STATION_NAME)]
    line: Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]  # which of the station's processes awaits the reply
    sent_at_s: int
    nonce: Annotated[bytes, Field(min_length=NONCE_BYTES, max_length=NONCE_BYTES)]  # the new public key

    @property
    def expired(self) -> bool:
        return abs(wall_time().timestamp() - self.sent_at_s) > LIFETIME_S


@dataclass(frozen=True)
class Channel:
    """The secret of one request and its reply."""

    header: Header
    key: Key

    def seal_reply(self, plain: bytes) -> bytes:
        return self.header.nonce + self.key.seal(plain, "reply")

    def open_reply(self, reply: bytes) -> bytes:
        return self.key.unseal(reply[NONCE_BYTES:], "reply", what="The centre's reply")


@dataclass(frozen=True)
class Sender:
    station: str
    line: str
    signing_key: Ed25519PrivateKey
    centre_key: X25519PublicKey

    def seal(self, plain: bytes) -> tuple[bytes, Channel]:
        fresh = X25519PrivateKey.generate()
        header = Header(1, self.station, self.line, int(wall_time().timestamp()), fresh.public_key().public_bytes_raw())
        key = Key(fresh.exchange(self.centre_key))
        signed = encode((header, key.seal(plain, "request", *astuple(header))))
        return self.signing_key.sign(sha256(signed).digest()) + signed, Channel(header, key)


@dataclass(frozen=True)
class Envelope:
    header: Header
    sealed: bytes

    @classmethod
    def signed_by(cls, public_key: bytes, message: bytes) -> Self:
        """Nothing is parsed unless the signature holds; otherwise it raises InvalidSignature."""
        signature, signed = message[:SIGNATURE_BYTES], message[SIGNATURE_BYTES:]
        Ed25519PublicKey.from_public_bytes(public_key).verify(signature, sha256(signed).digest())
        return cls(*decode(tuple[Header, bytes], signed))

    def open(self, centre_key: X25519PrivateKey) -> tuple[bytes, Channel]:
        key = Key(centre_key.exchange(X25519PublicKey.from_public_bytes(self.header.nonce)))
        return key.unseal(self.sealed, "request", *astuple(self.header), what="A request"), Channel(self.header, key)
