"""Synthetic walks: each person has their own stride and harmonics, and puts the unit on anew for each attempt."""

import numpy as np

from biostation.core.samples import Motion

SEED = 0x6A17
RATE_HZ = 100
DURATION_S = 15
NOISE_G = 0.01

# A typical hip's harmonics of the stride, in rows for up, forward and sideways. Up and forward repeat with every step
# (the even harmonics) and the sway with every stride (the odd ones).
TYPICAL_AMPLITUDE_G = 0.01 * np.array(
    [
        [1, 24, 7, 7, 5, 7, 3, 4, 2, 3, 2, 2, 1, 1],
        [3, 16, 4, 9, 3, 8, 3, 5, 2, 3, 2, 2, 1, 1],
        [8, 1, 5, 2, 6, 2, 4, 2, 3, 2, 2, 1, 1, 1],
    ]
)
TYPICAL_PHASE_RAD = np.array([[0.7], [1.9], [-2.4]]) - 0.35 * np.arange(1, 15)
PERSONAL_PHASE_RAD = 0.2 * np.arange(1, 15)  # people differ most in the fine detail


def gait(person: int, attempt: int) -> Motion:
    body = np.random.default_rng([SEED, person])
    today = np.random.default_rng([SEED, person, attempt + 1])
    shape = TYPICAL_AMPLITUDE_G.shape
    amplitude_g = TYPICAL_AMPLITUDE_G * np.exp(body.normal(0, 0.33, shape) + today.normal(0, 0.15, shape))
    phase_rad = TYPICAL_PHASE_RAD + PERSONAL_PHASE_RAD * (body.normal(size=shape) + today.normal(0, 0.15, shape))
    stride_s = body.uniform(1.0, 1.25) * today.normal(1, 0.015)

    time_s = np.arange(DURATION_S * RATE_HZ) / RATE_HZ
    each_second = np.arange(DURATION_S + 1)
    strides = time_s / stride_s + np.interp(time_s, each_second, today.normal(0, 0.012, len(each_second)).cumsum())
    angle_rad = 2 * np.pi * np.outer(strides + today.random(), np.arange(1, shape[1] + 1))
    on_body_g = (np.exp(1j * angle_rad) @ (amplitude_g * np.exp(1j * phase_rad)).T).real + np.array([1, 0, 0])

    # No stride is quite like the last.
    wobble_s = np.arange(0, DURATION_S, 0.05)
    on_body_g += np.column_stack([np.interp(time_s, wobble_s, today.normal(0, 0.05, len(wobble_s))) for _ in range(3)])

    axes = np.linalg.qr(today.normal(size=(3, 3))).Q
    worn_g = on_body_g @ (axes * np.linalg.det(axes))  # a rotation, never a mirror image
    return Motion(time_s, worn_g + today.normal(0, NOISE_G, worn_g.shape))
