"""Dynamic time warping between series of shape (steps, channels).

A pair of steps costs their squared Euclidean distance, and a distance is the root of the cheapest path's summed cost.
A path may stray `band` steps from the diagonal, plus the difference in length, so that one always exists.

The cells of one anti-diagonal of the cost table do not depend on each other, so they are filled a vector at a time.
Many references of one length are quicker still side by side, one to a lane, where no read straddles two cache lines.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biostation.edge.kernels.compiler import checked, kernel
from biostation.edge.kernels.tiles import filled, load, load_rows, store, store_rows

Series: TypeAlias = NDArray[np.float32]

LANES = 16  # LLVM splits this into as many registers as the processor needs
ROWS = 3  # of the table, whose costs come from one reading of the references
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
    band = len(series) + len(joined) if band is None else band
    if len(lengths) >= LANES and len(series) >= ROWS and len(set(lengths)) == 1:
        distances = np.empty(len(lengths) + -len(lengths) % LANES, np.float32)
        _fill_side_by_side(series, joined.reshape(len(lengths), -1), band, distances)
        return np.sqrt(distances[: len(lengths)])
    table = np.empty((MARGIN + 1, len(series) + 1 + LANES), np.float32)
    distances = np.empty(len(lengths), np.float32)
    _fill_distances(series, joined, np.array(lengths), band, table, distances)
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
    width = table.shape[1]
    for diagonal in range(n + m - 1):
        new = last + 1 if last + 1 < len(table) else 0
        first = max(0, diagonal - m + 1, (diagonal - behind + 1) >> 1)
        end = min(n - 1, diagonal, (diagonal + ahead) >> 1) + 1
        i = first
        while i < end:
            cost, channel = filled(np.float32(0), 1, LANES), 0
            while channel < steps.size:  # this hides the count from LLVM, whose unrolling would double the time
                gap = load(steps, channel + i, LANES) - load(steps, channel + n + m - 1 - diagonal + i, LANES)
                cost += gap * gap
                channel += steps.shape[1]
            sideways = min(load(table, last * width + i, LANES), load(table, last * width + i + 1, LANES)) + penalty
            store(table, new * width + i + 1, cost + min(load(table, older * width + i, LANES), sideways))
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
def _fill_side_by_side(probe: Series, references: Series, band: int, costs: Series) -> None:
    """The cheapest paths' costs, from one flattened reference a row. The table is filled row by row, in place."""
    n, channels = probe.shape
    m = references.shape[1] // channels
    ahead, behind = band + max(0, n - m), band + max(0, m - n)
    steps = np.zeros((m, channels, LANES), np.float32)
    row, pair_costs = np.empty((m, LANES), np.float32), np.empty((ROWS, m, LANES), np.float32)
    wall = filled(np.float32(np.inf), 1, LANES)
    for first in range(0, len(references), LANES):
        for lane in range(min(LANES, len(references) - first)):
            for place in range(m * channels):
                store(steps, place * LANES + lane, load(references, (first + lane) * m * channels + place, 1))
        for j in range(m):
            store(row, j * LANES, wall)
        for i in range(n):
            start, end, left = max(0, i - ahead), min(m, i + behind + 1), wall
            if i % ROWS == 0:
                top = min(i, n - ROWS)  # the last rows overlap those before
                _pair_costs(probe, top, steps, start, min(m, end + ROWS - 1), pair_costs)
            corner = load(row, (start - 1) * LANES, LANES) if start else wall if i else filled(np.float32(0), 1, LANES)
            for j in range(start, end):
                above = load(row, j * LANES, LANES)
                left, corner = (
                    load(pair_costs, ((i - top) * m + j) * LANES, LANES) + min(left, min(above, corner)),
                    above,
                )
                store(row, j * LANES, left)
        store(costs, first, load(row, (m - 1) * LANES, LANES))


@kernel
def _pair_costs(probe: Series, top: int, steps: Series, start: int, end: int, costs: Series) -> None:
    channels = probe.shape[1]
    for j in range(start, end):
        total = filled(np.float32(0), ROWS, LANES)
        for channel in range(channels):
            own = load_rows(probe, top * channels + channel, channels, ROWS, 1)
            gaps = load(steps, (j * channels + channel) * LANES, LANES) - own
            total += gaps * gaps
        store_rows(costs, j * LANES, len(steps) * LANES, total)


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
