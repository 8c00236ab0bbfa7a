import json
import random

import pytest

from biostation.core.errors import BiostationError, InputError, VaultError
from biostation.edge.vault import EnrolMode, Vault
from tests.edge.vault.vault_helpers import enrol, found_in, sql, template

CLIENT_BLOBS = """
SELECT lookup FROM clients UNION SELECT sealed FROM clients UNION SELECT sealed FROM templates
UNION SELECT sealed FROM shelves WHERE owner IS NOT NULL UNION SELECT guest FROM shelves WHERE guest IS NOT NULL
"""
CROWD = 400


def pieces(folder, query=CLIENT_BLOBS):
    """The middle and both ends of each value, because a long one is spread over several pages."""
    blobs = [blob for (blob,) in sql(folder, query)]
    return {blob[start:][:12] for blob in blobs for start in (4, len(blob) // 2, -12)}


def crowd(vault, seen):
    """Rows of many sizes that grow, in no order: that is when SQLite moves them and leaves copies behind."""
    order = random.Random(0)
    with vault.transaction():
        for index in range(CROWD):
            enrol(vault, f"client {index}", template(size=1 + index * 37 % 100))
    for turn in range(3):
        seen |= pieces(vault.folder)
        with vault.transaction():
            for index in order.sample(range(CROWD), CROWD // 2):
                vault.give_consent(f"client {index}", ["calibration"], "o" * order.randint(1, 99))
                name = order.choice([f"client {index}", f"guest {index}"])
                vault.shelf("sessions").put(str(index), {"note": "x" * order.randint(0, 99 * turn)}, client=name)
    seen |= pieces(vault.folder)


def test_nothing_is_readable_in_the_folder(vault, folder):
    digest = bytes(range(100, 132))
    master = bytes.fromhex(json.loads(vault.key_file.read_text())["key"])
    enrol(vault, "Annabel Lee", digests=[digest])
    client_key = vault.dossiers.get("Annabel Lee").key.secret
    secrets = [b"Annabel", b"Olga", b"voice", b"desk-device", b"withdrawal", digest[:16], master, client_key]
    secrets.append(template().arrays["values"].tobytes()[:16])
    secrets += [secret.hex().encode() for secret in secrets]
    with vault.transaction():
        vault.record_decision("Annabel Lee", {"activity": "withdrawal"}, [digest])
        assert (folder / "vault.db-journal").exists()
        assert not found_in(folder, secrets)
    assert not found_in(folder, secrets)


def test_erasure_and_replacement_leave_no_trace_of_any_version_of_a_row(vault, folder):
    crowd(vault, seen := set())
    with vault.transaction():
        for index in random.Random(1).sample(range(CROWD), CROWD - 20):
            vault.forget(f"guest {index}")
            if index % 4:
                vault.erase(f"client {index}")
            else:
                enrol(vault, f"client {index}", mode=EnrolMode.REPLACE)
    kept = pieces(folder)
    assert len(gone := seen - kept) > 10 * CROWD
    assert not found_in(folder, gone)
    assert len(found_in(folder, kept)) > 0.9 * len(kept)
    vault.verify_audit()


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
        "UPDATE templates SET subject = (SELECT subject FROM templates WHERE rowid = 1) WHERE rowid = 3",
        "UPDATE templates SET id = 'other' WHERE rowid = 1",
        "UPDATE templates SET sealed = 'text' WHERE rowid = 1",
        "DELETE FROM templates WHERE rowid = 1",
        "UPDATE clients SET sealed = (SELECT sealed FROM clients WHERE rowid = 2) WHERE rowid = 1",
        "UPDATE clients SET sealed = 7",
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
    sql(folder, "REPLACE INTO clients VALUES (?, ?, ?, ?, ?)", *client_row)
    sql(folder, "INSERT INTO templates VALUES (?, ?, ?, ?, ?)", *template_row)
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
