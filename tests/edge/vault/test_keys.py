import re
import shutil
import stat

import pytest

from biostation.core.errors import BiostationError, InputError, VaultError
from biostation.edge.vault import Vault
from biostation.edge.vault.rotation import rotate_key
from tests.edge.vault.vault_helpers import enrol, files, sql


def create(folder, *, live=False, key_file=None):
    with Vault.create(folder, live=live, key_file=key_file) as vault:
        return vault


def test_everything_is_private(vault, folder):
    enrol(vault, "ann")
    assert {stat.S_IMODE(path.stat().st_mode) for path in (vault.key_file, *folder.iterdir())} == {0o600}
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_the_key_is_sought_in_order(tmp_path, monkeypatch):
    credential = tmp_path / "credentials" / "vault-key"
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(credential.parent))
    assert create(tmp_path / "a").key_file.match("biostation/keys/*.key")
    create(tmp_path / "b", key_file=credential)
    credential.chmod(0o440)  # as systemd lays it down
    assert create(tmp_path / "b").key_file == credential
    monkeypatch.setenv("BIOSTATION_KEY_FILE", str(tmp_path / "named"))
    assert create(tmp_path / "c").key_file == tmp_path / "named"
    assert create(tmp_path / "d", key_file=tmp_path / "given").key_file == tmp_path / "given"


def test_an_existing_key_is_used_and_never_overwritten(vault, tmp_path):
    before = vault.key_file.read_bytes()
    create(tmp_path / "second", key_file=vault.key_file)
    assert vault.key_file.read_bytes() == before


@pytest.mark.parametrize("attempt", [Vault.open, create])
def test_a_missing_key_is_named_and_not_made_anew(vault, folder, attempt):
    vault.key_file.unlink()
    before = files(folder)
    with pytest.raises(InputError, match=re.escape(str(vault.key_file))):
        attempt(folder)
    assert files(folder) == before
    assert not vault.key_file.exists()


def test_a_wrong_key_is_named(vault, folder, tmp_path):
    other, before = create(tmp_path / "other").key_file, files(folder)
    with pytest.raises(InputError, match=f"{other.name} is not the key"):
        Vault.open(folder, key_file=other)
    assert files(folder) == before


@pytest.mark.parametrize("content", [b"", b"\xff", b"[]", b'{"version": 1, "key": "00"}', b'{"version": "x"}'])
def test_a_file_that_is_no_key_is_refused(vault, folder, content):
    vault.key_file.write_bytes(content)
    with pytest.raises(InputError, match="not a vault key"):
        Vault.open(folder)


@pytest.mark.parametrize("mode", [0o640, 0o604, 0o620])
def test_a_key_open_to_others_is_refused(vault, folder, mode):
    vault.key_file.chmod(mode)
    with pytest.raises(InputError, match="chmod 600"):
        Vault.open(folder)


def test_a_key_inside_the_folder_is_refused_even_through_a_link(folder, tmp_path):
    (tmp_path / "link").symlink_to(folder)
    with pytest.raises(InputError, match="is inside"):
        create(folder, key_file=tmp_path / "link" / "key")
    assert not folder.exists()


def test_newer_formats_ask_for_an_upgrade(vault, folder):
    vault.key_file.write_text('{"version": 2}')
    with pytest.raises(VaultError, match=r"\.key is in format 2"):
        Vault.open(folder)
    sql(folder, "UPDATE vault SET version = 2")
    with pytest.raises(VaultError, match=r"vault\.db is in format 2"):
        Vault.open(folder)


def test_live_cannot_be_flipped(vault, folder, tmp_path):
    assert create(tmp_path / "live", live=True, key_file=vault.key_file).live
    assert not create(folder, live=True).live
    [(header,)] = sql(tmp_path / "live", "SELECT sealed FROM vault")
    sql(folder, "UPDATE vault SET sealed = ?", header)
    with pytest.raises(VaultError, match="header"):
        Vault.open(folder)


def test_the_new_key_alone_opens_nothing_from_before_or_during_its_rotation(vault, folder, tmp_path):
    def copy_once(stage, done, total):
        if done == 0:
            shutil.copytree(folder, tmp_path / "during")

    enrol(vault, "ann")
    shutil.copytree(folder, tmp_path / "before")
    rotate_key(vault, progress=copy_once)
    for copy in ("before", "during"):
        with pytest.raises(BiostationError):
            Vault.open(tmp_path / copy, key_file=vault.key_file)


def test_opening_makes_nothing(folder):
    assert not Vault.exists(folder)
    with pytest.raises(InputError, match="no vault"):
        Vault.open(folder)
    assert not folder.exists()


def test_a_lost_database_is_not_made_anew(vault, folder):
    enrol(vault, "ann")
    (folder / "vault.db").unlink()
    with pytest.raises(VaultError, match=r"vault\.db is missing"):
        create(folder)
