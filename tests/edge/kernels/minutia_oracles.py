"""Slow, obvious versions of the minutia kernels, with places and directions as complex numbers."""

import itertools

import numpy as np

from biostation.edge.kernels import minutia_pairing as settings
from biostation.edge.kernels.minutia_descriptors import SIDE, SPACING, checked_print


def random_print(seed, bend=0.0, cell=1.0):
    """Thirty minutiae on a curved flow. A bent print is the same one, distorted and with some minutiae lost."""
    random = np.random.default_rng(seed)
    place = random.uniform(2, 28, 30) + 1j * random.uniform(2, 28, 30)
    direction = np.exp(1j * (place.real / 15 + np.pi * random.integers(0, 2, 30)))
    place += bend * (np.sin(place.imag / 8) + 1j * np.cos(place.real / 9))
    points = np.array([place.real, place.imag, direction.real, direction.imag, random.uniform(0.3, 1, 30)])
    flow = np.tile(-np.exp(2j * (np.arange(31) + 0.5) / 15), (32, 1))
    layers = [flow.real, flow.imag, random.uniform(-0.2, 0.2, flow.shape), random.uniform(-0.2, 1, flow.shape).clip(0)]
    return checked_print(points[:, 5 if bend else 0 :], np.rint(127 * np.dstack(layers)).astype(np.int8), cell)


def _minutiae(finger):
    x, y, cos, sin, reliability = finger.points.astype(float)
    return x + 1j * y, cos + 1j * sin, reliability


def _field_at(finger, place):
    """Flow, log period and clarity."""
    row, column = int(np.floor(place.imag / finger.cell)), int(np.floor(place.real / finger.cell))
    if not (0 <= row < finger.field.shape[0] and 0 <= column < finger.field.shape[1]):
        return 0, 0, 0
    cos, sin, log_period, clarity = finger.field[row, column] / 127
    return cos + 1j * sin, log_period + np.log(finger.cell), clarity


def descriptors(finger):
    places, directions, reliability = _minutiae(finger)
    steps = np.arange(SIDE) - (SIDE - 1) / 2
    rows = np.zeros((len(places), 6, SIDE**2))
    for i, (place, direction) in enumerate(zip(places, directions, strict=True)):
        for number, site in enumerate((steps[:, None] + 1j * steps).ravel()):
            flow, _, clarity = _field_at(finger, place + site * SPACING * direction)
            flow *= np.sqrt(clarity) / direction**2
            offset = (places - place) / direction / SPACING - site
            mass = (1 - np.abs(offset.real)).clip(0) * (1 - np.abs(offset.imag)).clip(0) * reliability
            mass[i] = 0
            turn = np.sqrt(mass) @ directions / direction
            rows[i, :, number] = flow.real, flow.imag, np.sqrt(clarity), turn.real, turn.imag, mass.sum()
    return rows.reshape(len(places), -1)


def _warp(a, b, pairs, place):
    i, j = np.transpose(pairs)
    source, target, turn = _minutiae(a)[0][i], _minutiae(b)[0][j], _minutiae(b)[1][j] / _minutiae(a)[1][i]
    weight = (np.abs(source - place) ** 2 + settings.SOFTENING) ** -2
    weight /= weight.sum()
    p, q = source - weight @ source, target - weight @ target
    fit = weight @ (p.conj() * q + settings.STIFFNESS * turn) / (weight @ np.abs(p) ** 2 + settings.STIFFNESS)
    return weight @ target + fit * (place - weight @ source), fit / abs(fit)


def _grown(a, b, seed):
    (places, directions, trust), (others, other_directions, other_trust) = _minutiae(a), _minutiae(b)
    pairs, evidence, due = [seed], 0, np.full(len(places), float(settings.REACH) ** 2)
    for tries in itertools.count():
        gap = np.min([np.abs(places - places[i]) ** 2 for i, _ in pairs], axis=0)
        waiting = [i for i in np.argsort(gap) if gap[i] < due[i] and i not in dict(pairs)]
        if not waiting or tries == settings.TRIES_A_PAIR * len(pairs):
            break
        i = waiting[0]
        due[i] = gap[i] / 2
        place, turn = _warp(a, b, pairs, places[i])
        miss = (others - place) / (directions[i] * turn)
        along, across = np.add([settings.ALONG_VARIANCE, settings.ACROSS_VARIANCE], settings.STRETCH_VARIANCE * gap[i])
        gain = settings.RARITY - (np.log(along * across) + miss.real**2 / along + miss.imag**2 / across) / 2
        gain -= (1 - (other_directions / (directions[i] * turn)).real) / settings.ANGLE_VARIANCE
        gain[[j for _, j in pairs]] = 0
        if gain.max() > 0:
            pairs.append((i, gain.argmax()))
            evidence += gain.max() * np.sqrt(trust[i] * other_trust[gain.argmax()])
    return pairs, evidence


def _unanswered(a, b, pairs):
    places, _, trust = _minutiae(a)
    lone = set(range(len(places))) - set(dict(pairs))
    return sum(trust[i] * _field_at(b, _warp(a, b, pairs, places[i])[0])[2] for i in lone)


def _field_agreement(a, b, pairs):
    stride, total = settings.FIELD_STRIDE, 0
    rows, columns = (np.arange(stride // 2, side, stride) + 0.5 for side in a.field.shape[:2])
    for place in (columns + 1j * rows[:, None]).ravel() * a.cell:
        there, turn = _warp(a, b, pairs, place)
        (flow_a, period_a, clarity_a), (flow_b, period_b, clarity_b) = _field_at(a, place), _field_at(b, there)
        flow, period = max(1 - (flow_b * np.conj(flow_a * turn**2)).real, 0), (period_a - period_b) ** 2
        cost = settings.FLOW_COST * flow / (flow + settings.FLOW_TOLERANCE)
        cost += settings.PERIOD_COST * period / (period + settings.PERIOD_TOLERANCE)
        total += clarity_a * clarity_b * (1 - cost)
    return total * settings.FIELD_REWARD * (stride * a.cell) ** 2


def pairing_evidence(a, b, likeness, fields_measured):
    def weighed(pairs, evidence):
        evidence -= settings.LONE_COST * (_unanswered(a, b, pairs) + _unanswered(b, a, [(j, i) for i, j in pairs]))
        return evidence + (_field_agreement(a, b, pairs) if fields_measured else 0)

    seeds = [(i, likeness[i].argmax()) for i in np.argsort(-likeness.max(axis=1))[: settings.SEEDS]]
    ranked = sorted((_grown(a, b, seed) for seed in seeds), key=lambda grown: -grown[1])
    return max(weighed(*grown) for grown in ranked[: settings.FINALISTS])
