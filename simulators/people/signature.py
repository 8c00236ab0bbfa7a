"""Synthetic signatures: loops that swing about a line that moves to the right, as in cursive writing."""

import numpy as np

from biostation.core.samples import Floats, PenTrace

RATE_HZ = 100
WIDTH_MM = 60.0
SWING_MM = 5.0
LIFT_S = 0.12

# How far one writing departs from the person's ideal.
SHAPE_SPREAD, PRESSURE_SPREAD, RHYTHM_SPREAD = 0.17, 0.12, 0.1
PACE_SPREAD, SIZE_SPREAD, TURN_SPREAD_RAD = 0.04, 0.08, 0.05

FORGER_SLOWNESS = (1.3, 1.8)
FORGER_RHYTHM_SPREAD = 0.35
FORGER_TREMOR_MM = 0.15

_IDEAL, _GENUINE, _FORGED = range(3)  # separate streams of random numbers


def signature(person: int, attempt: int) -> PenTrace:
    """In millimetres, with pressure from 0 to 1."""
    return _write(person, np.random.default_rng([_GENUINE, person, attempt]), forged=False)


def forgery(person: int, attempt: int) -> PenTrace:
    """The person's shape in another's hand: slower, less even, shakier, and with a pressure of its own."""
    return _write(person, np.random.default_rng([_FORGED, person, attempt]), forged=True)


def _write(person: int, hand: np.random.Generator, *, forged: bool) -> PenTrace:
    ideal = np.random.default_rng([_IDEAL, person])
    ideal_s = ideal.uniform(2.0, 3.2)
    duration_s = ideal_s * hand.lognormal(0, PACE_SPREAD) * (hand.uniform(*FORGER_SLOWNESS) if forged else 1)
    time_s = np.arange(0, duration_s, 1 / RATE_HZ)
    pace = np.exp((FORGER_RHYTHM_SPREAD if forged else RHYTHM_SPREAD) * _waves(hand, time_s, 0.5, 3))
    progress_s = ideal_s * np.cumsum(pace) / pace.sum()  # how far along the ideal signature the pen is

    def swing(tremor_mm: float) -> Floats:
        loops = _waves(ideal, progress_s, 1, 5) + SHAPE_SPREAD * _waves(hand, progress_s, 0.5, 5)
        return SWING_MM * loops + tremor_mm * _waves(hand, time_s, 7, 11)

    across, up = (swing(FORGER_TREMOR_MM if forged else 0) for _ in range(2))
    written = WIDTH_MM * progress_s / ideal_s + 0.6 * across + ideal.uniform(-0.1, 0.5) * up + 1j * up
    written *= np.exp(hand.normal(0, SIZE_SPREAD) + 1j * hand.normal(0, TURN_SPREAD_RAD))

    habit = _waves(ideal, progress_s, 0.3, 4)
    force = 0.3 * (_waves(hand, progress_s, 0.3, 4) if forged else habit)
    pressure = 0.5 + 0.5 * np.tanh(force + PRESSURE_SPREAD * _waves(hand, progress_s, 0.3, 4))

    strokes = ideal.integers(2, 6)
    lifts_s = ideal_s * (np.arange(1, strokes) + ideal.uniform(-0.3, 0.3, strokes - 1)) / strokes
    stroke = np.searchsorted(lifts_s, progress_s)
    touching = stroke == np.searchsorted(lifts_s + LIFT_S, progress_s)
    position = np.column_stack([written.real, written.imag]) + hand.uniform(30, 50, 2)
    return PenTrace(time_s[touching], position[touching], pressure[touching], stroke[touching])


def _waves(random: np.random.Generator, at_s: Floats, lowest_hz: float, highest_hz: float) -> Floats:
    """A smooth random curve of about unit variance."""
    count = 16
    frequency_hz, phase = random.uniform(lowest_hz, highest_hz, count), random.uniform(0, 2 * np.pi, count)
    return np.asarray(np.sin(2 * np.pi * np.outer(at_s, frequency_hz) + phase).sum(axis=1) * np.sqrt(2 / count))
