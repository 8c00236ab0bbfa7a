"""Histograms of oriented gradients (HOG) and of local binary patterns (LBP) in a window around each of some points."""

import math

import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Floats
from biostation.edge.kernels.compiler import checked, kernel

WINDOW_PX = 16  # two cells each way
WINDOW_SIGMA_PX = 8.0
DIRECTIONS = 12  # around the full circle: dark-to-light differs from light-to-dark
HOG_SIZE = 4 * DIRECTIONS
HOG_CLIP = 0.2
HOG_NOISE_FLOOR = 0.1 * HOG_SIZE  # in grey levels; added to a window's norm, so that a flat one stays near zero
LBP_RADIUS_PX = 2
LBP_SIZE = 59  # the patterns with at most two changes around the circle, and one bin for all others
MARGIN_PX = WINDOW_PX // 2 + LBP_RADIUS_PX


def _cell_weights() -> NDArray[np.float32]:
    """(2, WINDOW_PX): each pixel's share in the two cells along one axis, under a Gaussian."""
    pixel = np.arange(WINDOW_PX)
    cell_px = WINDOW_PX / 2
    share = np.maximum(1 - np.abs((pixel + 0.5) / cell_px - 0.5 - np.arange(2)[:, None]), 0)
    return np.asarray(share * np.exp(-0.5 * ((pixel - cell_px) / WINDOW_SIGMA_PX) ** 2), dtype=np.float32)


def _pattern_bins() -> NDArray[np.uint8]:
    uniform = np.array([(code ^ (code >> 1 | (code & 1) << 7)).bit_count() <= 2 for code in range(256)])
    return np.where(uniform, np.cumsum(uniform) - 1, LBP_SIZE - 1).astype(np.uint8)


CELL_WEIGHTS = _cell_weights()
PATTERN_BINS = _pattern_bins()


def hog_at(grey: NDArray[np.uint8], points: Floats) -> NDArray[np.float32]:
    """(points, HOG_SIZE): Dalal and Triggs's block around each (x, y), in OpenCV's order and normalisation."""
    corners = window_corners(grey, points)
    blocks = np.zeros((len(corners), HOG_SIZE), np.float32)
    direction, votes = np.zeros(grey.shape, np.uint8), np.zeros((2, *grey.shape), np.float32)
    _vote(np.ascontiguousarray(grey), direction, votes)
    _gather_votes(
        direction, votes, corners, CELL_WEIGHTS, np.empty((WINDOW_PX, 2 * DIRECTIONS + 2), np.float32), blocks
    )
    return blocks


def lbp_at(grey: NDArray[np.uint8], points: Floats) -> NDArray[np.float32]:
    """(points, LBP_SIZE): the square root of each pattern's share of the window, so that rows have unit length."""
    corners = window_corners(grey, points)
    codes, counts = np.zeros(grey.shape, np.uint8), np.zeros((len(corners), LBP_SIZE), np.uint32)
    _encode_patterns(np.ascontiguousarray(grey), codes)
    _count_patterns(PATTERN_BINS.take(codes), corners, counts)
    return np.asarray(np.sqrt(counts, dtype=np.float32) / np.float32(WINDOW_PX), np.float32)


def window_corners(grey: NDArray[np.uint8], points: Floats) -> NDArray[np.uint32]:
    """The top left pixel of each point's window. A window that would cross the border is moved inside."""
    if grey.dtype != np.uint8 or grey.ndim != 2 or min(grey.shape) < 2 * MARGIN_PX:
        raise ValueError(f"expected an 8-bit grey picture of at least {2 * MARGIN_PX} pixels each way")
    farthest = np.array(grey.shape[::-1], np.float32) - MARGIN_PX
    centres = np.minimum(np.maximum(checked(points, None, 2), MARGIN_PX), farthest)
    return (centres - (WINDOW_PX / 2 - 0.5)).astype(np.uint32)


@kernel
def _vote(grey: NDArray[np.uint8], direction: NDArray[np.uint8], votes: NDArray[np.float32]) -> None:
    """Split each gradient's length between `direction` and the next one."""
    half_turn = np.float32(DIRECTIONS / 2)
    for y in range(1, grey.shape[0] - 1):
        above, row, below = grey[y - 1], grey[y], grey[y + 1]
        lower, lower_vote, upper_vote = direction[y], votes[0, y], votes[1, y]
        for x in range(grey.shape[1] - 2):
            dx = np.float32(row[x + 2]) - np.float32(row[x])
            dy = np.float32(below[x + 1]) - np.float32(above[x + 1])
            # An arctangent good to 0.04 degrees, as a polynomial: a call to atan2 would keep the loop scalar.
            slope = min(abs(dx), abs(dy)) / max(abs(dx), abs(dy), np.float32(1))
            square = slope * slope
            angle = slope * (np.float32(0.995354) + square * (np.float32(-0.288679) + square * np.float32(0.079331)))
            angle *= np.float32(DIRECTIONS / (2 * math.pi))
            angle = np.float32(DIRECTIONS / 4) - angle if abs(dy) > abs(dx) else angle
            angle = half_turn - angle if dx < 0 else angle
            angle = (-angle if dy < 0 else angle) - np.float32(0.5)
            angle = angle + np.float32(DIRECTIONS) if angle < 0 else angle
            whole = min(np.floor(angle), np.float32(DIRECTIONS - 1))
            length = np.sqrt(dx * dx + dy * dy)
            lower[x + 1] = np.int32(whole)
            upper_vote[x + 1] = length * (angle - whole)
            lower_vote[x + 1] = length - length * (angle - whole)


@kernel
def _gather_votes(
    direction: NDArray[np.uint8],
    votes: NDArray[np.float32],
    corners: NDArray[np.uint32],
    weights: NDArray[np.float32],
    columns: NDArray[np.float32],
    blocks: NDArray[np.float32],
) -> None:
    """Sum down each column first: neighbouring pixels then never wait for one another's bin."""
    below = np.uint64(DIRECTIONS + 1)  # where a column's lower cell starts; each has a spare bin that wraps around
    one = np.uint64(1)
    for point in range(len(corners)):
        left, top = corners[point, 0], corners[point, 1]
        for x in range(WINDOW_PX):
            for slot in range(2 * DIRECTIONS + 2):
                columns[x, slot] = 0
        for y in range(WINDOW_PX):
            row, in_upper, in_lower = np.uint64(top + y), weights[0, y], weights[1, y]
            for x in range(WINDOW_PX):
                column = np.uint64(left + x)
                first, vote, next_vote = np.uint64(direction[row, column]), votes[0, row, column], votes[1, row, column]
                columns[x, first] += in_upper * vote
                columns[x, first + one] += in_upper * next_vote
                columns[x, first + below] += in_lower * vote
                columns[x, first + below + one] += in_lower * next_vote
        block = blocks[point]
        for cell in range(4):
            start = (cell % 2) * (DIRECTIONS + 1)
            for slot in range(DIRECTIONS + 1):
                total = np.float32(0)
                for x in range(WINDOW_PX):
                    total += weights[cell // 2, x] * columns[x, np.uint64(start + slot)]
                block[cell * DIRECTIONS + (slot if slot < DIRECTIONS else 0)] += total
        _normalise(block, np.float32(HOG_NOISE_FLOOR), np.float32(HOG_CLIP))
        _normalise(block, np.float32(1e-3), np.float32(1))


@kernel
def _normalise(block: NDArray[np.float32], floor: np.float32, clip: np.float32) -> None:
    energy = np.float32(0)
    for slot in range(HOG_SIZE):
        energy += block[slot] * block[slot]
    scale = np.float32(1) / (np.sqrt(energy) + floor)
    for slot in range(HOG_SIZE):
        block[slot] = min(block[slot] * scale, clip)


@kernel
def _encode_patterns(grey: NDArray[np.uint8], codes: NDArray[np.uint8]) -> None:
    """Bit k says that the k-th of 8 points on the circle, anticlockwise from east, is no darker than the centre."""
    # A diagonal point lies among four pixels; these are their bilinear weights, in 1024ths.
    near, side, far = np.int32(352), np.int32(248), np.int32(176)
    for y in range(2, grey.shape[0] - 2):
        up2, up, row, down, down2, out = grey[y - 2], grey[y - 1], grey[y], grey[y + 1], grey[y + 2], codes[y]
        for x in range(grey.shape[1] - 4):
            centre = row[x + 2]
            level = np.int32(1024 * centre)
            north_east = np.int32(near * up[x + 3] + side * (up[x + 4] + up2[x + 3]) + far * up2[x + 4])
            north_west = np.int32(near * up[x + 1] + side * (up[x] + up2[x + 1]) + far * up2[x])
            south_west = np.int32(near * down[x + 1] + side * (down[x] + down2[x + 1]) + far * down2[x])
            south_east = np.int32(near * down[x + 3] + side * (down[x + 4] + down2[x + 3]) + far * down2[x + 4])
            out[x + 2] = (
                (row[x + 4] >= centre)
                | (north_east >= level) << 1
                | (up2[x + 2] >= centre) << 2
                | (north_west >= level) << 3
                | (row[x] >= centre) << 4
                | (south_west >= level) << 5
                | (down2[x + 2] >= centre) << 6
                | (south_east >= level) << 7
            )


@kernel
def _count_patterns(bins: NDArray[np.uint8], corners: NDArray[np.uint32], counts: NDArray[np.uint32]) -> None:
    for point in range(len(corners)):
        left, top = corners[point, 0], corners[point, 1]
        for y in range(WINDOW_PX):
            for x in range(WINDOW_PX):
                counts[point, bins[np.uint64(top + y), np.uint64(left + x)]] += 1
