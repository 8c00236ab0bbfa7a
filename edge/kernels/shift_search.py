"""How many set pixels two binary patterns share at every shift, 64 pixels to an instruction."""

from typing import Any

import numpy as np
from numba import types, uint64
from numba.extending import intrinsic
from numpy.typing import NDArray

from biostation.edge.kernels.compiler import kernel

WORD_BITS = 64


def pack_patterns(patterns: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """(..., width) pixels as (..., width / 64) words, with the leftmost pixel in the lowest bit."""
    if patterns.shape[-1] % WORD_BITS:
        raise ValueError(f"expected a width that is a multiple of {WORD_BITS}, got {patterns.shape[-1]}")
    return np.packbits(patterns, bitorder="little").view("<u8").reshape(*patterns.shape[:-1], -1)


def shifted_overlaps(patterns: NDArray[np.uint64], reference: NDArray[np.uint64], reach: int) -> NDArray[np.int32]:
    """[n, reach + dy, reach + dx] counts the pixels (y, x) of pattern n that are set in the reference at (y+dy, x+dx).

    The reference is packed as (height, planes, words) and the patterns are a stack of such. A plane meets only its like.
    """
    if reference.ndim != 3 or not reference.size or patterns.shape[1:] != reference.shape:
        raise ValueError(f"expected a stack of patterns like the reference, got {patterns.shape}, {reference.shape}")
    if patterns.dtype != np.uint64 or reference.dtype != np.uint64:
        raise ValueError("expected packed patterns")
    if not 0 <= reach < WORD_BITS:
        raise ValueError(f"expected a reach from 0 to {WORD_BITS - 1}, got {reach}")
    overlaps = np.empty((len(patterns), 2 * reach + 1, 2 * reach + 1), np.int32)
    padded = np.zeros((len(reference) + 2 * reach) * reference[0].size, np.uint64)
    _search(patterns.reshape(-1, reference.size), reference.ravel(), reference.shape[2], reach, padded, overlaps)
    return overlaps


@intrinsic  # type: ignore[untyped-decorator]
def _popcount(_typing_context: Any, _word: Any) -> Any:
    """LLVM picks the processor's own instructions, and vectorises them."""
    return types.uint64(types.uint64), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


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
        for n in range(len(patterns)):
            for row in range(2 * reach + 1):
                start = uint64(row * row_words)
                shared = uint64(0)
                for i in range(uint64(size)):
                    shared += _popcount(patterns[n, i] & padded[start + i])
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
