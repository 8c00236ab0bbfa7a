"""Synthetic gaze, as a cheap tracker sees it: each person has their own saccades, habits and tracking noise."""

from collections.abc import Callable

import numpy as np

from biostation.core.samples import Floats, GazeTrace

SEED = 0x6A2E
RATE_HZ = 60
DURATION_S = 10.5
SCREEN_PX = np.array([1920, 1080])
CALIBRATION_ERROR_PX = 25
BLINKS, BLINK_S = 2, 0.15


def gaze(person: int, attempt: int, dot: Callable[[Floats], Floats] | None = None) -> GazeTrace:
    """Free viewing, or following `dot`, which gives fractions of the screen at the times that it is asked."""
    body = np.random.default_rng([SEED, person])
    today = np.random.default_rng([SEED, person, attempt + 1])
    # Even steps around each axis keep any few people apart, which random draws would not.
    build = (0.5 + person * np.array([0.618, 0.23])) % 1
    noise_px = 4 * 11**build * today.lognormal(0, 0.12, 2)
    slowness, reach_px, fixation_s = np.array([1, 260, 0.35]) * body.lognormal(0, [0.25, 0.25, 0.2])

    time_s = np.arange(DURATION_S * RATE_HZ) / RATE_HZ
    start_s, aim_px = _viewing(today, reach_px, fixation_s) if dot is None else _following(today, time_s, dot(time_s))
    jump_px = np.diff(aim_px, axis=0)
    duration_s = slowness * (0.025 + 5e-5 * np.linalg.norm(jump_px, axis=1))
    progress = np.clip((time_s[:, None] - start_s) / duration_s, 0, 1)
    position_px = aim_px[0] + (1 - np.cos(np.pi * progress)) / 2 @ jump_px
    position_px += today.normal(0, CALIBRATION_ERROR_PX, 2) + today.normal(0, noise_px, position_px.shape)

    seen = (np.abs(time_s[:, None] - today.uniform(1, DURATION_S - 1, BLINKS)) > BLINK_S / 2).all(axis=1)
    return GazeTrace(time_s[seen], position_px[seen])


def _viewing(today: np.random.Generator, reach_px: float, fixation_s: float) -> tuple[Floats, Floats]:
    """When each saccade starts; and the first fixation, followed by where each saccade lands."""
    count = round(DURATION_S / fixation_s)
    start_s = today.gamma(6, fixation_s / 6, count).cumsum()
    return start_s, SCREEN_PX / 2 + today.uniform(-1, 1, (count + 1, 2)) * reach_px * [1.3, 1]


def _following(today: np.random.Generator, time_s: Floats, dot: Floats) -> tuple[Floats, Floats]:
    """As `_viewing`. After a reaction time the eyes fall short of the dot, and a second saccade corrects that."""
    jumps = np.flatnonzero(np.diff(dot, axis=0).any(axis=1)) + 1
    start_s = time_s[jumps] + today.lognormal(np.log(0.21), 0.2, len(jumps))
    corrected_s = start_s + today.uniform(0.15, 0.22, len(jumps))
    short = dot[jumps] - today.normal(0.1, 0.05, (len(jumps), 1)) * (dot[jumps] - dot[jumps - 1])
    aims = np.vstack([dot[:1], np.hstack([short, dot[jumps]]).reshape(-1, 2)])
    return np.column_stack([start_s, corrected_s]).ravel(), aims * SCREEN_PX
