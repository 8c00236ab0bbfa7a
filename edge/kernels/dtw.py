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


@intrinsic
def _fill_lanes(_: Any, steps: Any, table: Any, cell: Any, rows: Any, penalty: Any) -> Any:
    """Fill LANES cells of an anti-diagonal. Numba's own loops would spend longer starting than running.

    With `i, j = cell` and `new, last, older = rows`, and every slice LANES long:

        cost = ((steps[:, i:] - steps[:, j:]) ** 2).sum(axis=0)
        table[new, i + 1:] = cost + minimum(table[older, i:], minimum(table[last, i:], table[last, i + 1:]) + penalty)
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), LANES)
        steps, table = (context.make_array(signature.args[k])(context, builder, values[k]) for k in range(2))
        steps_width, table_width = (builder.extract_value(array.shape, 1) for array in (steps, table))
        i, j = cgutils.unpack_tuple(builder, values[2])
        new, last, older = (builder.mul(row, table_width) for row in cgutils.unpack_tuple(builder, values[3]))
        next_i = builder.add(i, i.type(1))

        def address(array: Any, row_start: Any, column: Any) -> Any:
            return builder.bitcast(builder.gep(array.data, [builder.add(row_start, column)]), vector.as_pointer())

        def load(array: Any, row_start: Any, column: Any) -> Any:
            return builder.load(address(array, row_start, column), typ=vector, align=4)

        def minimum(left: Any, right: Any) -> Any:
            return builder.select(builder.fcmp_ordered("<", left, right), left, right)

        cost = cgutils.alloca_once(builder, vector, zfill=True)
        # Stepping by the width hides the count of channels from LLVM, whose unrolling would double the time.
        with cgutils.for_range_slice(builder, i.type(0), steps.nitems, steps_width) as (channel, _):
            gap = builder.fsub(load(steps, channel, i), load(steps, channel, j))
            builder.store(builder.fadd(builder.load(cost), builder.fmul(gap, gap)), cost)
        first_lane = builder.insert_element(vector(None), values[4], ir.IntType(32)(0))
        penalties = builder.shuffle_vector(first_lane, first_lane, ir.VectorType(ir.IntType(32), LANES)(None))
        sideways = builder.fadd(minimum(load(table, last, i), load(table, last, next_i)), penalties)
        total = builder.fadd(builder.load(cost), minimum(load(table, older, i), sideways))
        builder.store(total, address(table, new, next_i), align=4)

    return types.void(steps, table, cell, rows, penalty), generate


@kernel
def _by_channel(probe: Series, reference: Series) -> Series:
    """A row for each channel: the probe, the reference backward, and room for a vector that begins at the last step."""
    n, m = len(probe), len(reference)
    steps = np.empty((probe.shape[1], n + m + LANES), np.float32)
    for channel in range(len(steps)):
        row = steps[channel]
        for i in range(n):
            row[i] = probe[i, channel]
        for j in range(m):
            row[np.uint64(n + m - 1 - j)] = reference[j, channel]
        for spare in range(LANES):
            row[n + m + spare] = 0
    return steps


@kernel
def _fill_table(probe: Series, reference: Series, band: int, penalty: np.float32, table: Series) -> float:
    """The cheapest path's cost. Cell (i, j) goes to table[MARGIN + i + j, i + 1]; a short table's rows are reused."""
    n, m = len(probe), len(reference)
    steps = _by_channel(probe, reference)
    ahead, behind = band + max(0, n - m), band + max(0, m - n)
    for column in range(table.shape[1]):
        table[0, column] = table[1, column] = np.inf
    table[0, 0] = 0
    older, last = 0, 1
    for diagonal in range(n + m - 1):
        new = last + 1 if last + 1 < len(table) else 0
        first = max(0, diagonal - m + 1, (diagonal - behind + 1) >> 1)
        end = min(n - 1, diagonal, (diagonal + ahead) >> 1) + 1
        i = first
        while i < end:
            _fill_lanes(steps, table, (i, n + m - 1 - diagonal + i), (new, last, older), penalty)  # type: ignore[call-arg]
            i += LANES
        # Lanes past the end hold rubbish, but no true cell looks further than these two walls.
        table[np.uint64(new), np.uint64(first)] = table[np.uint64(new), np.uint64(end + 1)] = np.inf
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
    start: int = path.shape[1]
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
