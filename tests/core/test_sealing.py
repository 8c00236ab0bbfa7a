import pytest
from hypothesis import given
from hypothesis import strategies as st

from biostation.core.errors import VaultError
from biostation.core.sealing import Key

KEY = Key(bytes(range(32)))


@given(st.binary(), st.lists(st.text("aé山") | st.binary() | st.integers()))
def test_what_is_sealed_opens_again(plain, context):
    assert KEY.unseal(KEY.seal(plain, *context), *context, what="It") == plain


def test_equal_plaintexts_are_sealed_differently():
    assert KEY.seal(b"same") != KEY.seal(b"same")


@pytest.mark.parametrize(
    ("key", "context"),
    [(Key.generate(), ("ab", "c")), (KEY.derive("x"), ("ab", "c")), (KEY, ("a", "bc")), (KEY, ("ab",))],
)
def test_a_seal_opens_only_with_its_key_and_context(key, context):
    with pytest.raises(VaultError, match="The note was altered"):
        key.unseal(KEY.seal(b"plain", "ab", "c"), *context, what="The note")


def test_every_flipped_bit_and_every_cut_is_refused():
    sealed = KEY.seal(b"plain")
    flipped = [(int.from_bytes(sealed) ^ 1 << bit).to_bytes(len(sealed)) for bit in range(8 * len(sealed))]
    for broken in flipped + [sealed[:length] for length in range(len(sealed))]:
        with pytest.raises(VaultError):
            KEY.unseal(broken, what="It")


def test_a_newer_seal_asks_for_an_upgrade():
    with pytest.raises(VaultError, match=r"format 2.*Upgrade"):
        KEY.unseal(b"\x02" + KEY.seal(b"plain")[1:], what="It")


def test_tags_depend_on_the_key_and_on_where_the_parts_divide():
    assert KEY.tag("ab", "c") == Key(KEY.secret).tag("ab", "c")
    assert len({KEY.tag("ab", "c"), KEY.tag("a", "bc"), KEY.derive("x").tag("ab", "c")}) == 3


def test_a_key_does_not_print_its_secret():
    assert repr(KEY) == "Key()"
