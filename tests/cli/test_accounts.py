import io

import pytest

from biostation.edge.sessions.accounts import Accounts
from biostation.edge.sessions.messages import Refused
from biostation.edge.vault import Vault


@pytest.fixture
def signs_in(tmp_path):
    def signs_in(name, secret, kind):
        with Vault.open(tmp_path / "home" / "vault") as vault:
            try:
                return Accounts(vault).authenticate(name, secret, kind).scopes
            except Refused:
                return None

    return signs_in


def test_a_credential_is_scoped_and_can_be_revoked(cli, signs_in):
    credential = cli("accounts", "issue", "teller", "--scope", "verify", "--scope", "receive").json
    assert "PUBLIC KEY" in credential["public_key_pem"]
    assert credential["mqtt"]["port"]
    assert credential["http"]["url"]
    assert signs_in("teller", credential["secret"], "application") == {"verify", "receive"}
    assert not signs_in("teller", credential["secret"][:-1], "application")
    assert not signs_in("teller", credential["secret"], "operator")
    assert cli("accounts", "issue", "teller").status == 2
    assert credential["secret"] not in cli("accounts", "list", "--json").out

    assert cli("accounts", "revoke", "teller").status == 0
    assert not signs_in("teller", credential["secret"], "application")
    assert not signs_in("teller", "", "application")


def test_an_operator_needs_a_role_and_a_long_password(cli, signs_in, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("short\nlong enough now\nlong enough now\n"))
    statuses = [cli("accounts", "add", "desk-4", "--role", role).status for role in ("engineer", "king", "engineer")]
    assert statuses == [2, 2, 0]
    assert signs_in("desk-4", "long enough now", "operator") == {"devices"}
    assert not signs_in("desk-4", "long enough", "operator")


@pytest.mark.parametrize("arguments", [["a/+#"], ["teller", "--scope", "everything"]])
def test_a_bad_name_or_scope(cli, arguments):
    assert cli("accounts", "issue", *arguments).status == 2
