"""How many set pixels two binary patterns share at every shift, on packed bits."""

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types, uint64
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from biostation.edge.kernels.compiler import kernel

WORD_BITS = 64
LANES = 4  # words to a vector
BLOCK_WORDS = 256  # counted in one unrolled stretch: 128 x 128 pixels, or 64 x 64 in four planes

_WORD = ir.IntType(WORD_BITS)
_VECTOR = ir.VectorType(_WORD, LANES)


def pack_patterns(patterns: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """(..., width) pixels as (..., width / 64) words, with the leftmost pixel in the lowest bit."""
    if patterns.shape[-1] % WORD_BITS:
        raise ValueError(f"expected a width that is a multiple of {WORD_BITS}, got {patterns.shape[-1]}")
    return np.packbits(patterns, bitorder="little").view("<u8").reshape(*patterns.shape[:-1], -1)


def shifted_overlaps(patterns: NDArray[np.uint64], reference: NDArray[np.uint64], reach: int) -> NDArray[np.int32]:
    """[n, reach + dy, reach + dx] counts the pixels (y, x) of pattern n that are set in the reference at (y+dy, x+dx).

    The reference is packed as (height, planes, words) and the patterns are a stack of such. Planes do not mix.
    """
    if reference.ndim != 3 or not reference.size or patterns.shape[1:] != reference.shape:
        raise ValueError(f"expected a stack of patterns like the reference, got {patterns.shape}, {reference.shape}")
    if patterns.dtype != np.uint64 or reference.dtype != np.uint64 or reference.size % BLOCK_WORDS:
        raise ValueError(f"expected packed patterns in whole blocks of {BLOCK_WORDS} words")
    if not 0 <= reach < WORD_BITS:
        raise ValueError(f"expected a reach from 0 to {WORD_BITS - 1}, got {reach}")
    overlaps = np.empty((len(patterns), 2 * reach + 1, 2 * reach + 1), np.int32)
    padded = np.zeros((len(reference) + 2 * reach) * reference[0].size, np.uint64)
    _search(patterns.ravel(), reference.ravel(), reference.shape[2], reach, padded, overlaps)
    return overlaps


def _emit_count(builder: Any, vectors: Iterator[Any]) -> Any:
    """Counts set bits by Harley and Seal's method: full adders fold the vectors into a few before any is counted."""
    by_weight: defaultdict[int, list[Any]] = defaultdict(list)
    for vector in vectors:
        weight = 1
        by_weight[weight].append(vector)
        while len(by_weight[weight]) == 3:
            a, b, c = by_weight[weight]
            odd = builder.xor(a, b)
            by_weight[weight] = [builder.xor(odd, c)]
            weight *= 2
            by_weight[weight].append(builder.or_(builder.and_(a, b), builder.and_(odd, c)))
    ctpop = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.ctpop.v{LANES}i64"
    )
    counts = (
        builder.mul(builder.call(ctpop, [vector]), _VECTOR([weight] * LANES))
        for weight, vectors_left in by_weight.items()
        for vector in vectors_left
    )
    total = reduce(builder.add, counts)
    return reduce(builder.add, (builder.extract_element(total, _WORD(lane)) for lane in range(LANES)))


@intrinsic
def _shared_bits(_typing_context: Any, first: Any, first_start: Any, second: Any, second_start: Any) -> Any:
    """The bits set in both of two blocks. It is portable LLVM code, which becomes AVX, NEON or plain instructions."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def vectors(array: int, start: int) -> Iterator[Any]:
            words = context.make_array(signature.args[array])(context, builder, arguments[array]).data
            block = builder.bitcast(builder.gep(words, [arguments[start]]), _VECTOR.as_pointer())
            return (builder.load(builder.gep(block, [_WORD(i)]), align=8) for i in range(BLOCK_WORDS // LANES))

        return _emit_count(builder, map(builder.and_, vectors(0, 1), vectors(2, 3)))

    return types.int64(first, first_start, second, second_start), emit


@kernel
def _search(
    patterns: NDArray[np.uint64],
    reference: NDArray[np.uint64],
    line_words: int,
    reach: int,
    padded: NDArray[np.uint64],
    overlaps: NDArray[np.int32],
) -> None:
    """Only a sideways shift moves bits. A vertical one is an offset into `padded`, which has blank rows at each end."""
    size = len(reference)
    row_words = (len(padded) - size) // max(2 * reach, 1)
    for column in range(2 * reach + 1):
        _shift_sideways(reference, line_words, column - reach, padded[reach * row_words :])
        for n in range(len(overlaps)):
            for row in range(2 * reach + 1):
                shared = 0
                for block in range(0, size, BLOCK_WORDS):
                    shared += _shared_bits(patterns, n * size + block, padded, row * row_words + block)  # type: ignore[call-arg]
                overlaps[n, row, column] = shared


@kernel
def _shift_sideways(words: NDArray[np.uint64], line_words: int, dx: int, shifted: NDArray[np.uint64]) -> None:
    near, far = uint64(abs(dx)), uint64(WORD_BITS - abs(dx))
    for i in range(len(words)):
        shifted[i] = words[i] >> near if dx > 0 else words[i] << near
    for boundary in range(1, line_words):  # carry the bits that cross from one word of a line to the next
        for right in range(boundary, len(words), line_words):
            if dx > 0:
                shifted[uint64(right - 1)] |= words[uint64(right)] << far
            elif dx < 0:
                shifted[uint64(right)] |= words[uint64(right - 1)] >> far
