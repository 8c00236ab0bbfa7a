"""The audit records that wait on the station's disk until the centre has stored them."""

import secrets
from collections.abc import Mapping
from dataclasses import asdict, replace

from biostation.central.link.line import Line
from biostation.central.messages import MOST_RECORDS, AuditRecord, Deliver
from biostation.edge.vault import Vault
from biostation.edge.vault.records import now


class Backlog:
    """It also remembers which of the centre's clients the station's own records name, to forget them on erasure."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._waiting, self._guests = vault.shelf("for the centre"), vault.shelf("guests")

    def __len__(self) -> int:
        return self._waiting.count("")

    def add(self, event: str, client: str | None, details: Mapping[str, object], trial: str | None = None) -> None:
        record = AuditRecord(secrets.token_hex(16), now(), event, client, dict(details), trial)
        nameless = replace(record, client=None)
        with self._vault.transaction():
            self._waiting.put(record.id, asdict(record), client=client, residue=asdict(nameless))

    def deliver(self, line: Line) -> None:
        while records := [AuditRecord(**each) for each in self._waiting.oldest(MOST_RECORDS)]:
            handles = line.call(Deliver(records))
            with self._vault.transaction():
                for record in records:
                    self._waiting.remove(record.id)
                for client, handle in handles.items():
                    if handle:
                        self._guests.put(handle, {"client": client}, client=client)
                    else:
                        self.forget(client)

    def forget(self, client: str) -> None:
        if not self._vault.summary(client):  # a namesake in the station's own vault is another client
            self._vault.forget(client)

    def forget_erased(self, handles: list[str]) -> None:
        for guest in filter(None, map(self._guests.get, handles)):
            self.forget(guest["client"])
