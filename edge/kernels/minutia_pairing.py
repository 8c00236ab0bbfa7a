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
LONE_COST = f32(0.9)  # of a reliable minutia that the other print should show and does not
FIELD_STRIDE = 4  # cells between the places at which the fields are compared
FIELD_REWARD = 0.04  # a square period of like flow
FLOW_COST, FLOW_TOLERANCE = 1.25, 0.12  # in rewards; half of it is due at this 1 - cos of the doubled angle
PERIOD_COST, PERIOD_TOLERANCE = 0.7, 0.02  # likewise, at this squared log ratio

# The rows of a table of pairs: x and y in one print, x and y in the other, and the turn between their directions.
_FROM_X, _FROM_Y, _TO_X, _TO_Y, _TURN_COS, _TURN_SIN = range(6)
_FAR = f32(1e9)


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
    for n in range(seeds):
        i, _ = _take_highest(promise)
        counts[n], grown[n] = _grow(a, b, i, likest[i], tables[n], lone_a[n], lone_b[n])
    best = -math.inf
    for _ in range(min(FINALISTS, seeds)):
        n, support = _take_highest(grown)
        pairs, count = tables[n], counts[n]
        evidence = support - LONE_COST * _unanswered(a, lone_a[n], pairs, count, field_b, cell_b)
        evidence -= LONE_COST * _unanswered(b, lone_b[n], _reversed(pairs, count), count, field_a, cell_a)
        if fields_measured:
            evidence += _field_agreement(field_a, cell_a, pairs, count, field_b, cell_b)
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
def _reversed(pairs: Floats, count: int) -> Floats:
    back = np.empty((6, count), f32)
    for k in range(count):
        back[_FROM_X, k], back[_FROM_Y, k] = pairs[_TO_X, k], pairs[_TO_Y, k]
        back[_TO_X, k], back[_TO_Y, k] = pairs[_FROM_X, k], pairs[_FROM_Y, k]
        back[_TURN_COS, k], back[_TURN_SIN, k] = pairs[_TURN_COS, k], -pairs[_TURN_SIN, k]
    return back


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
def _warp(pairs: Floats, count: int, x: f32, y: f32) -> tuple[f32, f32, f32, f32]:
    """Where a place lies in the other print, and the cosine and sine of its turn, by moving least squares."""
    total = from_x = from_y = to_x = to_y = cos = sin = spread = f32(0)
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
    scale = np.sqrt(cos * cos + sin * sin + f32(1e-12))
    return to_x - cos * from_x + sin * from_y, to_y - sin * from_x - cos * from_y, cos / scale, sin / scale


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
def _grow(a: Floats, b: Floats, i: int, j: int, pairs: Floats, lone_a: Flags, lone_b: Flags) -> tuple[int, Any]:
    """Fills `pairs` from the seed (i, j), nearest minutia first. Gives their count and their evidence."""
    gap = np.empty(a.shape[1], f32)  # squared, to the nearest pair
    due = np.empty(a.shape[1], f32)  # the gap under which a minutia is tried, or tried again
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
        nearest = _FAR
        for k in range(a.shape[1]):
            waiting = gap[k] if gap[k] < due[k] else _FAR
            if waiting < nearest:
                i, nearest = k, waiting
        if nearest == _FAR or tries == TRIES_A_PAIR * count:
            return count, evidence
        due[i] = nearest / 2
        tries += 1
        j, gain = _partner(a, i, nearest, b, lone_b, pairs, count)


@kernel
def _unanswered(points: Floats, lone: Flags, pairs: Floats, count: int, field: Field, cell: float) -> float:
    """The reliability of the unpaired minutiae, as far as the other print is clear where they fall."""
    total = 0.0
    for i in range(points.shape[1]):
        if lone[i]:
            x, y, _, _ = _warp(pairs, count, points[X, i], points[Y, i])
            if 0 <= y / cell < field.shape[0] and 0 <= x / cell < field.shape[1]:
                total += points[RELIABILITY, i] * field[int(y / cell), int(x / cell), CLARITY] * FIELD_UNIT
    return total


@kernel
def _field_agreement(a: Field, cell_a: float, pairs: Floats, count: int, b: Field, cell_b: float) -> float:
    """The evidence of the ridges' direction and period, over the skin that both prints show."""
    total, log_cells = 0.0, math.log(cell_b / cell_a)
    for row in range(FIELD_STRIDE // 2, a.shape[0], FIELD_STRIDE):
        for column in range(FIELD_STRIDE // 2, a.shape[1], FIELD_STRIDE):
            if a[row, column, CLARITY] <= 0:
                continue
            x, y, cos, sin = _warp(pairs, count, f32((column + 0.5) * cell_a), f32((row + 0.5) * cell_a))
            if 0 <= y / cell_b < b.shape[0] and 0 <= x / cell_b < b.shape[1]:
                r, c = int(y / cell_b), int(x / cell_b)
                a_cos, a_sin = a[row, column, FLOW_COS] * FIELD_UNIT, a[row, column, FLOW_SIN] * FIELD_UNIT
                b_cos, b_sin = b[r, c, FLOW_COS] * FIELD_UNIT, b[r, c, FLOW_SIN] * FIELD_UNIT
                dot, cross = a_cos * b_cos + a_sin * b_sin, a_cos * b_sin - a_sin * b_cos
                flow = max(1 - dot * (cos * cos - sin * sin) - cross * 2 * cos * sin, 0)
                log_ratio = b[r, c, LOG_PERIOD] * FIELD_UNIT - a[row, column, LOG_PERIOD] * FIELD_UNIT + log_cells
                period = log_ratio * log_ratio
                cost = FLOW_COST * flow / (flow + FLOW_TOLERANCE) + PERIOD_COST * period / (period + PERIOD_TOLERANCE)
                total += a[row, column, CLARITY] * FIELD_UNIT * b[r, c, CLARITY] * FIELD_UNIT * (1 - cost)
    return total * FIELD_REWARD * (FIELD_STRIDE * cell_a) ** 2
