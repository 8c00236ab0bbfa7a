"""`accounts`: a home's operators and applications."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from biostation.core.progress import Notice
from biostation.edge.console import connection_details as http_details
from biostation.edge.mqtt import connection_details as mqtt_details
from biostation.edge.sessions.accounts import Account, Accounts
from biostation.edge.sessions.signing import Signer
from biostation.edge.verifier.home import Home, home_folder


@contextmanager
def opened_accounts(folder: Path | None, notice: Notice) -> Iterator[tuple[Home, Accounts]]:
    """One transaction, so that no account is left over from a command that failed."""
    home = Home.open(home_folder(folder), notice=notice)
    with home.vault, home.vault.transaction():
        yield home, Accounts(home.vault)


def credential_document(home: Home, account: Account) -> dict[str, Any]:
    """All that an application needs to reach this station and to trust its results."""
    signer = Signer(home.vault)
    return {
        "version": 1,
        "name": account.name,
        "secret": account.secret,
        "scopes": sorted(account.scopes),
        "station": home.config.name,
        "public_key_pem": signer.public_key_pem,
        "key_id": signer.key_id,
        "mqtt": mqtt_details(home.config, home.folder),
        "http": http_details(home.config, home.folder),
    }
