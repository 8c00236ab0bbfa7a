"""Tedaldi, Pretto and Menegatti's method, which needs no jig.

Gravity is as strong in every position, and the gyroscope must carry its direction from each one to the next.
"""

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from biostation.calibration.sensors.imu.stills import Stills, degrees_between, unit
from biostation.core.samples import Floats
from biostation.drivers.corrections.series import ImuCorrection, Triad

FEWEST_MOVES = 8
SLIP_RAD = 0.02  # a move that misses by more, as when the unit is knocked, has little say
MOST_ROUNDS = 40
UNKNOWN_PERCENT = 100.0
_SYMMETRIC = np.array([[0, 3, 4], [3, 1, 5], [4, 5, 2]])


def fit_accelerometer(means: Floats) -> Triad:
    """Gravity's strength cannot tell how the axes are turned. A symmetric matrix leaves them as they were."""
    centre, radius = (means.max(axis=0) + means.min(axis=0)) / 2, np.ptp(means, axis=0).mean() / 2
    scaled = (means - centre) / radius

    def misses(guess: Floats) -> Floats:
        return np.asarray(np.linalg.norm((scaled - guess[6:]) @ guess[_SYMMETRIC], axis=1) - 1)

    best = least_squares(misses, np.repeat([1.0, 0, 0], 3), max_nfev=MOST_ROUNDS).x
    return Triad.of(np.linalg.pinv(best[_SYMMETRIC]) * radius, centre + best[6:] * radius)


def fit_gyroscope(stills: Stills, accelerometer: Triad, *, in_counts: bool) -> tuple[ImuCorrection, Floats, float]:
    """Also the degrees by which each move misses, and the standard error of the least certain gain in percent."""
    motion, moves = stills.motion, stills.moves()
    assert motion.rotation_dps is not None
    acceleration = accelerometer.truth(motion.acceleration_g)
    upward = unit(stills.means(acceleration))
    at_rest = np.linalg.lstsq(np.column_stack([upward, np.ones(len(upward))]), stills.means(motion.rotation_dps))[0]
    per_g, bias = at_rest[:3].T, at_rest[3]

    turning = motion.rotation_dps - bias - acceleration @ per_g.T
    increments = (turning[1:] + turning[:-1]) / 2 * np.diff(motion.time_s)[:, None]
    steps = [increments[move] for move in moves.values()]
    before, after = upward[list(moves)], upward[np.add(list(moves), 1)]
    scale = _rough_scale(steps, degrees_between(before, after)) if in_counts else 1.0
    radians, ends = np.radians(np.vstack(steps)) * scale, np.cumsum([len(each) for each in steps])

    def carried(guess: Floats) -> Floats:
        matrices = Rotation.from_rotvec(radians @ guess.reshape(3, 3).T).as_matrix()
        return np.array([up @ _product(move) for up, move in zip(before, np.split(matrices, ends[:-1]), strict=True)])

    def misses(guess: Floats) -> Floats:
        return (carried(guess) - after).ravel()

    best = least_squares(misses, np.eye(3).ravel(), loss="cauchy", f_scale=SLIP_RAD, max_nfev=MOST_ROUNDS)
    misses_deg = degrees_between(carried(best.x), after)
    weakest = np.linalg.svd(np.asarray(best.jac), compute_uv=False)[-1]
    uncertain_percent = min(100 * np.radians(np.median(misses_deg)) / max(weakest, 1e-9), UNKNOWN_PERCENT)
    gyroscope = Triad.of(np.linalg.pinv(best.x.reshape(3, 3) * scale), bias)
    correction = ImuCorrection(accelerometer=accelerometer, gyroscope=gyroscope, rotation_per_g=per_g.tolist())
    return correction, misses_deg, float(uncertain_percent)


def _rough_scale(steps: list[Floats], tilts_deg: Floats) -> float:
    """Degrees a second for each count. Only a move about a level axis tilts the unit by all that it turns."""
    turned = np.linalg.norm([each.sum(axis=0) for each in steps], axis=1)
    return float(np.percentile(tilts_deg / np.maximum(turned, np.finfo(np.float32).eps), 70))


def _product(matrices: Floats) -> Floats:
    """Of all, in their order. Pairs are multiplied at once, so that there are few calls."""
    while len(matrices) > 1:
        paired = len(matrices) // 2 * 2
        matrices = np.concatenate([matrices[:paired:2] @ matrices[1:paired:2], matrices[paired:]])
    return np.asarray(matrices[0])
