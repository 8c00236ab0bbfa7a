"""The master key's file: where it is, and who may read it."""

import json
import os
import stat
from contextlib import suppress
from pathlib import Path

import platformdirs

from biostation.core.errors import InputError
from biostation.core.sealing import KEY_BYTES, Key, refuse_newer
from biostation.core.storage import write_atomically

KEY_FILE_VERSION = 1
MAX_KEY_FILE_BYTES = 4096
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
    content = json.dumps({"version": KEY_FILE_VERSION, "key": Key.generate().secret.hex()})
    try:
        if not path.exists():
            with suppress(FileExistsError):
                write_atomically(path, f"{content}\n".encode(), replace=False)
    except OSError as error:
        raise InputError(
            f"The key file {path} cannot be written: {error.strerror}",
            "Name a place that this user can write in BIOSTATION_KEY_FILE.",
        ) from error
    return read_key(path)


def read_key(path: Path) -> Key:
    try:
        _refuse_unsafe(path)
        with path.open("rb") as file:
            content = file.read(MAX_KEY_FILE_BYTES)
    except OSError as error:
        raise InputError(f"The key file {path} cannot be read: {error.strerror}", NAME_THE_KEY) from error
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        fields = json.loads(content)
        refuse_newer(f"The key file {path}", fields["version"], KEY_FILE_VERSION)
        if len(secret := bytes.fromhex(fields["key"])) == KEY_BYTES:
            return Key(secret)
    raise InputError(f"The file {path} is not a vault key", NAME_THE_KEY)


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
