"""The recovery key, which stays off the box, and the files that only it can open.

The vault keeps the key's public half, with which it can write a backup but not read one, and a secret that shows
that a file came from this vault.
"""

import base64
import hashlib
import io
import json
import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import IO, Any, Self

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from biostation.core.errors import InputError, VaultError
from biostation.core.files.content import read_bytes
from biostation.core.sealing import KEY_BYTES, SEAL_OVERHEAD_BYTES, Key, refuse_newer
from biostation.edge.vault.base import VaultBase

BACKUPS_SHELF = "backups"
KEY_PREFIX = "BSRK1"
CHECK_BYTES = 3
GROUP_CHARACTERS = 7
LOOK_ALIKES = str.maketrans("018", "OIB")  # base 32 has none of these digits
FILE_VERSION = 1
CHUNK_BYTES = 1 << 20
MAX_LABEL_BYTES = 512


@dataclass(frozen=True)
class Recipient:
    public: bytes
    proof: Key

    @property
    def key_id(self) -> str:
        return hashlib.sha256(self.public).hexdigest()[:8]

    def file_key(self, shared: bytes, label: bytes) -> Key:
        return self.proof.derive("file", shared, self.public, label)


class RecoveryKey:
    def __init__(self, key: Key) -> None:
        self._key = key
        self.private = X25519PrivateKey.from_private_bytes(key.derive("private").secret)
        self.recipient = Recipient(self.private.public_key().public_bytes_raw(), key.derive("proof"))

    @classmethod
    def parse(cls, text: str) -> Self:
        """As it was printed or typed: in any case, with any blanks and dashes, and with any text around it."""
        compact = re.sub(r"[^A-Z0-9]", "", text.upper())
        length = (KEY_BYTES + CHECK_BYTES) * 8 // 5
        for typed in re.findall(rf"(?=BSRK[1I]([A-Z0-8]{{{length}}}))", compact):
            decoded = base64.b32decode(typed.translate(LOOK_ALIKES))
            if decoded == _with_check(decoded[:KEY_BYTES]):
                return cls(Key(decoded[:KEY_BYTES]))
        raise InputError(
            "That is not a recovery key, or it has a typing mistake",
            f"It is {KEY_PREFIX} and {length // GROUP_CHARACTERS} groups of {GROUP_CHARACTERS} characters.",
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        if path.name.upper().startswith(KEY_PREFIX) and not path.exists():  # a message must not repeat it
            raise InputError("That is the recovery key itself, not a file", "Name a file that holds it, or be asked.")
        content = read_bytes(path, most_megabytes=1)
        try:
            return cls.parse(content.decode("ascii", errors="ignore"))  # which reads UTF-16 too: the key is ASCII
        except InputError as error:
            raise InputError(f"{path} holds no recovery key, or one with a typing mistake", error.remedy) from None

    def text(self) -> str:
        encoded = base64.b32encode(_with_check(self._key.secret)).decode()
        return "-".join([KEY_PREFIX, *re.findall("." * GROUP_CHARACTERS, encoded)])


def make_recovery_key(vault: VaultBase) -> str:
    """Show it once: it is stored nowhere. It takes the place of an earlier key for the backups that follow."""
    key = RecoveryKey(Key.generate())

    def store() -> None:
        known = [*recipients(vault), key.recipient]
        document = {"keys": [{"public": each.public.hex(), "proof": each.proof.secret.hex()} for each in known]}
        vault.shelf(BACKUPS_SHELF).put("recipients", document)
        vault.record_event("recovery key made", details={"key_id": key.recipient.key_id})

    vault.atomically(store)
    return key.text()


def has_recovery_key(vault: VaultBase) -> bool:
    return bool(recipients(vault))


def recipients(vault: VaultBase) -> list[Recipient]:
    """Oldest first. Earlier ones are kept, since their backups need lists of removals too."""
    document = vault.shelf(BACKUPS_SHELF).get("recipients") or {"keys": []}
    return [Recipient(bytes.fromhex(each["public"]), Key(bytes.fromhex(each["proof"]))) for each in document["keys"]]


class SealedWriter(io.RawIOBase):
    """A line that names the format and the key, then numbered chunks. The last is short, and is marked as the last."""

    def __init__(self, file: IO[bytes], kind: str, recipient: Recipient) -> None:
        ephemeral = X25519PrivateKey.from_private_bytes(secrets.token_bytes(KEY_BYTES))
        share = ephemeral.public_key().public_bytes_raw().hex()
        fields = {"biostation": kind, "version": FILE_VERSION, "key_id": recipient.key_id, "share": share}
        label = f"{json.dumps(fields)}\n".encode()
        self._key = recipient.file_key(ephemeral.exchange(X25519PublicKey.from_public_bytes(recipient.public)), label)
        self._file, self._waiting, self._numbers = file, bytearray(), count()
        file.write(label)

    def write(self, data: Any) -> int:
        self._waiting += data
        while len(self._waiting) >= CHUNK_BYTES:
            self._seal(last=False)
        return len(data)

    def finish(self) -> None:
        self._seal(last=True)

    def _seal(self, *, last: bool) -> None:
        self._file.write(self._key.seal(bytes(self._waiting[:CHUNK_BYTES]), next(self._numbers), last))
        del self._waiting[:CHUNK_BYTES]


def unsealed_chunks(file: IO[bytes], name: str, kind: str, key: RecoveryKey) -> Iterator[bytes]:
    label = file.readline(MAX_LABEL_BYTES)
    try:
        fields = json.loads(label)
        if fields["biostation"] != kind:
            raise ValueError
        refuse_newer(name, fields["version"], FILE_VERSION)
        key_id = fields["key_id"]
        shared = key.private.exchange(X25519PublicKey.from_public_bytes(bytes.fromhex(fields["share"])))
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{name} is not a biostation {kind}", "Name a file from the folder of backups.") from None
    if key_id != key.recipient.key_id:
        raise InputError(f"{name} was made for another recovery key", "Use the key that the station had at that time.")
    file_key = key.recipient.file_key(shared, label)
    for number in count():
        sealed = file.read(CHUNK_BYTES + SEAL_OVERHEAD_BYTES)
        last = len(sealed) < CHUNK_BYTES + SEAL_OVERHEAD_BYTES
        try:
            chunk = file_key.unseal(sealed, number, last, what=name)
        except VaultError:
            raise InputError(f"{name} is damaged or cut short", "Use another copy of it.") from None
        yield chunk
        if last:
            return


def _with_check(secret: bytes) -> bytes:
    return secret + hashlib.sha256(secret).digest()[:CHECK_BYTES]
