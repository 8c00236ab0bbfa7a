"""Repairs the time stamps of real recordings."""

import numpy as np

from biostation.core.samples import Floats


def repair_times(stamps: Floats) -> Floats:
    """Strictly increasing times for samples that are in the right order. Good stamps and true gaps are kept.

    Needs at least one step forward.
    """
    steps = np.diff(stamps)
    if (steps > 0).all():
        return stamps
    forward = np.flatnonzero(steps > 0)
    period = float(np.median(steps[forward] / np.diff(forward, prepend=-1)))

    times = stamps.astype(np.float64)
    restarts = np.zeros_like(times)
    for before in np.flatnonzero(steps < 0):
        after = before + 1
        if times[after] >= times[before]:
            continue
        if after + 1 == len(times) or times[after + 1] > times[before]:
            times[after] = times[before]  # one stamp too early
        elif before > 0 and times[after] > times[before - 1]:
            times[before] = times[before - 1]  # one stamp too late
        else:
            restarts[after] = times[before] - times[after]  # the clock started again
    times = np.maximum.accumulate(times + np.cumsum(restarts))

    # Samples that share a stamp are spread toward the next stamp, but not across a gap.
    distinct, first, sharing = np.unique(times, return_index=True, return_counts=True)
    spacing = np.minimum(np.diff(distinct, append=np.inf) / sharing, period)
    repaired: Floats = times + (np.arange(len(times)) - np.repeat(first, sharing)) * np.repeat(spacing, sharing)
    return repaired
