"""Who may do what on the embedded broker."""

import hmac
import secrets
from dataclasses import dataclass, field

from paho.mqtt.client import topic_matches_sub

from biostation.core.errors import BiostationError
from biostation.edge.mqtt.address import Topics
from biostation.edge.sessions.accounts import Accounts
from biostation.edge.sessions.messages import Scope

STATION = "(station)"  # no account can have this name


@dataclass(frozen=True)
class Rights:
    """Topic filters."""

    write: list[str]
    read: list[str]

    def may_write(self, topic: str) -> bool:
        return any(topic_matches_sub(allowed, topic) for allowed in self.write)

    def may_read(self, topic: str) -> bool:
        return any(topic_matches_sub(allowed, topic) for allowed in self.read)


@dataclass(frozen=True)
class Access:
    topics: Topics
    accounts: Accounts
    station_password: str = field(default_factory=lambda: secrets.token_hex(32))  # it never leaves the process

    def rights(self, username: str | None, password: str | None) -> Rights | None:
        """Asked for each message, so that a revocation holds at once."""
        topics = self.topics
        if username is None or password is None:
            return None
        if username == STATION:
            genuine = hmac.compare_digest(password.encode(errors="replace"), self.station_password.encode())
            return Rights(write=[f"{topics.root}/#"], read=[topics.commands("+")]) if genuine else None
        try:
            account = self.accounts.authenticate(username, password, "application")
        except BiostationError:
            return None
        read = [topics.replies(account.name), topics.events(account.name), topics.health, topics.status("+")]
        if Scope.RECEIVE in account.scopes:
            read.append(topics.decisions)
        return Rights(write=[topics.commands(account.name)], read=read)
