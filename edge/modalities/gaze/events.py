"""Finds the fixations and saccades in a gaze trace. Its thresholds are ratios, so it needs no screen geometry."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Floats, GazeTrace, Integers
from biostation.edge.kernels.velocity_runs import fast_runs, median_deviation
from biostation.edge.modalities.gaze.quality import check_readings

SHORTEST_BLINK_S = 0.075  # a shorter gap is only lost samples
EYELID_S = 0.05  # before and after a blink, the lid drags the measured gaze
VELOCITY_REACH_S = 0.004  # to each side of a sample
THRESHOLD_DEVIATIONS = 6  # median absolute deviations of the velocity
SLOWEST_SACCADE_RANGES_PER_S = 1.2  # about 20 degrees a second on a picture; for trackers with little noise
LEAST_RANGE_PX = 1e-6  # keeps the threshold above zero
SHORTEST_SACCADE_S, LONGEST_SACCADE_S = 0.01, 0.15
ONSET_SHARE_OF_PEAK = 0.02
OSCILLATION_S = 0.06  # no new saccade starts this soon after one


class Label(IntEnum):
    FIXATION = 1
    SACCADE = 2
    OSCILLATION = 3  # the wobble with which a saccade ends
    ARTEFACT = 4  # the edge of a blink, or fast movement that no eye makes


@dataclass(frozen=True, eq=False, repr=False)
class Events:
    labels: Integers  # a Label for each sample of the trace
    saccades: Integers  # (n, 2): the first and last sample in flight; there is always a sample before and one after
    position_px: Floats  # the trace without its one-sample spikes
    range_px: float  # how far the gaze roams, which stands in for the unknown size of a degree


def detect_events(trace: GazeTrace) -> Events:
    """Label every sample. Raises TryAgain for a trace that is too short, too long or not a tracker's."""
    check_readings(trace)
    time_s, position_px = trace.time_s, _without_spikes(trace.position_px)
    period_s = float(np.median(np.diff(time_s)))
    range_px = float(np.linalg.norm(np.subtract(*np.percentile(position_px, [95, 5], axis=0))))
    velocity = _velocity(time_s, position_px, max(1, round(VELOCITY_REACH_S / period_s)))
    slowest_px_s = SLOWEST_SACCADE_RANGES_PER_S * max(range_px, LEAST_RANGE_PX)
    radii = np.maximum(THRESHOLD_DEVIATIONS * median_deviation(velocity), slowest_px_s)
    runs = fast_runs(velocity, radii, round(SHORTEST_SACCADE_S / period_s))
    return Events(*_label(time_s, position_px, velocity, runs), position_px, range_px)


def _label(time_s: Floats, position_px: Floats, velocity: Floats, runs: Integers) -> tuple[Integers, Integers]:
    """Sorts fast runs into saccades, oscillations and artefacts. Gives the labels and the saccades."""
    blinking = _beside_a_blink(time_s)
    labels = np.where(blinking, Label.ARTEFACT, Label.FIXATION).astype(np.uint8)
    saccades, landed_s = [], -np.inf
    for start, end in runs:
        run, around = slice(start, end + 1), slice(start - 1, end + 2)
        if blinking[run].any():
            labels[run] = Label.ARTEFACT
            continue
        first, last = start + np.array(_flight(time_s[around], position_px[around], velocity[run]))
        came_back = (position_px[first - 1] == position_px[last + 1]).all()
        if came_back or time_s[last] - time_s[first] > LONGEST_SACCADE_S:
            labels[run] = Label.ARTEFACT
        elif time_s[first] - landed_s < OSCILLATION_S:
            labels[run] = Label.OSCILLATION
        else:
            labels[first : last + 1] = Label.SACCADE
            labels[last + 1 : end + 1] = Label.OSCILLATION
            saccades.append((first, last))
            landed_s = time_s[last]
    return labels, np.array(saccades, dtype=int).reshape(-1, 2)


def _velocity(time_s: Floats, position_px: Floats, reach: int) -> Floats:
    """From the mean of the `reach` samples before each sample to the mean of those after it."""
    padded = np.pad(np.column_stack([time_s, position_px]), ((reach, reach), (0, 0)), mode="edge")
    shifted = np.lib.stride_tricks.sliding_window_view(padded, len(time_s), axis=0)
    change = shifted[reach + 1 :].sum(axis=0) - shifted[:reach].sum(axis=0)
    return np.ascontiguousarray((change[1:] / change[0]).T)


def _flight(time_s: Floats, position_px: Floats, velocity: Floats) -> tuple[int, int]:
    """The first and last sample of the main movement in a fast run, which comes with one more sample at each end."""
    heading = velocity[np.argmax((velocity**2).sum(axis=1))]
    advance = np.diff(position_px @ heading) / np.diff(time_s)  # step i leads into sample i of the run
    first = last = int(np.argmax(advance[:-1] + advance[1:]))
    onset = ONSET_SHARE_OF_PEAK * advance.max()
    while first > 0 and advance[first - 1] > onset:
        first -= 1
    while last + 1 < len(velocity) and advance[last + 1] > 0:  # until the eye turns back
        last += 1
    return first, last


def _without_spikes(position_px: Floats) -> Floats:
    """The median of three, which leaves a steady movement as it is."""
    padded = np.pad(position_px.astype(np.float64), ((1, 1), (0, 0)), mode="reflect")
    before, after = padded[:-2], padded[2:]
    medians: Floats = np.clip(padded[1:-1], np.minimum(before, after), np.maximum(before, after))
    return medians


def _beside_a_blink(time_s: Floats) -> NDArray[np.bool_]:
    gaps = np.flatnonzero(np.diff(time_s) > SHORTEST_BLINK_S)
    begun = np.searchsorted(time_s[gaps] - EYELID_S, time_s)
    over = np.searchsorted(time_s[gaps + 1] + EYELID_S, time_s)
    beside: NDArray[np.bool_] = begun > over
    beside[[0, -1]] = True  # the trace may begin or end in flight
    return beside
