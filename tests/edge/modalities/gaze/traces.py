"""Synthetic gaze traces, and ways to spoil them."""

import numpy as np

from biostation.core.samples import GazeTrace

TEN_SECONDS = np.arange(600) / 60


def part(trace, readings):
    return GazeTrace(trace.time_s[readings], trace.position_px[readings])


def without(trace, start_s, end_s):
    return part(trace, (trace.time_s < start_s) | (trace.time_s > end_s))


def still(noise_px):
    return GazeTrace(TEN_SECONDS, np.random.default_rng(0).normal(500, noise_px, (len(TEN_SECONDS), 2)))
