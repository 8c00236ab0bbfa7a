from contextlib import suppress

import msgpack
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from biostation.central.codec import ARRAY, Malformed, decode, encode
from biostation.central.messages import Conclude
from biostation.edge.modalities.matcher import Features
from biostation.edge.verifier.decision import Origin
from biostation.edge.verifier.probe import Probe

PROBE = Probe("gait", "hip", Origin.LIVE, "mr100", "gait-x.1.0", Features({"a": np.arange(4.0)}, 1.0), (b"d",))
MESSAGE = encode(Conclude(b"ticket", [PROBE], []))


@given(arrays(st.sampled_from(["?", "u1", ">i4", "f4", "f8", "c8"]), array_shapes(min_dims=0, min_side=0)))
def test_arrays_come_back_equal_and_writable(array):
    back = decode(Features, encode(Features({"a": array.T}, 1.0))).arrays["a"]
    np.testing.assert_array_equal(back, array.T)
    assert back.flags.writeable
    assert back.dtype == array.dtype.newbyteorder("<")


@given(st.integers(0, len(MESSAGE) - 1), st.binary(max_size=3))
def test_a_damaged_message_is_well_typed_or_refused(place, damage):
    with suppress(Malformed):
        assert isinstance(decode(Conclude, MESSAGE[:place] + damage + MESSAGE[place + 1 :]), Conclude)


@pytest.mark.parametrize("array", [("|O", [1], bytes(8)), ("<f4", [1 << 40], b""), ("<f4", [2], bytes(4)), 7])
def test_an_array_of_objects_or_of_the_wrong_size_is_refused(array):
    message = msgpack.packb({"arrays": {"a": msgpack.ExtType(ARRAY, msgpack.packb(array))}, "quality": 1.0})
    with pytest.raises(Malformed):
        decode(Features, message)


def test_deep_nesting_is_refused():
    with pytest.raises(Malformed):
        decode(Conclude, b"\x91" * 100_000)
