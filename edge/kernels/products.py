"""Matrix products, a tile at a time, for a right-hand matrix that is known beforehand.

BLAS lays both matrices out anew at every call, and its result must be read again for whatever comes next. Here the
layout is made once, and the caller goes on with a tile while it is still in registers.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Floats
from biostation.edge.kernels.compiler import kernel
from biostation.edge.kernels.tiles import filled, load, load_rows, prefetch

ROWS, COLUMNS = 6, 16  # the largest tile that leaves room for its factors in sixteen registers of eight floats
CACHE_LINE_BYTES = 64


def panels_of(matrix: Floats) -> NDArray[np.float32]:
    """(panels, depth, COLUMNS) from (depth, columns), filled up with zeros."""
    padded = np.pad(matrix, ((0, 0), (0, -matrix.shape[1] % COLUMNS)))
    # NumPy's arrays do not begin on a cache line, and a vector that straddles two lines costs two reads.
    room = np.empty(padded.size + CACHE_LINE_BYTES, np.float32)
    start = -room.ctypes.data % CACHE_LINE_BYTES // room.itemsize
    panels = room[start : start + padded.size].reshape(-1, len(matrix), COLUMNS)
    panels[:] = padded.reshape(len(matrix), -1, COLUMNS).swapaxes(0, 1)
    return panels


@kernel
def product(left: Floats, row: int, panels: Floats, panel: int) -> Any:
    """ROWS rows of `left`, which must all exist, times one panel."""
    depth = panels.shape[1]
    total = filled(np.float32(0), ROWS, COLUMNS)
    for k in range(depth):
        prefetch(panels, ((panel + 1) * depth + k) * COLUMNS)  # the next panel is usually wanted next
        total += load_rows(left, row * depth + k, depth, ROWS, 1) * load(panels, (panel * depth + k) * COLUMNS, COLUMNS)
    return total
