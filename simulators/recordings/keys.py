"""The keys of recordings. Each file has its own, derived from the user's, so that one file can be shared alone."""

import hmac
import os
import re
from contextlib import suppress
from pathlib import Path

import platformdirs

from biostation.core.errors import InputError
from biostation.core.files.content import read_text
from biostation.core.sealing import KEY_BYTES, Key
from biostation.core.storage import write_atomically

KEY_VARIABLE = "BIOSTATION_RECORDING_KEY"
KEY_PREFIX = "rec1-"  # with the format's version
_SPELLED = re.compile(rf"{KEY_PREFIX}([0-9a-f]{{{2 * KEY_BYTES}}})", re.IGNORECASE)


def key_file() -> Path:
    return platformdirs.user_config_path("biostation") / "recordings.key"


def spelled(key: Key) -> str:
    return KEY_PREFIX + key.secret.hex()


def user_key() -> Key:
    """The first one in the environment, else the one in the user's key file, which is made if there is none."""
    if not (keys := _keys_at_hand()):
        with suppress(FileExistsError):
            write_atomically(key_file(), f"{spelled(Key.generate())}\n".encode(), replace=False)
    return (keys or _keys_at_hand())[0]


def own_key(key: Key, salt: str) -> Key:
    return key.derive("recording", salt)


def proof_of(key: Key) -> str:
    return key.tag("recording").hex()


def key_that_opens(path: Path, salt: str, proof: str) -> Key:
    for key in _keys_at_hand():
        for candidate in (key, own_key(key, salt)):
            if hmac.compare_digest(proof_of(candidate).encode(), proof.encode()):
                return candidate
    remedy = f"Run `biostation recordings key FILE` where it was made, and put what that prints in {KEY_VARIABLE}."
    raise InputError(f"{path}: it is encrypted, and no key here opens it", remedy)


def _keys_at_hand() -> list[Key]:
    given = _parsed(os.environ.get(KEY_VARIABLE, ""), KEY_VARIABLE)
    path = key_file()
    return given + _parsed(read_text(path, most_megabytes=1), str(path)) if path.exists() else given


def _parsed(text: str, where: str) -> list[Key]:
    found = [_SPELLED.fullmatch(word) for word in text.replace(",", " ").split()]
    if not all(found) or (text and not found):
        remedy = "Put there what `biostation recordings key` prints; several keys are separated by commas."
        raise InputError(f"{where} holds something that is not a recording's key", remedy)
    return [Key(bytes.fromhex(match[1])) for match in found if match]
