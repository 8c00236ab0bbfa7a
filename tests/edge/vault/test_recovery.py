import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biostation.core.errors import InputError
from biostation.core.sealing import Key
from biostation.edge.vault import recovery
from biostation.edge.vault.recovery import RecoveryKey, SealedWriter, unsealed_chunks

KEY = RecoveryKey(Key(bytes(range(32))))


@given(st.binary(min_size=32, max_size=32))
def test_a_key_is_read_as_people_type_it(secret):
    text = RecoveryKey(Key(secret)).text()
    typed = text.replace("-", " \n").replace("O", "0").replace("I", "1").lower()
    assert RecoveryKey.parse(f"Recovery key of the harbour branch: {typed} (2030)").text() == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_key_is_read_from_a_text_editor_s_file(tmp_path, encoding):
    (path := tmp_path / "key.txt").write_text(f"{KEY.text()}\r\n", encoding)
    assert RecoveryKey.read(path).text() == KEY.text()


@pytest.mark.parametrize("text", ["", KEY.text()[:-1], KEY.text()[:-1] + "9", KEY.text().replace("-A", "-B", 1)])
def test_a_typing_mistake_is_found(text):
    with pytest.raises(InputError, match="typing mistake"):
        RecoveryKey.parse(text)


@given(st.lists(st.binary(max_size=40), max_size=5), st.data())
def test_a_sealed_file_comes_back_whole_or_is_refused(writes, data):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recovery, "CHUNK_BYTES", 16)
        writer = SealedWriter(file := io.BytesIO(), "backup", KEY.recipient)
        for each in writes:
            writer.write(each)
        writer.finish()
        sealed = file.getvalue()
        assert b"".join(unsealed_chunks(io.BytesIO(sealed), "it", "backup", KEY)) == b"".join(writes)
        with pytest.raises(InputError):
            list(unsealed_chunks(io.BytesIO(sealed[: data.draw(st.integers(0, len(sealed) - 1))]), "it", "backup", KEY))
