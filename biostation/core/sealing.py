"""Authenticated encryption and keyed digests, each bound to a context that says what it is for."""

import hmac
import secrets
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from biostation.core.errors import VaultError

SEAL_VERSION = 1
KEY_BYTES = 32
NONCE_BYTES = 12
SEAL_OVERHEAD_BYTES = 1 + NONCE_BYTES + 16  # version, nonce and GCM's tag

Part = bytes | str | int


def damaged(cause: str) -> VaultError:
    return VaultError(cause, "Find out who or what changed the vault's files, then restore them from a backup.")


def refuse_newer(what: str, found: int, known: int) -> None:
    if found > known:
        raise VaultError(
            f"{what} is in format {found}, and this release reads up to format {known}",
            "Upgrade biostation. If no newer release has been used here, restore from a backup.",
        )


@dataclass(frozen=True)
class Key:
    """A secret that is never used as it is: sealing, tagging and deriving each get their own key from it."""

    secret: bytes = field(repr=False)

    @classmethod
    def generate(cls) -> Self:
        return cls(secrets.token_bytes(KEY_BYTES))

    def derive(self, *context: Part) -> "Key":
        return Key(self._expand("derive", *context))

    def tag(self, *parts: Part) -> bytes:
        """HMAC-SHA-256: equal for equal parts, and meaningless without this key."""
        return hmac.digest(self._tag_secret, _join(*parts), "sha256")

    def seal(self, plain: bytes, *context: Part) -> bytes:
        """Version, nonce and AES-256-GCM ciphertext. It opens only with this key and the same context."""
        nonce = secrets.token_bytes(NONCE_BYTES)
        return bytes([SEAL_VERSION]) + nonce + self._cipher().encrypt(nonce, plain, _join(SEAL_VERSION, *context))

    def unseal(self, sealed: object, *context: Part, what: str) -> bytes:
        """The plain bytes, or a VaultError that speaks of `what`. A damaged store can hand over any value."""
        if not isinstance(sealed, bytes):
            raise damaged(f"{what} is not sealed")
        version, nonce, ciphertext = int.from_bytes(sealed[:1]), sealed[1 : 1 + NONCE_BYTES], sealed[1 + NONCE_BYTES :]
        refuse_newer(what, version, SEAL_VERSION)
        try:
            return self._cipher().decrypt(nonce, ciphertext, _join(version, *context))
        except (InvalidTag, ValueError):  # ValueError: cut off inside the nonce
            raise damaged(f"{what} was altered, or belongs elsewhere") from None

    def _cipher(self) -> AESGCM:
        return AESGCM(self._seal_secret)

    @cached_property
    def _seal_secret(self) -> bytes:
        return self._expand("seal")

    @cached_property
    def _tag_secret(self) -> bytes:
        return self._expand("tag")

    def _expand(self, *context: Part) -> bytes:
        return HKDF(SHA256(), KEY_BYTES, salt=None, info=_join("biostation", *context)).derive(self.secret)


def _join(*parts: Part) -> bytes:
    """Each part follows its length, so that ("ab", "c") and ("a", "bc") differ."""
    encoded = (part if isinstance(part, bytes) else str(part).encode() for part in parts)
    return b"".join(len(part).to_bytes(4) + part for part in encoded)
