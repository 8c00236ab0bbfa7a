"""How many set pixels two binary patterns share at every shift.

Veins are lines, so a pattern is a few hundred vertical runs of set pixels. What a run shares with the reference is the
difference of the reference's running sums at the run's two ends, and the sums for neighbouring shifts lie side by side:
two reads serve a whole run at 32 shifts.
"""

import numpy as np
from numba import uint64
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from biostation.edge.kernels.compiler import kernel
from biostation.edge.kernels.tiles import bits_of, converted, filled, load, load_rows, store, store_rows, word_of

WORD_BITS = 64
MOST_IN_A_BYTE = 255
MOST_REACH = 32

_ROWS, _LANES = 11, 32  # shifts down and across that are counted together
_LAST_LANES = 8  # the number of shifts is odd, and a whole vector for the last would be a waste
_PITCH = WORD_BITS + 2 * MOST_REACH  # of the sums. As a constant, it takes no registers
_HEAD, _FOOT, _LENGTH = range(3)  # of a run. Its first pixel and the one below its last, as places in the sums

Words = NDArray[np.uint64]
Bytes = NDArray[np.uint8]
Places = NDArray[np.uint32]


def pack_patterns(patterns: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """(..., width) pixels as (..., width / 64) words, with the leftmost pixel in the lowest bit."""
    if patterns.shape[-1] % WORD_BITS:
        raise ValueError(f"expected a width that is a multiple of {WORD_BITS}, got {patterns.shape[-1]}")
    words = np.empty((*patterns.shape[:-1], patterns.shape[-1] // WORD_BITS), np.uint64)
    _pack(np.ascontiguousarray(patterns, np.bool_).ravel().view(np.uint8), words.ravel())
    return words


def shifted_overlaps(patterns: NDArray[np.uint64], reference: NDArray[np.uint64], reach: int) -> NDArray[np.int32]:
    """[n, reach + dy, reach + dx] counts the pixels (y, x) of pattern n that are set in the reference at (y+dy, x+dx).

    The reference is packed as (height, planes, words) and the patterns are a stack of such. Planes do not mix.
    """
    if reference.ndim != 3 or not reference.size or patterns.shape[1:] != reference.shape:
        raise ValueError(f"expected a stack of patterns like the reference, got {patterns.shape}, {reference.shape}")
    if patterns.dtype != np.uint64 or reference.dtype != np.uint64 or len(reference) > MOST_IN_A_BYTE:
        raise ValueError(f"expected packed patterns of at most {MOST_IN_A_BYTE} rows")
    if not 0 <= reach <= MOST_REACH:
        raise ValueError(f"expected a reach from 0 to {MOST_REACH}, got {reach}")
    shifts = 2 * reach + 1
    columns = shifts - 1 + _LAST_LANES if shifts % _LANES == 1 else shifts + -shifts % _LANES
    overlaps = np.zeros((len(patterns), shifts + -shifts % _ROWS, columns), np.int32)
    _search(np.ascontiguousarray(patterns), np.ascontiguousarray(reference), reach, overlaps)
    return overlaps[:, :shifts, :shifts]


@kernel
def _pack(pixels: Bytes, words: Words) -> None:
    for word in range(len(words)):
        words[word] = word_of(load(pixels, word * WORD_BITS, WORD_BITS))


@kernel
def _search(patterns: Words, reference: Words, reach: int, overlaps: NDArray[np.int32]) -> None:
    height, planes, words = reference.shape
    _, rows, columns = overlaps.shape
    sums = np.empty((planes, words, height + rows + 1, _PITCH), np.uint8)
    _sum_down(reference, reach, sums)
    runs = np.empty(((height + 1) // 2 * planes * words * WORD_BITS + 1, 3), np.uint32)
    for n in range(len(patterns)):
        count = _find_runs(patterns[n], sums.shape[2], runs)
        first = 0
        while first < count:  # in groups whose counts fit a byte
            end, pixels = first, 0
            while end < count and pixels + runs[end, _LENGTH] <= MOST_IN_A_BYTE:
                end, pixels = end + 1, pixels + runs[end, _LENGTH]
            for column in range(0, columns - _LAST_LANES, _LANES):
                _add_runs(runs[first:end], sums, column, _LANES, overlaps[n])
            if columns % _LANES:
                _add_runs(runs[first:end], sums, columns - _LAST_LANES, _LAST_LANES, overlaps[n])
            first = end


@kernel
def _sum_down(reference: Words, reach: int, sums: Bytes) -> None:
    """sums[plane, word, reach + y, reach + x] counts the set pixels above (y, x), with x from the word's left edge."""
    height, planes, words = reference.shape
    rows = sums.shape[2]
    for plane in range(planes):
        for word in range(words):
            for column in range(0, WORD_BITS + 2 * reach, WORD_BITS):
                place = (plane * words + word) * rows * _PITCH + column
                first, skipped = divmod(word * WORD_BITS + column - reach, WORD_BITS)
                total = filled(np.uint8(0), 1, WORD_BITS)
                for y in range(-reach, rows - reach):
                    store(sums, place + (reach + y) * _PITCH, total)
                    if 0 <= y < height:
                        left = reference[y, plane, first] if 0 <= first < words else uint64(0)
                        right = reference[y, plane, first + 1] if first + 1 < words else uint64(0)
                        total += bits_of(left >> uint64(skipped) | right << uint64(1) << uint64(63 - skipped))


@kernel
def _find_runs(pattern: Words, rows: int, runs: Places) -> int:
    """Fills `runs`, which needs a spare row, and counts them."""
    height, planes, words = pattern.shape
    count, last_change = 0, np.empty(WORD_BITS, np.int64)
    for plane in range(planes):
        for word in range(words):
            above = uint64(0)
            for y in range(height + 1):
                bits = pattern[y, plane, word] if y < height else uint64(0)
                changes = bits ^ above
                while changes:
                    x: int = trailing_zeros(changes)  # type: ignore[call-arg]
                    changes &= changes - uint64(1)
                    # Written at both ends of a run and kept only at the lower, as a branch could not be predicted.
                    length = y - last_change[x]
                    foot = ((plane * words + word) * rows + y) * _PITCH + np.int64(x)
                    runs[count, _HEAD], runs[count, _FOOT] = foot - length * _PITCH, foot
                    runs[count, _LENGTH], last_change[x] = length, y
                    count += np.int64(above >> x & uint64(1))
                above = bits
    return count


@kernel
def _add_runs(runs: Places, sums: Bytes, column: int, lanes: int, overlaps: NDArray[np.int32]) -> None:
    rows, columns = overlaps.shape
    for row in range(0, rows, _ROWS):
        shift, shared = row * _PITCH + column, filled(np.uint8(0), _ROWS, lanes)
        for run in range(len(runs)):
            shared += load_rows(sums, runs[run, _FOOT] + shift, _PITCH, _ROWS, lanes)
            shared -= load_rows(sums, runs[run, _HEAD] + shift, _PITCH, _ROWS, lanes)
        so_far = load_rows(overlaps, row * columns + column, columns, _ROWS, lanes)
        store_rows(overlaps, row * columns + column, columns, so_far + converted(shared, np.int32))
