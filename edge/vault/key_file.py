"""The master key's file: where it is, and who may read it."""

import json
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from biostation.core.errors import InputError
from biostation.core.sealing import KEY_BYTES, Key, refuse_newer
from biostation.core.storage import write_atomically

KEY_FILE_VERSION = 1
MAX_KEY_FILE_BYTES = 4096
KEY_FIELDS = ("key", "previous")
CREDENTIAL_NAME = "vault-key"
NAME_THE_KEY = "Put this vault's key there, or name its file in BIOSTATION_KEY_FILE. A new key cannot open the vault."


def locate_key(chosen: Path | None, folder: Path, vault_id: str) -> Path:
    """Where the key of this vault is, or would be made. It is refused inside `folder`."""
    path = (chosen or _usual_place(vault_id)).expanduser().absolute()
    if Path(os.path.realpath(path)).is_relative_to(folder.resolve()):
        raise InputError(
            f"The key file {path} is inside {folder}",
            "Keep it elsewhere, so that a copy of the folder cannot be read.",
        )
    return path


def provide_key(path: Path) -> Key:
    """The key in this file, which is made if there is none. Only for a vault that does not exist yet."""
    with _writing(path), suppress(FileExistsError):
        if not path.exists():
            write_atomically(path, _encoded([Key.generate()]), replace=False)
    return read_keys(path)[0]


def write_keys(path: Path, keys: Sequence[Key]) -> None:
    if (credential := _credential()) and path.parent == credential.parent:
        raise InputError(f"{credential} is only systemd's copy of the key", "Run the command outside the service.")
    with _writing(path):
        owner = path.stat() if path.exists() else None
        write_atomically(path.resolve(), _encoded(keys))  # through a link, or the old key would stay behind it
        if owner and owner.st_uid != path.stat().st_uid:  # a rotation with sudo must not lock the owner out
            os.chown(path, owner.st_uid, owner.st_gid)


def read_keys(path: Path) -> list[Key]:
    """The master key. During a rotation, the one before it follows."""
    try:
        _refuse_unsafe(path)
        with path.open("rb") as file:
            content = file.read(MAX_KEY_FILE_BYTES)
    except OSError as error:
        raise InputError(f"The key file {path} cannot be read: {error.strerror}", NAME_THE_KEY) from error
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        fields = json.loads(content)
        refuse_newer(f"The key file {path}", fields["version"], KEY_FILE_VERSION)
        secrets = [bytes.fromhex(fields[name]) for name in KEY_FIELDS if name == "key" or name in fields]
        if all(len(secret) == KEY_BYTES for secret in secrets):
            return list(map(Key, secrets))
    raise InputError(f"The file {path} is not a vault key", NAME_THE_KEY)


def _encoded(keys: Sequence[Key]) -> bytes:
    fields = {name: key.secret.hex() for name, key in zip(KEY_FIELDS, keys, strict=False)}
    return f"{json.dumps({'version': KEY_FILE_VERSION} | fields)}\n".encode()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"The key file {path} cannot be written: {error.strerror}",
            "Run as its owner, or name a place that this user can write in BIOSTATION_KEY_FILE.",
        ) from error


def _usual_place(vault_id: str) -> Path:
    if named := os.environ.get("BIOSTATION_KEY_FILE"):
        return Path(named)
    if (credential := _credential()) and credential.exists():
        return credential
    return platformdirs.user_config_path("biostation") / "keys" / f"{vault_id}.key"


def _credential() -> Path | None:
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    return Path(folder, CREDENTIAL_NAME) if folder else None


def _refuse_unsafe(path: Path) -> None:
    mode = path.stat().st_mode
    if not stat.S_ISREG(mode):
        raise InputError(f"The key file {path} is not a plain file", NAME_THE_KEY)
    # systemd lets the service read a credential through an ACL, whose mask shows as the group's read bit.
    tolerated = stat.S_IRGRP if path == _credential() else 0
    if os.name == "posix" and mode & (stat.S_IRWXG | stat.S_IRWXO) & ~tolerated:
        raise InputError(f"The key file {path} is open to other users", f"Run: chmod 600 {path}")
