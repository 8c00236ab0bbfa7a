"""Exact search for the largest inner products, which reads only four bits of most numbers."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import int16, types, uint16, uint64
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import ArrayLike, NDArray

from biostation.edge.kernels.compiler import checked, kernel

BLOCK = 64  # vectors side by side, one to a SIMD lane
LEVELS = 16
STEP_IN_RMS = 0.335  # the even 16-level quantiser with the least error on normal values
WORDS_A_PASS = 4
SAMPLE_EVERY = 16
CACHE_LINE_BYTES, FETCH_AHEAD_WORDS, FETCH_AHEAD_ROWS = 64, 1024, 4
ROUNDING_SLACK = 1e-4  # of the two lengths' product: more than float32 can lose in a sum

Float32s = NDArray[np.float32]
Rows = NDArray[np.int64]


class VectorIndex:
    """A coarse copy gives each vector a score that it cannot exceed. Only those that could still win are read whole."""

    def __init__(self, vectors: ArrayLike) -> None:
        self._vectors = checked(vectors, None, None)
        count, size = self._vectors.shape
        blocks, words = -(-count // BLOCK), -(-size // (4 * WORDS_A_PASS)) * WORDS_A_PASS
        self._codes = np.zeros((blocks, words, BLOCK), np.uint16)
        self._steps, self._margins = np.zeros((2, blocks, BLOCK), np.float32)
        self._longest_code = _encode(self._vectors, self._codes, self._steps, self._margins)

    def nearest(self, query: ArrayLike, count: int) -> tuple[Rows, Float32s]:
        """The rows of the `count` best vectors and their scores, best first; of equals, the earlier row."""
        if count < 1:
            raise ValueError(f"expected a count of 1 or more, got {count}")
        query = checked(query, self._vectors.shape[1])
        count = min(count, len(self._vectors))
        ceilings = _ceilings(self._codes, self._steps, self._margins, self._longest_code, query)[: len(self._vectors)]
        # The most promising few set a score that the winners must reach.
        sampled = ceilings[:: max(1, min(SAMPLE_EVERY, len(ceilings) // count))]
        _, scores = self._best(np.flatnonzero(ceilings >= np.partition(sampled, -count)[-count]), query, count)
        return self._best(np.flatnonzero(ceilings >= scores[-1]), query, count)

    def _best(self, candidates: Rows, query: Float32s, count: int) -> tuple[Rows, Float32s]:
        rows, scores = np.zeros(count, np.int64), np.full(count, -np.inf, np.float32)
        _rank(self._vectors, query, candidates, rows, scores)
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
    return longest


@kernel
def _ceilings(
    codes: NDArray[np.uint16], steps: Float32s, margins: Float32s, longest: float, query: Float32s
) -> Float32s:
    # By Cauchy and Schwarz, this unit keeps every sum of whole-number weights times centred levels within 16 bits.
    length = np.float32(np.sqrt((query.astype(np.float64) ** 2).sum()))
    unit = np.float32(max(length, 1e-30) / max(32_000 / longest - np.sqrt(len(query)) / 2, 1e-3))
    weights = np.zeros(4 * codes.shape[1], np.int64)
    weights[: len(query)] = np.rint(query / unit)
    rounding = np.float32(np.sqrt(((query - unit * weights[: len(query)]) ** 2).sum()) * longest + unit)
    start = uint16(-weights.sum() * (LEVELS - 1) // 2 & 0xFFFF)
    factors, words, block_words = _factors(weights), codes.ravel(), codes[0].size
    sums, ceilings = np.empty(BLOCK, np.uint16), np.empty_like(steps)
    for block in range(len(codes)):
        sums[:] = start
        for word in range(0, codes.shape[1], WORDS_A_PASS):
            first = block * block_words + word * BLOCK
            _fetch(words, first + FETCH_AHEAD_WORDS, WORDS_A_PASS * BLOCK)
            for lane in range(BLOCK):
                total = sums[lane]  # all modulo 2 ** 16
                for offset in range(WORDS_A_PASS):
                    code = words[uint64(first + offset * BLOCK + lane)]
                    for nibble in range(4):
                        total = uint16(
                            total + uint16(code >> 4 * nibble) * factors[uint64(4 * (word + offset) + nibble)]
                        )
                sums[lane] = total
        for lane in range(BLOCK):
            coarse = np.float32(int16(sums[lane])) * unit
            ceilings[block, lane] = steps[block, lane] * (coarse + rounding) + margins[block, lane] * length
    return ceilings.ravel()


@kernel
def _factors(weights: NDArray[np.int64]) -> NDArray[np.uint16]:
    """For a word shifted by 0, 4, 8 and 12 bits. Each takes back what the one before added, so no mask is needed."""
    factors = weights.copy()
    for place in range(len(weights)):
        if place & 3:
            factors[place] -= LEVELS * weights[place - 1]
    return (factors & 0xFFFF).astype(np.uint16)


@kernel
def _rank(vectors: Float32s, query: Float32s, candidates: Rows, rows: Rows, scores: Float32s) -> None:
    numbers, size = vectors.ravel(), len(query)
    for turn, row in enumerate(candidates):
        _fetch(numbers, candidates[min(turn + FETCH_AHEAD_ROWS, len(candidates) - 1)] * size, size)
        score = np.float32(0)
        for place in range(size):
            score += vectors[row, place] * query[place]
        if score > scores[-1]:
            rank = len(scores) - 1
            while rank and scores[rank - 1] < score:
                rows[rank], scores[rank] = rows[rank - 1], scores[rank - 1]
                rank -= 1
            rows[rank], scores[rank] = row, score


@kernel
def _fetch(values: NDArray[Any], start: int, count: int) -> None:
    for place in range(start, start + count, CACHE_LINE_BYTES // values.itemsize):
        _prefetch(values, place)  # type: ignore[call-arg]


@intrinsic
def _prefetch(_typing_context: Any, values: Any, place: Any) -> Any:
    """Only a hint to the cache, so a place past the array's end does no harm."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        to_read, keep_close, as_data = map(cgutils.int32_t, (0, 3, 1))
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, to_read, keep_close, as_data])

    return types.void(values, place), emit
