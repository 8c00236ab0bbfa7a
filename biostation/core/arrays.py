"""Named arrays as bytes and back, without pickle."""

import io

import numpy as np

from biostation.core.samples import Arrays


def pack_arrays(arrays: Arrays) -> bytes:
    """An .npz archive. Equal arrays give equal bytes."""
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, **dict(sorted(arrays.items())))
    return archive.getvalue()


def unpack_arrays(packed: bytes) -> Arrays:
    with np.load(io.BytesIO(packed), allow_pickle=False) as archive:
        return dict(archive)
