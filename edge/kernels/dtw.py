"""Dynamic time warping between series of shape (steps, channels).

A pair of steps costs their squared Euclidean distance, and a distance is the root of the cheapest path's summed cost.
A path may stray `band` steps from the diagonal, plus the difference in length, so that one always exists.

The cells of one anti-diagonal of the cost table do not depend on each other, so they are filled a vector at a time.
Unlike putting a reference in each lane, this is as fast for one pair as for many, and for references of any lengths.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import ArrayLike, NDArray

from biostation.edge.kernels.compiler import checked, kernel

Series: TypeAlias = NDArray[np.float32]

LANES = 16  # LLVM splits this into as many registers as the processor needs
MARGIN = 2  # the table begins with two anti-diagonals that lie before the first cell


def dtw_distances(probe: ArrayLike, references: Sequence[ArrayLike] | Series, band: int | None = None) -> Series:
    """The probe's distance to each reference. References may differ in length; a 3-D array of them will do too."""
    series = checked(probe, None, None)
    lengths = [len(np.asarray(reference)) for reference in references]
    if min(lengths, default=0) == 0:
        raise ValueError("expected at least one reference, and at least one step in each")
    if band is not None and band < 0:
        raise ValueError(f"expected a band of 0 or more, got {band}")
    joined = checked(np.concatenate(references), None, series.shape[1])
    table = np.empty((MARGIN + 1, len(series) + 1 + LANES), np.float32)
    distances = np.empty(len(lengths), np.float32)
    _fill_distances(
        series, joined, np.array(lengths), len(series) + len(joined) if band is None else band, table, distances
    )
    return distances


def warping_path(probe: ArrayLike, reference: ArrayLike, penalty: float = 0.0) -> NDArray[np.int64]:
    """The cheapest path as (2, pairs): steps of the probe above steps of the reference.

    Each move that advances only one series costs `penalty` more. Memory grows with the square of the length.
    """
    series = checked(probe, None, None)
    other = checked(reference, None, series.shape[1])
    if not 0 <= penalty < np.inf:
        raise ValueError(f"expected a finite penalty of 0 or more, got {penalty}")
    diagonals = len(series) + len(other) - 1
    table = np.empty((MARGIN + diagonals, len(series) + 1 + LANES), np.float32)
    if not np.isfinite(_fill_table(series, other, diagonals, np.float32(penalty), table)):
        raise ValueError("expected values whose squares fit in float32")
    path = np.empty((2, diagonals), np.int64)
    return path[:, _trace_back(table, len(series), len(other), np.float32(penalty), path) :]


@intrinsic  # type: ignore[untyped-decorator]
def _fill_lanes(_: Any, down: Any, across: Any, table: Any, cell: Any, rows: Any, penalty: Any) -> Any:
    """Fill LANES cells of an anti-diagonal. Numba's own loops would spend longer starting than running.

    With `i, j = cell` and `new, last, older = rows`, and every slice LANES long:

        cost = ((down[:, i:] - across[:, j:]) ** 2).sum(axis=0)
        table[new, i + 1:] = cost + minimum(table[older, i:], minimum(table[last, i:], table[last, i + 1:]) + penalty)
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), LANES)
        arrays = [context.make_array(signature.args[k])(context, builder, values[k]) for k in range(3)]
        down, across, table = arrays
        i, j = cgutils.unpack_tuple(builder, values[3])
        new, last, older = cgutils.unpack_tuple(builder, values[4])
        next_i = builder.add(i, i.type(1))

        def address(array: Any, row: Any, column: Any) -> Any:
            offset = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)
            return builder.bitcast(builder.gep(array.data, [offset]), vector.as_pointer())

        def load(array: Any, row: Any, column: Any) -> Any:
            return builder.load(address(array, row, column), typ=vector, align=4)

        def minimum(left: Any, right: Any) -> Any:
            return builder.select(builder.fcmp_ordered("<", left, right), left, right)

        cost = cgutils.alloca_once(builder, vector, zfill=True)
        with cgutils.for_range(builder, builder.extract_value(down.shape, 0)) as channel:
            gap = builder.fsub(load(down, channel.index, i), load(across, channel.index, j))
            builder.store(builder.fadd(builder.load(cost), builder.fmul(gap, gap)), cost)
        first_lane = builder.insert_element(vector(None), values[5], ir.IntType(32)(0))
        penalties = builder.shuffle_vector(first_lane, first_lane, ir.VectorType(ir.IntType(32), LANES)(None))
        sideways = builder.fadd(minimum(load(table, last, i), load(table, last, next_i)), penalties)
        total = builder.fadd(builder.load(cost), minimum(load(table, older, i), sideways))
        builder.store(total, address(table, new, next_i), align=4)

    return types.void(down, across, table, cell, rows, penalty), generate


@kernel
def _by_channel(series: Series, first: int, stride: int) -> Series:
    """Transposed, forward or backward in time, and padded so that a vector may begin at any step."""
    steps, channels = series.shape
    lanes = np.empty((channels, steps + LANES), np.float32)
    for channel in range(channels):
        for step in range(steps):
            lanes[channel, step] = series[first + stride * step, channel]
        for step in range(steps, steps + LANES):
            lanes[channel, step] = 0
    return lanes


@kernel
def _fill_table(probe: Series, reference: Series, band: int, penalty: np.float32, table: Series) -> float:
    """The cheapest path's cost. Cell (i, j) goes to table[MARGIN + i + j, i + 1]; a short table's rows are reused."""
    n, m = len(probe), len(reference)
    down, across = _by_channel(probe, np.int64(0), np.int64(1)), _by_channel(reference, m - 1, np.int64(-1))
    ahead, behind = band + max(0, n - m), band + max(0, m - n)
    for column in range(table.shape[1]):
        table[0, column] = table[1, column] = np.inf
    table[0, 0] = 0
    older, last = 0, 1
    for diagonal in range(n + m - 1):
        new = last + 1 if last + 1 < len(table) else 0
        first = max(0, diagonal - m + 1, (diagonal - behind + 1) >> 1)
        end = min(n - 1, diagonal, (diagonal + ahead) >> 1) + 1
        for i in range(first, end, LANES):
            _fill_lanes(down, across, table, (i, m - 1 - diagonal + i), (new, last, older), penalty)
        # Lanes past the end hold rubbish, but no true cell looks further than these two walls.
        table[new, first] = table[new, end + 1] = np.inf
        older, last = last, new
    return float(table[last, n])


@kernel
def _fill_distances(
    probe: Series, joined: Series, lengths: NDArray[np.int64], band: int, table: Series, distances: Series
) -> None:
    start = np.int64(0)
    for index in range(len(lengths)):
        end = start + lengths[index]
        distances[index] = np.sqrt(_fill_table(probe, joined[start:end], band, np.float32(0), table))
        start = end


@kernel
def _trace_back(table: Series, n: int, m: int, penalty: np.float32, path: NDArray[np.int64]) -> int:
    """Write the path into the end of `path`, and return where it starts."""
    i, j = n - 1, m - 1
    start = path.shape[1]
    while True:
        start -= 1
        path[0, start], path[1, start] = i, j
        if i == 0 and j == 0:
            return start
        row = MARGIN + i + j
        up, left = table[row - 1, i], table[row - 1, i + 1]
        if i > 0 and j > 0 and table[row - 2, i] <= min(up, left) + penalty:
            i, j = i - 1, j - 1
        elif j == 0 or (i > 0 and up <= left):
            i -= 1
        else:
            j -= 1
