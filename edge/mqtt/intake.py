"""Lets through only the commands that an application really sent. Anything else gets no answer."""

import hmac
import logging
import secrets
import time
from collections import Counter
from dataclasses import dataclass

from paho.mqtt.client import MQTTMessage

from biostation.edge.mqtt.quiet_log import QuietLog
from biostation.edge.sessions.accounts import Accounts
from biostation.edge.sessions.messages import Caller

LARGEST_COMMAND_BYTES = 16_384
MOST_COPIES, COPIES_COUNTED_S = 5, 10.0  # whoever recorded a command must not crowd out the others with it


@dataclass(frozen=True)
class Authentic:
    caller: Caller
    body: bytes
    retained: bool


class Intake:
    """It is quick, and parses nothing, so that the network thread can run it and a flood never reaches a queue."""

    def __init__(self, accounts: Accounts, log: QuietLog) -> None:
        self._accounts, self._log = accounts, log
        self._decoy = secrets.token_hex(32)  # a wrong name takes as long as a wrong secret
        self._copies: Counter[bytes] = Counter()
        self._counting_since_s = time.monotonic()

    def admit(self, message: MQTTMessage) -> Authentic | None:
        if len(message.payload) > LARGEST_COMMAND_BYTES:
            self._ignore(f"larger than {LARGEST_COMMAND_BYTES} bytes")
            return None
        offered, _, body = bytes(message.payload).partition(b"\n")
        account = self._accounts.find(message.topic.rpartition("/")[2])
        secret = account.secret if account and account.kind == "application" else self._decoy
        expected = hmac.digest(secret.encode(), f"{message.topic}\n".encode() + body, "sha256").hex().encode()
        if not hmac.compare_digest(offered.strip().lower(), expected) or account is None:
            self._ignore("with a wrong HMAC, or from an unknown or revoked account")
            return None
        if self._count(expected) > MOST_COPIES:
            self._ignore("that is sent again and again")
            return None
        return Authentic(account.caller("mqtt"), body, message.retain)

    def _count(self, signature: bytes) -> int:
        if time.monotonic() - self._counting_since_s > COPIES_COUNTED_S:
            self._copies, self._counting_since_s = Counter(), time.monotonic()
        self._copies[signature] += 1
        return self._copies[signature]

    def _ignore(self, why: str) -> None:
        self._log.write(logging.WARNING, f"MQTT ignored a command {why}. More of these may follow unlogged.")
