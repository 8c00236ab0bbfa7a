"""Who may call the station: operators with a password, and applications with a secret."""

import hashlib
import hmac
import re
import secrets
from collections.abc import Iterable
from typing import Literal

from biostation.core.errors import InputError
from biostation.core.validation import Strict
from biostation.edge.sessions.messages import Caller, Code, Refused, Scope
from biostation.edge.vault import Vault
from biostation.edge.vault.removals import ACCOUNTS_SHELF, publish_removals

ROLES = {
    "teller": frozenset({Scope.VERIFY}),
    "assistant": frozenset({Scope.VERIFY, Scope.ENROL, Scope.RULE, Scope.REVIEW}),
    "engineer": frozenset({Scope.DEVICES}),
    "manager": frozenset(Scope) - {Scope.RECEIVE},
}
SHORTEST_PASSWORD, LONGEST_PASSWORD = 10, 1024
MOST_ACCOUNTS = 10_000
_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")  # it stands in topics and in HTTP's user:password


class Account(Strict):
    name: str
    kind: Literal["operator", "application"]
    scopes: frozenset[Scope]
    secret: str  # an application's secret; for an operator, the password's salt and hash
    revoked: bool = False

    def caller(self, channel: Literal["screen", "http", "mqtt"]) -> Caller:
        return Caller(name=self.name, channel=channel, scopes=self.scopes)


class Accounts:
    """Every look-up reads the vault, so a revocation by another process holds at once."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._shelf = vault.shelf(ACCOUNTS_SHELF)

    def add_application(self, name: str, scopes: Iterable[Scope]) -> Account:
        return self._add(Account(name=name, kind="application", scopes=frozenset(scopes), secret=secrets.token_hex(32)))

    def add_operator(self, name: str, role: str, password: str) -> Account:
        if role not in ROLES:
            raise InputError(f"There is no role called {role!r}", f"Use one of: {', '.join(ROLES)}.")
        if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
            raise InputError("The password is too short or too long", f"Use at least {SHORTEST_PASSWORD} characters.")
        secret = _hashed(password, secrets.token_hex(16))
        return self._add(Account(name=name, kind="operator", scopes=ROLES[role], secret=secret))

    def revoke(self, name: str) -> None:
        with self._vault.transaction():
            if (account := self.find(name)) is None:
                raise InputError(f"No account is called {name!r}", "List them with `biostation accounts list`.")
            self._store(account.model_copy(update={"revoked": True, "secret": ""}), "account revoked")
            self._vault.after_commit(publish_removals)

    def find(self, name: str) -> Account | None:
        """None also once it is revoked."""
        document = self._shelf.get(name) if _NAME.fullmatch(name) else None
        return Account.model_validate(document) if document and not document["revoked"] else None

    def all(self) -> list[Account]:
        return [Account.model_validate(document) for document in self._shelf.oldest(MOST_ACCOUNTS)]

    def authenticate(self, name: str, secret: str, kind: Literal["operator", "application"]) -> Account:
        """A wrong name takes as long as a wrong secret."""
        account = self.find(name)
        expected = account.secret if account and account.kind == kind else secrets.token_hex(16)
        offered = _hashed(secret[:LONGEST_PASSWORD], expected.partition(":")[0]) if kind == "operator" else secret
        if account is None or not hmac.compare_digest(offered.encode(errors="replace"), expected.encode()):
            raise Refused(Code.UNAUTHENTICATED, "The name or the secret is wrong, or revoked", "Check both.")
        return account

    def _add(self, account: Account) -> Account:
        if not _NAME.fullmatch(account.name):
            raise InputError(f"{account.name!r} cannot name an account", "Use up to 64 letters, digits, - and _.")
        with self._vault.transaction():
            if self.find(account.name):
                raise InputError(f"The account {account.name!r} exists", "Revoke it first, or choose another name.")
            self._store(account, "account added")
        return account

    def _store(self, account: Account, event: str) -> None:
        self._shelf.put(account.name, account.model_dump(mode="json"))
        self._vault.record_event(event, details={"name": account.name, "scopes": sorted(account.scopes)})


def _hashed(password: str, salt: str) -> str:
    digest = hashlib.scrypt(password.encode(errors="replace"), salt=salt.encode(), n=2**14, r=8, p=5)
    return f"{salt}:{digest.hex()}"
