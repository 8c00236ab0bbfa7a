"""A station's folder: its configuration, vault and models."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs

from biostation.core.config import Config, read_config
from biostation.core.errors import InputError, VaultError
from biostation.core.progress import Notice, no_notice
from biostation.core.storage import write_atomically
from biostation.edge.vault import Vault, locate_key

CONFIG_NAME = "station.toml"
VAULT_NAME = "vault"
MODELS_NAME = "models"
NEW_CONFIG = b"""\
format = 1

# [devices.microphone]
# driver = "microphone"
"""


def home_folder(named: str | os.PathLike[str] | None) -> Path:
    """The folder that is named, else BIOSTATION_HOME, else the user's data folder."""
    chosen = named or os.environ.get("BIOSTATION_HOME")
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("biostation")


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
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file, not a station's home", "Name a folder with --home.")
        config_file = folder / CONFIG_NAME
        config = read_config(config_file) if config_file.exists() else Config()
        if key_file is None and config.key_file:
            key_file = folder / config.key_file.expanduser()
        locate_key(key_file, folder, vault_id="any")  # a copy of the whole home must not hold the key either
        if cls.exists(folder):
            return cls(folder, config, Vault.open(folder / VAULT_NAME, key_file=key_file))
        if (folder / MODELS_NAME).exists():
            raise VaultError(f"{folder} has been in use, but its vault is missing", "Restore it from a backup.")
        vault = Vault.create(folder / VAULT_NAME, live=False, key_file=key_file)
        if not config_file.exists():
            write_atomically(config_file, NEW_CONFIG)
        notice(f"Made a test home in {folder}. Its key is {vault.key_file}; the vault cannot be read without it.")
        return cls(folder, config, vault)
