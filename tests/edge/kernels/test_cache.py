import os
import stat

import pytest

from biostation.edge.kernels import cache
from biostation.edge.kernels.compiler import kernel


def triple(number):
    return 3 * number


def came_from_disk(number=2):
    """As at a new start."""
    compiled = kernel(triple)
    assert compiled(number) == 3 * number
    return bool(compiled.stats.cache_hits)


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert not came_from_disk()
    [file] = tmp_path.glob("*/*")
    return file


def test_each_signature_is_kept_in_a_private_folder(file):
    assert [came_from_disk(2), came_from_disk(2.5), came_from_disk(2.5), came_from_disk(2)] == [True, False, True, True]
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file.parent, file)] == [0o700, 0o600]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[::-1],
        lambda content: content[:900] + bytes([content[900] ^ 1]) + content[901:],
    ],
    ids=["empty", "truncated", "garbage", "one bit"],
)
def test_a_damaged_file_is_written_again(file, damage):
    file.write_bytes(damage(file.read_bytes()))
    assert [came_from_disk(), came_from_disk()] == [False, True]


def test_a_file_from_another_release_of_numba_is_replaced(file, monkeypatch):
    monkeypatch.setattr(cache, "_stamp_of", cache._stamp_of.__wrapped__)
    monkeypatch.setattr(cache.numba, "__version__", "99")
    assert [came_from_disk(), came_from_disk()] == [False, True]
    assert list(file.parent.iterdir()) == [file]


def test_a_file_that_others_could_write_is_not_loaded(file):
    file.chmod(0o666)
    assert [came_from_disk(), came_from_disk()] == [False, True]


def test_another_users_file_is_not_loaded(file, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: file.stat().st_uid + 1)
    assert not came_from_disk()
