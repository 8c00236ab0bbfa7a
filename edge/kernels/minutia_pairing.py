"""Pairs the minutiae of two prints under a smooth warp, and weighs the evidence where the prints overlap.

From each likely pair, a pairing grows outward. Each next minutia is sought where the pairs nearest to it say it should
be, so skin may stretch by any amount across the print but only a little between neighbours. Lengths are in ridge
periods, and evidence is roughly a log-likelihood ratio.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Floats
from biostation.edge.kernels.compiler import checked, kernel
from biostation.edge.kernels.minutia_descriptors import (
    CLARITY,
    COS,
    FIELD_UNIT,
    FLOW_COS,
    FLOW_SIN,
    LOG_PERIOD,
    RELIABILITY,
    SIN,
    Print,
    X,
    Y,
)
from biostation.edge.kernels.tiles import load, square_root, store

Field: TypeAlias = NDArray[np.int8]
Flags: TypeAlias = NDArray[np.bool_]
f32 = np.float32

SEEDS = 6
FINALISTS = 3  # the pairings with the best pairs, which alone are weighed in full
TRIES_A_PAIR = 8  # a pairing is given up once it finds a partner less often than this
REACH = f32(15)  # from the nearest pair
SOFTENING = f32(2)  # a squared length within which pairs pull on the warp alike
STIFFNESS = f32(60)  # a squared length: over shorter spans, turn is read from the minutiae's directions
ALONG_VARIANCE, ACROSS_VARIANCE = f32(0.45**2), f32(0.22**2)  # a ridge's end wanders more along it than across
STRETCH_VARIANCE = f32(0.085**2)  # added in proportion to the squared length to the nearest pair
ANGLE_VARIANCE = f32(0.22**2)  # in radians squared
RARITY = f32(2.1)  # the log of the odds against a minutia of the right direction lying in a unit variance by chance
LONE_COST = 0.9  # of a reliable minutia that the other print should show and does not
FIELD_STRIDE = 4  # cells between the places at which the fields are compared
FIELD_REWARD = 0.04  # a square period of like flow
FLOW_COST, FLOW_TOLERANCE = f32(1.25), f32(0.12)  # in rewards; half of it is due at this 1 - cos of the doubled angle
PERIOD_COST, PERIOD_TOLERANCE = f32(0.7), f32(0.02)  # likewise, at this squared log ratio

# The rows of a table of pairs: x and y in one print, x and y in the other, and the turn between their directions.
_FROM_X, _FROM_Y, _TO_X, _TO_Y, _TURN_COS, _TURN_SIN = range(6)
_FAR = f32(1e9)
_LANES = 8


def pairing_evidence(a: Print, b: Print, likeness: Floats, *, fields_measured: bool) -> float:
    """The evidence of the best pairing. Fields that were only guessed from the minutiae add nothing to them."""
    return _best_pairing(*a, *b, checked(likeness, a.points.shape[1], b.points.shape[1]), fields_measured)


@kernel
def _best_pairing(
    a: Floats, field_a: Field, cell_a: float, b: Floats, field_b: Field, cell_b: float,
    likeness: Floats, fields_measured: bool,
) -> float:  # fmt: skip
    likest, promise = _likest(likeness)
    seeds = min(SEEDS, a.shape[1])
    tables, counts, grown = np.empty((seeds, 6, a.shape[1]), f32), np.empty(seeds, np.intp), np.empty(seeds, f32)
    lone_a, lone_b = np.empty((seeds, a.shape[1]), np.bool_), np.empty((seeds, b.shape[1]), np.bool_)
    gap, due = np.empty(a.shape[1], f32), np.empty(a.shape[1], f32)
    for n in range(seeds):
        i, _ = _take_highest(promise)
        counts[n], grown[n] = _grow(a, b, i, likest[i], tables[n], lone_a[n], lone_b[n], gap, due)
    sites, seen = _field_sites(field_a, cell_a)
    warped, back = np.zeros((4, max(a.shape[1], b.shape[1], len(seen)) + _LANES), f32), np.empty_like(tables[0])
    best = -math.inf
    for _ in range(min(FINALISTS, seeds)):
        n, evidence = _take_highest(grown)
        pairs, count = tables[n], counts[n]
        if fields_measured:
            _warp_all(pairs, count, sites, warped)
            evidence += _field_agreement(seen, cell_a, warped, field_b, cell_b)
        if evidence > best:  # lone minutiae can only lower it
            _warp_all(pairs, count, a, warped)
            evidence -= LONE_COST * _unanswered(a, lone_a[n], warped, field_b, cell_b)
        if evidence > best:
            _reverse(pairs, count, back)
            _warp_all(back, count, b, warped)
            evidence -= LONE_COST * _unanswered(b, lone_b[n], warped, field_a, cell_a)
        best = max(best, float(evidence))
    return best


@kernel
def _take_highest(values: Floats) -> tuple[int, float]:
    """The index and value of the first maximum, which is then struck out."""
    index, highest = 0, values[0]
    for k in range(len(values)):
        if values[k] > highest:
            index, highest = k, values[k]
    values[index] = -math.inf
    return index, highest


@kernel
def _reverse(pairs: Floats, count: int, back: Floats) -> None:
    for k in range(count):
        back[_FROM_X, k], back[_FROM_Y, k] = pairs[_TO_X, k], pairs[_TO_Y, k]
        back[_TO_X, k], back[_TO_Y, k] = pairs[_FROM_X, k], pairs[_FROM_Y, k]
        back[_TURN_COS, k], back[_TURN_SIN, k] = pairs[_TURN_COS, k], -pairs[_TURN_SIN, k]


@kernel
def _likest(likeness: Floats) -> tuple[NDArray[np.intp], Floats]:
    """The column and the value of each row's maximum."""
    columns, values = np.empty(len(likeness), np.intp), np.empty(len(likeness), f32)
    for i in range(len(likeness)):
        column, value = 0, likeness[i, 0]
        for j in range(likeness.shape[1]):
            if likeness[i, j] > value:
                column, value = j, likeness[i, j]
        columns[i], values[i] = column, value
    return columns, values


@kernel
def _warp(pairs: Floats, count: int, x: Any, y: Any) -> tuple[Any, Any, Any, Any]:
    """Where a place lies in the other print, and the cosine and sine of its turn, by moving least squares.

    x and y may be tiles of several places.
    """
    total = from_x = from_y = to_x = to_y = cos = sin = spread = x - x
    for k in range(count):
        dx, dy, tx, ty = pairs[_FROM_X, k] - x, pairs[_FROM_Y, k] - y, pairs[_TO_X, k], pairs[_TO_Y, k]
        squared = dx * dx + dy * dy
        weight = f32(1) / ((squared + SOFTENING) * (squared + SOFTENING))
        total += weight
        from_x, from_y, to_x, to_y = from_x + weight * dx, from_y + weight * dy, to_x + weight * tx, to_y + weight * ty
        cos += weight * (dx * tx + dy * ty + STIFFNESS * pairs[_TURN_COS, k])
        sin += weight * (dx * ty - dy * tx + STIFFNESS * pairs[_TURN_SIN, k])
        spread += weight * (squared + STIFFNESS)
    from_x, from_y, to_x, to_y = from_x / total, from_y / total, to_x / total, to_y / total
    spread = spread / total - from_x * from_x - from_y * from_y
    cos = (cos / total - from_x * to_x - from_y * to_y) / spread
    sin = (sin / total - from_x * to_y + from_y * to_x) / spread
    scale = square_root(cos * cos + sin * sin + f32(1e-12))
    return to_x - cos * from_x + sin * from_y, to_y - sin * from_x - cos * from_y, cos / scale, sin / scale


@kernel
def _warp_all(pairs: Floats, count: int, points: Floats, warped: Floats) -> None:
    width = warped.shape[1]
    for i in range(points.shape[1]):
        warped[X, i], warped[Y, i] = points[X, i], points[Y, i]
    for i in range(0, points.shape[1], _LANES):
        x, y, cos, sin = _warp(pairs, count, load(warped, X * width + i, _LANES), load(warped, Y * width + i, _LANES))
        for row, values in ((X, x), (Y, y), (COS, cos), (SIN, sin)):
            store(warped, row * width + i, values)


@kernel
def _partner(a: Floats, i: int, gap: f32, b: Floats, lone_b: Flags, pairs: Floats, count: int) -> tuple[int, f32]:
    """The free minutia of b that fits minutia i of a better than chance, or -1. `gap` is a squared length."""
    x, y, cos, sin = _warp(pairs, count, a[X, i], a[Y, i])
    cos, sin = a[COS, i] * cos - a[SIN, i] * sin, a[COS, i] * sin + a[SIN, i] * cos
    along_variance, across_variance = ALONG_VARIANCE + STRETCH_VARIANCE * gap, ACROSS_VARIANCE + STRETCH_VARIANCE * gap
    ceiling = RARITY - np.log(along_variance * across_variance) / f32(2)
    partner, best = -1, f32(0)
    for j in range(b.shape[1]):
        dx, dy = b[X, j] - x, b[Y, j] - y
        along, across = dx * cos + dy * sin, dy * cos - dx * sin
        gain = ceiling - (along * along / along_variance + across * across / across_variance) / f32(2)
        if gain > best and lone_b[j]:
            gain -= (f32(1) - cos * b[COS, j] - sin * b[SIN, j]) / ANGLE_VARIANCE
            if gain > best:
                partner, best = j, gain
    return partner, best


@kernel
def _grow(
    a: Floats, b: Floats, i: int, j: int, pairs: Floats, lone_a: Flags, lone_b: Flags, gap: Floats, due: Floats
) -> tuple[int, Any]:
    """Fills `pairs` from the seed (i, j), nearest minutia first. Gives their count and their evidence.

    `gap` is room for each minutia's squared length to the nearest pair, and `due` for the gap under which it is tried.
    """
    for k in range(a.shape[1]):
        gap[k], due[k], lone_a[k] = _FAR, REACH * REACH, True
    for k in range(b.shape[1]):
        lone_b[k] = True
    count, tries, evidence, gain = 0, 0, 0.0, f32(0)
    while True:
        if j >= 0:
            pairs[_FROM_X, count], pairs[_FROM_Y, count] = a[X, i], a[Y, i]
            pairs[_TO_X, count], pairs[_TO_Y, count] = b[X, j], b[Y, j]
            pairs[_TURN_COS, count] = a[COS, i] * b[COS, j] + a[SIN, i] * b[SIN, j]
            pairs[_TURN_SIN, count] = a[COS, i] * b[SIN, j] - a[SIN, i] * b[COS, j]
            count += 1
            evidence += gain * np.sqrt(a[RELIABILITY, i] * b[RELIABILITY, j])
            lone_a[i], lone_b[j], due[i] = False, False, 0
            x, y = a[X, i], a[Y, i]
            for k in range(a.shape[1]):
                dx, dy = a[X, k] - x, a[Y, k] - y
                gap[k] = min(gap[k], dx * dx + dy * dy)
        i, nearest = _nearest_due(gap, due)
        if nearest == _FAR or tries == TRIES_A_PAIR * count:
            return count, evidence
        due[i] = nearest / 2
        tries += 1
        j, gain = _partner(a, i, nearest, b, lone_b, pairs, count)


@kernel
def _nearest_due(gap: Floats, due: Floats) -> tuple[int, f32]:
    """Positive floats are in the order of their bits, and a minimum of integers needs no branch."""
    key = np.int64(f32(_FAR).view(np.int32)) << 32
    for k in range(len(gap)):
        key = min(key, np.int64(f32(gap[k] if gap[k] < due[k] else _FAR).view(np.int32)) << 32 | k)
    return int(key & 0xFFFF_FFFF), np.int32(key >> 32).view(f32)


@kernel
def _unanswered(points: Floats, lone: Flags, warped: Floats, field: Field, cell: float) -> float:
    """The reliability of the unpaired minutiae, as far as the other print is clear where they fall."""
    total = f32(0)
    for i in range(points.shape[1]):
        row, column, inside = _cell_at(field, cell, warped[X, i], warped[Y, i])
        total += points[RELIABILITY, i] * f32(field[row, column, CLARITY] * (inside & lone[i]))
    return float(total * FIELD_UNIT)


@kernel
def _cell_at(field: Field, cell: float, x: f32, y: f32) -> tuple[np.uint32, np.uint32, bool]:
    """The row and the column, which are 0 for a place outside, and whether it is inside."""
    row, column = y * f32(1 / cell), x * f32(1 / cell)
    inside = bool((row >= 0) & (row < f32(field.shape[0])) & (column >= 0) & (column < f32(field.shape[1])))
    return np.uint32(row if inside else f32(0)), np.uint32(column if inside else f32(0)), inside


@kernel
def _field_sites(field: Field, cell: float) -> tuple[Floats, Floats]:
    """The places at which the fields are compared, as (2, sites), and this field's layers there, as (sites, 4)."""
    rows, columns = (
        (field.shape[0] + FIELD_STRIDE // 2 - 1) // FIELD_STRIDE,
        (field.shape[1] + FIELD_STRIDE // 2 - 1) // FIELD_STRIDE,
    )
    sites, seen = np.empty((2, rows * columns), f32), np.empty((rows * columns, 4), f32)
    site = 0
    for row in range(FIELD_STRIDE // 2, field.shape[0], FIELD_STRIDE):
        for column in range(FIELD_STRIDE // 2, field.shape[1], FIELD_STRIDE):
            sites[X, site], sites[Y, site] = (column + 0.5) * cell, (row + 0.5) * cell
            for layer in range(4):
                seen[site, layer] = field[row, column, layer] * FIELD_UNIT
            site += 1
    return sites, seen


@kernel
def _field_agreement(a: Floats, cell_a: float, warped: Floats, b: Field, cell_b: float) -> float:
    """The evidence of the ridges' direction and period, over the skin that both prints show."""
    total, one, log_cells = f32(0), f32(1), f32(math.log(cell_b / cell_a))
    for site in range(len(a)):
        r, c, inside = _cell_at(b, cell_b, warped[X, site], warped[Y, site])
        if inside and a[site, CLARITY] > 0:
            cos, sin, a_cos, a_sin = warped[COS, site], warped[SIN, site], a[site, FLOW_COS], a[site, FLOW_SIN]
            b_cos, b_sin = b[r, c, FLOW_COS] * FIELD_UNIT, b[r, c, FLOW_SIN] * FIELD_UNIT
            dot, cross = a_cos * b_cos + a_sin * b_sin, a_cos * b_sin - a_sin * b_cos
            flow = max(one - dot * (cos * cos - sin * sin) - cross * (cos + cos) * sin, f32(0))
            log_ratio = b[r, c, LOG_PERIOD] * FIELD_UNIT - a[site, LOG_PERIOD] + log_cells
            period = log_ratio * log_ratio
            cost = FLOW_COST * flow / (flow + FLOW_TOLERANCE) + PERIOD_COST * period / (period + PERIOD_TOLERANCE)
            total += a[site, CLARITY] * b[r, c, CLARITY] * FIELD_UNIT * (one - cost)
    return float(total * FIELD_REWARD * (FIELD_STRIDE * cell_a) ** 2)
