"""Decides whether a recording comes from a working eye tracker."""

import numpy as np

from biostation.core.errors import TryAgain
from biostation.core.samples import GazeTrace

FEWEST_READINGS, MOST_READINGS = 30, 600_000
LONGEST_RECORDING_S = 300
SLOWEST_RATE_HZ, FASTEST_RATE_HZ = 25, 2500
LARGEST_READING_PX = 1e7
LEAST_RANGE_STEPS = 2.8  # noise alone roams about 2 of its own steps, and real viewing over 3.5

SIT_HINT = "Sit an arm's length from the screen, face it and keep your eyes open."
LOOK_HINT = "Keep your head still and follow the dot with your eyes until it stops."
TRACKER_HINT = "Ask the assistant to check the eye tracker and its calibration."


def check_readings(trace: GazeTrace) -> None:
    if len(trace.time_s) < FEWEST_READINGS:
        raise TryAgain("the eyes were hardly seen", SIT_HINT)
    if len(trace.time_s) > MOST_READINGS or trace.time_s[-1] - trace.time_s[0] > LONGEST_RECORDING_S:
        cause = f"the recording is longer than {LONGEST_RECORDING_S // 60} minutes or {MOST_READINGS:,} readings"
        raise TryAgain(cause, "Record about ten seconds.")
    intervals_s = np.diff(trace.time_s)
    if not ((intervals_s > 0).all() and (np.abs(trace.position_px) <= LARGEST_READING_PX).all()):  # or NaN
        raise TryAgain("the eye tracker gave impossible readings", TRACKER_HINT)
    if not SLOWEST_RATE_HZ <= 1 / np.median(intervals_s) <= FASTEST_RATE_HZ:
        cause = f"the eye tracker did not give {SLOWEST_RATE_HZ} to {FASTEST_RATE_HZ} readings a second"
        raise TryAgain(cause, TRACKER_HINT)


def check_signal(trace: GazeTrace, range_px: float) -> None:
    step_px = np.median(np.linalg.norm(np.diff(trace.position_px, axis=0), axis=1))
    if range_px <= LEAST_RANGE_STEPS * step_px:
        raise TryAgain("the gaze moved no more than the tracker's noise", LOOK_HINT)
