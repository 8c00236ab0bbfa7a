import json
import random

import pytest

from biostation.core.errors import BiostationError, InputError, VaultError
from biostation.edge.vault import EnrolMode, Vault
from tests.edge.vault.vault_helpers import enrol, found_in, sql, template

CLIENT_BLOBS = """
SELECT lookup FROM clients UNION SELECT sealed FROM clients
UNION SELECT sealed FROM templates UNION SELECT digest FROM digests
"""


def pieces(folder, query):
    """Both ends of each value, because a long one is spread over several pages."""
    return {piece for (blob,) in sql(folder, query) for piece in (blob[:16], blob[-16:])}


def crowd(vault, count):
    """SQLite's zeroing misses a stale copy only now and then. Without it, a missing scrub shows every time."""
    vault._database.run("PRAGMA secure_delete = OFF")
    with vault.transaction():
        for index in range(count):
            digests = [bytes([index, each]) for each in range(20)]
            enrol(vault, f"client {index}", template(size=1 + index * 37 % 300), digests=digests)


def test_nothing_is_readable_in_the_folder(vault, folder):
    digest = bytes(range(100, 132))
    master = bytes.fromhex(json.loads(vault.key_file.read_text())["key"])
    enrol(vault, "Annabel Lee", digests=[digest])
    client_key = vault._clients.get("Annabel Lee").key.secret
    secrets = [b"Annabel", b"Olga", b"voice", b"desk-device", b"withdrawal", digest[:16], master, client_key]
    secrets.append(template().arrays["values"].tobytes()[:16])
    secrets += [secret.hex().encode() for secret in secrets]
    with vault.transaction():
        vault.record_decision("Annabel Lee", {"activity": "withdrawal"}, [digest])
        assert (folder / "vault.db-journal").exists()
        assert not found_in(folder, secrets)
    assert not found_in(folder, secrets)


def test_erasure_leaves_no_trace(vault, folder):
    crowd(vault, 80)
    before = pieces(folder, CLIENT_BLOBS)
    with vault.transaction():
        for index in range(0, 80, 4):
            vault.erase(f"client {index}")
    erased = before - pieces(folder, CLIENT_BLOBS)
    assert len(erased) == 20 * (2 + 2 + 2 + 20)
    assert not found_in(folder, erased)
    assert vault.verify_audit() == 80 + 2 * 20
    assert len(vault.clients()) == 60


def test_replacing_leaves_no_trace_of_the_old_templates(vault, folder):
    crowd(vault, 60)
    old = pieces(folder, "SELECT sealed FROM templates")
    assert len(found_in(folder, old)) == 120
    with vault.transaction():
        for index in range(60):
            enrol(vault, f"client {index}", mode=EnrolMode.REPLACE)
    assert not found_in(folder, old)


def test_a_name_enrolled_again_inherits_nothing(vault):
    enrol(vault, "ann", digests=[b"digest"])
    vault.erase("ann")
    with pytest.raises(InputError):
        vault.client("ann")
    enrol(vault, "ann")
    assert [entry.number for entry in vault.client("ann").history] == [4]
    assert not vault.seen_before("ann", [b"digest"])
    assert [(entry.event, entry.details) for entry in vault.events()] == [("client erased", {})]


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE templates SET sealed = (SELECT sealed FROM templates WHERE rowid = 3) WHERE rowid = 1",
        "UPDATE templates SET sealed = (SELECT sealed FROM templates WHERE rowid = 2) WHERE rowid = 1",
        "UPDATE templates SET client = (SELECT client FROM templates WHERE rowid = 1) WHERE rowid = 3",
        "UPDATE templates SET id = 'other' WHERE rowid = 1",
        "UPDATE templates SET sealed = 'text' WHERE rowid = 1",
        "DELETE FROM templates WHERE rowid = 1",
        "UPDATE clients SET sealed = (SELECT sealed FROM clients WHERE rowid = 2) WHERE rowid = 1",
        "UPDATE clients SET sealed = 7",
        "DELETE FROM clients WHERE rowid = 1",
    ],
)
def test_moved_relabelled_and_deleted_rows_are_refused(vault, folder, edit):
    enrol(vault, "ann", template(), template("gait"))
    enrol(vault, "bo", template(seed=1))
    sql(folder, edit)
    with pytest.raises(VaultError):
        vault.templates("ann")


@pytest.mark.parametrize(
    "change", [lambda vault: vault.erase("ann"), lambda vault: enrol(vault, "ann", mode=EnrolMode.REPLACE)]
)
def test_rows_put_back_from_an_old_copy_are_refused(vault, folder, change):
    enrol(vault, "ann")
    [client_row], [template_row] = sql(folder, "SELECT * FROM clients"), sql(folder, "SELECT * FROM templates")
    change(vault)
    sql(folder, "DELETE FROM templates")
    sql(folder, "REPLACE INTO clients VALUES (?, ?)", *client_row)
    sql(folder, "INSERT INTO templates VALUES (?, ?, ?)", *template_row)
    with pytest.raises(VaultError, match="rolled back"):
        vault.templates("ann")


def test_a_damaged_byte_gives_a_message_or_the_true_template(vault, folder):
    enrol(vault, "ann", digests=[b"digest"])
    vault.close()
    whole, refusals = (folder / "vault.db").read_bytes(), 0
    for position in random.Random(0).sample([index for index, byte in enumerate(whole) if byte], 400):
        (folder / "vault.db").write_bytes(whole[:position] + bytes([whole[position] ^ 1]) + whole[position + 1 :])
        try:
            with Vault.open(folder) as damaged:
                assert (damaged.templates("ann")[0].arrays["values"] == template().arrays["values"]).all()
                damaged.client("ann")
                damaged.verify_audit()
        except BiostationError:
            refusals += 1
    assert refusals > 200
