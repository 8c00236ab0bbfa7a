"""A centre is a home whose vault is in MongoDB."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import tomlkit

from biostation.central.access import ACCESS_NAME, Access
from biostation.central.accounts import BrokerAccounts
from biostation.central.books import Books
from biostation.central.roster import Roster
from biostation.core.storage import write_atomically
from biostation.edge.vault import Vault
from biostation.edge.verifier.home import CONFIG_NAME, VAULT_NAME, Home, config_of, key_file_of


@dataclass(frozen=True)
class Centre:
    home: Home
    access: Access
    books: Books
    roster: Roster

    @classmethod
    def open(cls, folder: Path) -> Self:
        access = Access.read(folder)
        home = Home.open(folder)
        return cls(home, access, Books(access.database_url), Roster(home.vault, access))

    @classmethod
    def create(cls, folder: Path, access: Access, *, live: bool, key_file: Path | None = None) -> Self:
        """On servers that are running. One that was cut short can be made again."""
        key_file = key_file or key_file_of(folder, config_of(folder))
        with Vault.create(folder / VAULT_NAME, live=live, key_file=key_file, url=access.database_url) as vault:
            if not (folder / CONFIG_NAME).exists():
                write_atomically(folder / CONFIG_NAME, tomlkit.dumps({"key_file": str(vault.key_file)}).encode())
        BrokerAccounts(access).admit_workers()
        write_atomically(folder / ACCESS_NAME, access.model_dump_json(indent=2).encode())
        centre = cls.open(folder)
        centre.books.prepare()
        return centre

    @cached_property
    def gallery_vault(self) -> Vault:
        """A second connection, for long reads."""
        return Vault.open(self.home.vault.folder, key_file=self.home.vault.key_file)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if "gallery_vault" in vars(self):
            self.gallery_vault.close()
        self.books.close()
        self.home.vault.close()
