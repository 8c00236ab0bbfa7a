"""The stations that the centre knows. The list is sealed in the vault, so that the database cannot add to it."""

import re
import secrets
import time

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from biostation.central.access import Access
from biostation.central.accounts import BrokerAccounts
from biostation.central.credential import Credential
from biostation.central.envelope import STATION_NAME
from biostation.core.errors import InputError
from biostation.core.validation import Strict
from biostation.edge.vault import Vault
from biostation.edge.vault.records import now
from biostation.edge.vault.removals import publish_removals

FRESH_FOR_S = 1.0  # a worker looks for changes no more often
EDITION = "edition"


class Member(Strict):
    name: str
    public_key: str
    added_at: str
    revoked_at: str | None = None


def centre_key(vault: Vault) -> X25519PrivateKey:
    return X25519PrivateKey.from_private_bytes(vault.secret("centre key").secret)


class Roster:
    def __init__(self, vault: Vault, access: Access) -> None:
        self._vault, self._access, self._shelf = vault, access, vault.shelf("stations")
        self._editions = vault.shelf("roster")
        self._known: dict[str, Member] = {}
        self._edition: object = None
        self._checked_s = -FRESH_FOR_S

    def find(self, name: str) -> Member | None:
        stored = self._shelf.get(name)
        return Member.model_validate(stored) if stored else None

    def recall(self, name: str) -> Member | None:
        """As `find`, but up to FRESH_FOR_S old, which saves a round trip for each message."""
        if (now_s := time.monotonic()) - self._checked_s >= FRESH_FOR_S:
            if (edition := self._editions.get(EDITION)) != self._edition:
                self._known.clear()
            self._edition, self._checked_s = edition, now_s
        if name not in self._known and (member := self.find(name)):
            self._known[name] = member
        return self._known.get(name)

    def members(self) -> list[Member]:
        return sorted(
            (Member.model_validate(each) for _, each in self._shelf.with_owners()), key=lambda each: each.name
        )

    def add(self, name: str, operator: str) -> Credential:
        """A revoked name may be added again, and gets a new key."""
        if not re.fullmatch(STATION_NAME, name):
            raise InputError(f"{name!r} cannot be a station's name", "Use up to 64 letters, digits, - and _.")
        if (known := self.find(name)) and not known.revoked_at:
            raise InputError(f"There is a station called {name} already", "Choose another name, or revoke it first.")
        key = Ed25519PrivateKey.generate()
        credential = Credential(
            station=name,
            live=self._vault.live,
            host=self._access.host,
            port=self._access.mqtt_port,
            authority_pem=self._access.authority_pem(),
            password=secrets.token_hex(),
            signing_key=key.private_bytes_raw().hex(),
            centre_key=centre_key(self._vault).public_key().public_bytes_raw().hex(),
            erasures_seen=self._vault.gallery_version(),
        )
        BrokerAccounts(self._access).admit(name, credential.password)
        member = Member(name=name, public_key=key.public_key().public_bytes_raw().hex(), added_at=now())
        self._store(member, "station added", operator)
        return credential

    def revoke(self, name: str, operator: str) -> None:
        """The workers refuse it once this returns, even if the broker cannot be told."""
        if (member := self.find(name)) is None:
            raise InputError(f"There is no station called {name!r}", "See `biostation central fleet`.")
        if not member.revoked_at:
            self._store(member.model_copy(update={"revoked_at": now()}), "station revoked", operator)
            time.sleep(FRESH_FOR_S)
        BrokerAccounts(self._access).expel(name)

    def _store(self, member: Member, event: str, operator: str) -> None:
        def store() -> None:
            self._shelf.put(member.name, member.model_dump())
            self._editions.put(EDITION, {"id": secrets.token_hex(8)})
            self._vault.after_commit(publish_removals)  # so that no restore revives a revoked station
            self._vault.record_event(event, details={"station": member.name, "operator": operator})

        self._vault.atomically(store)
