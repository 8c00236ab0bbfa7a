"""A template's arrays as bytes. An .npz would do, but opening one costs more than comparing it."""

import json
import math

import numpy as np

from biostation.core.errors import InputError
from biostation.core.samples import Arrays
from biostation.edge.vault.records import StoredTemplate

MAX_TEMPLATE_BYTES = 15 << 20  # a MongoDB document holds 16 MiB


def pack_template(template: StoredTemplate) -> bytes:
    """A line of JSON with each array's name, type and shape, then their bytes."""
    arrays = {name: np.asarray(array) for name, array in template.arrays.items()}
    if sum(array.nbytes for array in arrays.values()) > MAX_TEMPLATE_BYTES:
        raise InputError(
            f"The {template.trait} template is larger than {MAX_TEMPLATE_BYTES >> 20} MiB",
            "Enrol with fewer or shorter samples.",
        )
    if any(array.dtype.kind in "OV" for array in arrays.values()):
        raise InputError(f"The {template.trait} template holds objects or records", "Make it of plain arrays.")
    layout = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
    return b"".join([json.dumps(layout).encode(), b"\n", *(array.tobytes() for array in arrays.values())])


def unpack_template(packed: bytes) -> Arrays:
    offset, arrays = packed.index(b"\n") + 1, {}
    for name, kind, shape in json.loads(packed[:offset]):
        arrays[name] = np.frombuffer(packed, kind, math.prod(shape), offset).reshape(shape).copy()  # aligned, writable
        offset += arrays[name].nbytes
    return arrays
