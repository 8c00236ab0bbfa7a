"""A station's folder: its configuration, vault and models."""

import atexit
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import platformdirs

from biostation.core.config import Config, read_config
from biostation.core.errors import InputError, VaultError
from biostation.core.progress import Notice, no_notice
from biostation.core.storage import hand_over, write_atomically
from biostation.edge.vault import Vault, locate_key
from biostation.edge.vault.key_file import CREDENTIAL_NAME

CONFIG_NAME = "station.toml"
VAULT_NAME = "vault"
MODELS_NAME = "models"
FIRST_BOOT_NAME = "first-boot.toml"  # all that the home of a disk image holds
SYSTEM_HOME = Path("/var/lib/biostation")
NEW_CONFIG = b"""\
format = 1

# [devices.microphone]
# driver = "microphone"
"""


def home_folder(named: str | os.PathLike[str] | None) -> Path:
    """The folder that is named, else BIOSTATION_HOME, else the installed service's, else the user's data folder."""
    if chosen := named_home(named):
        return chosen
    if SYSTEM_HOME.is_dir() and "XDG_DATA_HOME" not in os.environ:
        if not os.access(SYSTEM_HOME, os.W_OK):
            cause = f"This computer's station is in {SYSTEM_HOME}, which this user may not use"
            raise InputError(cause, "Run the command with sudo, or name another home with --home.")
        return SYSTEM_HOME
    return platformdirs.user_data_path("biostation")


def named_home(named: str | os.PathLike[str] | None) -> Path | None:
    chosen = named or os.environ.get("BIOSTATION_HOME")
    return Path(chosen).expanduser() if chosen else None


def config_of(folder: Path) -> Config:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a station's home", "Name a folder with --home.")
    return read_config(folder / CONFIG_NAME) if (folder / CONFIG_NAME).exists() else Config()


def key_file_of(folder: Path, config: Config) -> Path | None:
    """None leaves it to the vault. The service may not open the named file, and is handed a copy by systemd."""
    if _has_credential() or not config.key_file:
        return None
    return (folder / config.key_file.expanduser()).resolve()


@dataclass(frozen=True)
class Home:
    folder: Path
    config: Config
    vault: Vault

    @staticmethod
    def exists(folder: Path) -> bool:
        return Vault.exists(folder / VAULT_NAME)

    @classmethod
    def open(cls, folder: Path, *, key_file: Path | None = None, notice: Notice = no_notice) -> Self:
        """Where there is no vault yet, make a test home."""
        config = config_of(folder)
        key_file = _kept_outside(folder, key_file or key_file_of(folder, config))
        if cls.exists(folder):
            _return_at_exit(folder.absolute())
            return cls(folder, config, Vault.open(folder / VAULT_NAME, key_file=key_file))
        if (folder / FIRST_BOOT_NAME).exists() or folder == SYSTEM_HOME:
            raise InputError(f"{folder} is not set up yet", "Run `biostation setup`, unless this disk is to be cloned.")
        home = cls.create(folder, config, live=False, key_file=key_file)
        if not (folder / CONFIG_NAME).exists():
            write_atomically(folder / CONFIG_NAME, NEW_CONFIG)
        notice(f"Made a test home in {folder}. Its key is {home.vault.key_file}; the vault cannot be read without it.")
        return home

    @classmethod
    def create(cls, folder: Path, config: Config, *, live: bool, key_file: Path | None) -> Self:
        if (folder / MODELS_NAME).exists():
            raise VaultError(f"{folder} has been in use, but its vault is missing", "Restore it from a backup.")
        _return_at_exit(folder.absolute())
        vault = Vault.create(folder / VAULT_NAME, live=live, key_file=_kept_outside(folder, key_file))
        return cls(folder, config, vault)


def _kept_outside(folder: Path, key_file: Path | None) -> Path | None:
    """A copy of the whole home must not hold the key."""
    locate_key(key_file, folder, vault_id="any")
    return key_file


def _has_credential() -> bool:
    credentials = os.environ.get("CREDENTIALS_DIRECTORY")
    return bool(credentials and Path(credentials, CREDENTIAL_NAME).exists())


@cache
def _return_at_exit(folder: Path) -> None:
    """A file that root leaves behind in the service's home would lock the service out."""
    atexit.register(hand_over, folder)
