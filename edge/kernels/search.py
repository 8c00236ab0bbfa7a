"""Exact search for the largest inner products, which reads only four bits of most numbers."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biostation.edge.kernels.compiler import checked, kernel
from biostation.edge.kernels.products import CACHE_LINE_BYTES
from biostation.edge.kernels.tiles import converted, filled, load_rows, prefetch, store_rows

BLOCK = 32  # vectors side by side, one to a SIMD lane: a word of each fills a cache line
STREAMS = 2  # parts of the index that are read in step, as memory serves several streams faster than one
LEVELS = 16
STEP_IN_RMS = 0.335  # the even 16-level quantiser with the least error on normal values
SAMPLED_SHARE = 1 / 16
FETCH_AHEAD_WORDS, FETCH_AHEAD_ROWS = 1024, 8
BYTE_LIMIT, BYTE_ERROR = 127, 0.52  # in steps. Rounding moves a number by a half; the rest is for float32's sums
ROUNDING_SLACK = 1e-4  # of the two lengths' product: more than float32 can lose in a sum

Float32s = NDArray[np.float32]
Rows = NDArray[np.int64]


class VectorIndex:
    """A coarse copy gives each vector a score that it cannot exceed.

    Those that could still win are scored on a copy in bytes, and only those that pass that too are read whole.
    """

    def __init__(self, vectors: ArrayLike) -> None:
        self._vectors = checked(vectors, None, None)
        count, size = self._vectors.shape
        blocks, words = -(-count // (STREAMS * BLOCK)) * STREAMS, -(-size // 4)
        self._codes = np.zeros((blocks, words, BLOCK), np.uint16)
        self._steps, self._margins = np.zeros((2, blocks, BLOCK), np.float32)
        self._longest_code = _encode(self._vectors, self._codes, self._steps, self._margins)
        self._bytes, self._byte_steps = np.empty((count, size), np.int8), np.empty(count, np.float32)
        _encode_bytes(self._vectors, self._bytes, self._byte_steps)

    def nearest(self, query: ArrayLike, count: int) -> tuple[Rows, Float32s]:
        """The rows of the `count` best vectors and their scores, best first; of equals, the earlier row."""
        if count < 1:
            raise ValueError(f"expected a count of 1 or more, got {count}")
        query = checked(query, self._vectors.shape[1])
        count = min(count, len(self._vectors))
        ceilings = self._ceilings(query)
        # The most promising few set a score that the winners must reach.
        sampled = ceilings[-max(count, int(SAMPLED_SHARE * len(ceilings))) :]
        _, scores = self._best(np.flatnonzero(ceilings >= np.partition(sampled, -count)[-count]), query, count)
        return self._best(np.flatnonzero(ceilings >= scores[-1]), query, count)

    def _ceilings(self, query: Float32s) -> Float32s:
        exact = query.astype(np.float64)
        length = math.sqrt(exact @ exact)
        # By Cauchy and Schwarz, this unit keeps every sum of whole-number weights times centred levels within 16 bits.
        unit = max(length, 1e-30) / max(32_000 / self._longest_code - math.sqrt(len(query)) / 2, 1e-3)
        weights = np.zeros((self._codes.shape[1], 4), np.int64)
        weights.flat[: len(query)] = whole = np.rint(exact / unit)
        rounding = float(np.linalg.norm(exact - unit * whole)) * self._longest_code + unit
        start = np.uint16(-int(whole.sum()) * (LEVELS - 1) // 2 & 0xFFFF)
        # For a word shifted by 0, 4, 8 and 12 bits. Each takes back what the one before added, so no mask is needed.
        weights[:, 1:] -= LEVELS * weights[:, :-1]
        ceilings = np.empty(self._steps.size, np.float32)
        _scan(
            self._codes,
            self._steps,
            self._margins,
            weights.astype(np.uint16),
            start,
            (unit, rounding, length),
            ceilings,
        )
        return ceilings[: len(self._vectors)]

    def _best(self, candidates: Rows, query: Float32s, count: int) -> tuple[Rows, Float32s]:
        rows, scores = np.zeros(count, np.int64), np.full(count, -np.inf, np.float32)
        _rank(self._vectors, self._bytes, self._byte_steps, query, candidates, rows, scores)
        return rows, scores


@kernel
def _encode(vectors: Float32s, codes: NDArray[np.uint16], steps: Float32s, margins: Float32s) -> float:
    """A number becomes step * (level - 7.5). Returns the greatest length of a vector's levels, so centred."""
    longest = 0.0
    for row, vector in enumerate(vectors):
        block, lane = divmod(row, BLOCK)
        power = 0.0
        for value in vector:
            power += np.float64(value) * value
        step = np.float32(max(STEP_IN_RMS * np.sqrt(power / len(vector)), 1e-30))
        error = length = 0.0
        for place, value in enumerate(vector):
            level = min(max(int(value / step + LEVELS / 2), 0), LEVELS - 1)
            codes[block, place >> 2, lane] |= level << 4 * (place & 3)
            centred = level - (LEVELS - 1) / 2
            error += (value - step * centred) ** 2
            length += centred**2
        steps[block, lane], margins[block, lane] = step, np.sqrt(error) + ROUNDING_SLACK * np.sqrt(power)
        longest = max(longest, np.sqrt(length))
    return float(longest)


@kernel
def _encode_bytes(vectors: Float32s, coarse: NDArray[np.int8], steps: Float32s) -> None:
    for row, vector in enumerate(vectors):
        largest = np.float32(1e-30)
        for value in vector:
            largest = max(largest, abs(value))
        steps[row] = step = largest / np.float32(BYTE_LIMIT)
        for place in range(len(vector)):
            coarse[row, place] = np.rint(vector[place] / step)


@kernel
def _scan(
    codes: NDArray[np.uint16],
    steps: Float32s,
    margins: Float32s,
    factors: NDArray[np.uint16],
    start: np.uint16,
    scales: tuple[float, float, float],
    ceilings: Float32s,
) -> None:
    unit, rounding, length = scales
    words, stride = codes.shape[1], steps.size // STREAMS
    for first in range(0, stride, BLOCK):
        sums = filled(start, STREAMS, BLOCK)  # all modulo 2 ** 16
        for word in range(words):
            place = first * words + word * BLOCK
            for stream in range(STREAMS):
                prefetch(codes, place + stream * stride * words + FETCH_AHEAD_WORDS)
            code = load_rows(codes, place, stride * words, STREAMS, BLOCK)
            for nibble in range(4):
                sums += (code >> 4 * nibble) * factors[word, nibble]
        coarse = converted(converted(sums, np.int16), np.float32) * unit + rounding
        step, margin = (
            load_rows(steps, first, stride, STREAMS, BLOCK),
            load_rows(margins, first, stride, STREAMS, BLOCK),
        )
        store_rows(ceilings, first, stride, step * coarse + margin * length)


@kernel
def _rank(
    vectors: Float32s,
    coarse: NDArray[np.int8],
    steps: Float32s,
    query: Float32s,
    candidates: Rows,
    rows: Rows,
    scores: Float32s,
) -> None:
    size, doubt = len(query), np.float32(0)
    for value in query:
        doubt += abs(value) * np.float32(BYTE_ERROR)
    for turn, row in enumerate(candidates):
        ahead = candidates[min(turn + FETCH_AHEAD_ROWS, len(candidates) - 1)]
        prefetch(steps, ahead)
        for place in range(0, size + CACHE_LINE_BYTES, CACHE_LINE_BYTES):
            prefetch(coarse, ahead * size + place)
        ceiling = doubt
        for place in range(size):
            ceiling += np.float32(coarse[row, place]) * query[place]
        if ceiling * steps[row] < scores[-1]:
            continue
        score = np.float32(0)
        for place in range(size):
            score += vectors[row, place] * query[place]
        if score > scores[-1]:
            rank = len(scores) - 1
            while rank and scores[rank - 1] < score:
                rows[rank], scores[rank] = rows[rank - 1], scores[rank - 1]
                rank -= 1
            rows[rank], scores[rank] = row, score
