import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from biostation.core.errors import InputError
from biostation.edge.vault import StoredTemplate
from biostation.edge.vault.packing import pack_template, unpack_template

KINDS = st.one_of(arrays.floating_dtypes(), arrays.integer_dtypes(), arrays.boolean_dtypes())


@given(st.dictionaries(st.text(), arrays.arrays(KINDS, arrays.array_shapes(min_dims=0, min_side=0)).map(np.transpose)))
def test_arrays_come_back_as_kernels_need_them(named):
    unpacked = unpack_template(pack_template(StoredTemplate("face", "m", "d", named)))
    assert unpacked.keys() == named.keys()
    for name, array in unpacked.items():
        np.testing.assert_array_equal(array, named[name], strict=True)
        assert array.flags.carray


def test_objects_are_refused():
    with pytest.raises(InputError, match="objects"):
        pack_template(StoredTemplate("face", "m", "d", {"a": np.array([object()])}))
