"""The commands that have been taken up, kept on disk so that a repeat changes nothing even after a restart."""

import hashlib
from datetime import datetime, timedelta

from biostation.core.clock import wall_time
from biostation.edge.mqtt.messages import Change
from biostation.edge.sessions.messages import Caller, Code, Refused
from biostation.edge.vault import Vault

LONGEST_LIFE = timedelta(minutes=5)
KEPT = 10_000  # long after they expire, because a clock that steps back would revive them


def is_current(expires_at: datetime) -> bool:
    now = wall_time()
    return now < expires_at <= now + LONGEST_LIFE


class Journal:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._shelf = vault.shelf("mqtt commands")

    def is_repeat(self, command: Change, caller: Caller) -> bool:
        """The repeat of a command that was refused is refused in the same way."""
        if (earlier := self._shelf.get(_name(command, caller))) is None:
            return False
        remedy = "Use a new id for each command, and for each new try."
        if earlier["digest"] != _digest(command):
            raise Refused(Code.INVALID_REQUEST, f"The id {command.id!r} belongs to another command", remedy)
        if earlier["refusal"]:
            raise Refused(Code(earlier["refusal"]), "This command has been refused before", remedy)
        return True

    def note(self, command: Change, caller: Caller, refusal: Code | None = None) -> None:
        name = _name(command, caller)
        entry = {"name": name, "expires_at": command.expires_at.isoformat(), "refusal": refusal, "digest": None}
        client = getattr(command.request, "client", None)  # whose name could be guessed from the digest
        with self._vault.transaction():
            self._shelf.put(name, entry | {"digest": _digest(command)}, client=client, residue=entry)
            for old in self._shelf.oldest(max(self._shelf.count("") - KEPT, 0)):
                if not is_current(datetime.fromisoformat(old["expires_at"])):
                    self._shelf.remove(old["name"])


def _name(command: Change, caller: Caller) -> str:
    return f"{caller.name} {command.id}"


def _digest(command: Change) -> str:
    return hashlib.sha256(command.model_dump_json(exclude={"expires_at"}).encode()).hexdigest()
