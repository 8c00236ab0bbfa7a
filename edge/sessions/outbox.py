"""Messages that wait on disk until their receiver acknowledges them."""

import secrets

from biostation.edge.sessions.messages import OutboxMessage, Signed
from biostation.edge.station.health import DeviceHealth
from biostation.edge.vault import Vault


class Outbox:
    def __init__(self, vault: Vault, limit: int) -> None:
        self._vault = vault
        self._shelf = vault.shelf("outbox")
        self._limit = limit

    def add_decision(self, signed: Signed, nameless: Signed) -> None:
        """If the client is erased before it is delivered, `nameless` goes out in its place."""
        identity = secrets.token_hex(16)
        message, residue = (_document(identity, "decision", body) for body in (signed, nameless))
        with self._vault.transaction():
            self._shelf.put(identity, message, "decision", signed.result.client, residue)
            self._shed()

    def add_health(self, health: DeviceHealth) -> None:
        identity = secrets.token_hex(16)
        with self._vault.transaction():
            self._shelf.put(identity, _document(identity, "health", health), "health")
            self._shed()

    def oldest(self, count: int) -> list[OutboxMessage]:
        """Decisions come before health events."""
        decisions = self._shelf.oldest(count, "decision")
        return list(map(OutboxMessage.model_validate, decisions + self._shelf.oldest(count - len(decisions), "health")))

    def acknowledge(self, *identities: str) -> int:
        """Delete these messages, and return how many there were."""
        with self._vault.transaction():
            return sum(map(self._shelf.remove, identities))

    def __len__(self) -> int:
        return self._shelf.count("decision") + self._shelf.count("health")

    def _shed(self) -> None:
        """Decisions are kept even past the limit."""
        for message in self._shelf.oldest(max(len(self) - self._limit, 0), "health"):
            self._shelf.remove(message["id"])


def _document(identity: str, kind: str, body: Signed | DeviceHealth) -> dict[str, object]:
    return {"version": 1, "id": identity, "kind": kind, "body": body.model_dump(mode="json")}
