import pytest

from biostation.edge.vault import Vault


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "vault"


@pytest.fixture
def vault(folder):
    with Vault.create(folder, live=False) as opened:
        yield opened
