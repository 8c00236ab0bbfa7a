"""The matcher: statistics of how the eyes jump, never of where they look."""

from collections.abc import Sequence

import numpy as np

from biostation.core.errors import TryAgain
from biostation.core.samples import Arrays, Floats, GazeTrace
from biostation.edge.modalities.gaze.challenge import check_following
from biostation.edge.modalities.gaze.events import OSCILLATION_S, SHORTEST_BLINK_S, Events, detect_events
from biostation.edge.modalities.gaze.quality import LOOK_HINT, check_signal
from biostation.edge.modalities.matcher import Features, Matcher

FEWEST_SACCADES, AMPLE_SACCADES = 4, 8
MAIN_SEQUENCE_EXPONENT = 0.6  # peak velocity grows with about this power of the amplitude
LEAST_VALUE = 1e-6  # keeps the logarithm finite for a saccade that is perfectly straight
LEAST_DISTANCE = 0.25  # any closer likeness is luck, and earns little more

# Each statistic is a mean logarithm, so the screen's scale cancels in a comparison. Beside it: its standard deviation
# between one person's recordings, and its weight.
STATISTICS = {
    "amplitude": (0.22, 1.0),
    "duration": (0.08, 0.5),
    "peak velocity": (0.22, 0.5),
    "peak velocity for the amplitude (the main sequence)": (0.13, 0.5),
    "horizontal acceleration": (0.30, 1.0),
    "vertical acceleration": (0.22, 2.0),
    "acceleration across the path": (0.26, 1.0),
    "saccades a second": (0.21, 0.5),
}
SPREADS, WEIGHTS = np.array(list(STATISTICS.values())).T


class SaccadeMatcher(Matcher[GazeTrace]):
    name = "gaze-saccades"
    sample_types = (GazeTrace,)
    fewest_samples = 3

    def extract(self, sample: GazeTrace) -> Features:
        events = detect_events(sample)
        check_following(sample)  # first, as a photograph's still eyes must not be offered another try
        check_signal(sample, events.range_px)
        count = len(events.saccades)
        if count < FEWEST_SACCADES:
            raise TryAgain("too few saccades were found", LOOK_HINT)
        seen_s = np.minimum(np.diff(sample.time_s), SHORTEST_BLINK_S).sum()
        statistics = np.append(np.log(_dynamics(sample, events)).mean(axis=0), np.log(count / seen_s))
        quality = min(1.0, count / AMPLE_SACCADES)
        return Features({"statistics": statistics.astype(np.float32)}, quality, LOOK_HINT if quality < 1 else None)

    def enrol(self, samples: Sequence[Features]) -> Arrays:
        statistics = np.mean([sample.arrays["statistics"] for sample in samples], axis=0)
        return {"statistics": statistics, "samples": np.array(len(samples))}

    def compare(self, templates: Sequence[Arrays], probe: Features) -> Floats:
        return np.array([_score(template, probe.arrays["statistics"]) for template in templates])


def _score(template: Arrays, statistics: Floats) -> float:
    """A short probe gets no allowance for its uncertainty, which would favour impostors too."""
    distance = np.average(((template["statistics"] - statistics) / SPREADS) ** 2, weights=WEIGHTS)
    # A mean of several samples is nearer to everybody, by the scatter that it averages out. That is put back.
    return float(-np.log(LEAST_DISTANCE + distance + 1 - 1 / template["samples"]))


def _dynamics(trace: GazeTrace, events: Events) -> Floats:
    """A row for each saccade, with all of STATISTICS but the last."""
    time_s = trace.time_s
    velocity = np.diff(trace.position_px, axis=0) / np.diff(time_s)[:, None]
    acceleration = 2 * np.diff(velocity, axis=0) / (time_s[2:] - time_s[:-2])[:, None]
    rows = []
    for first, last in events.saccades:
        shift_px = events.position_px[last + 1] - events.position_px[first - 1]
        amplitude_px = np.hypot(*shift_px)
        directions = np.array([[1, 0], [0, 1], shift_px[::-1] * [-1, 1] / amplitude_px])
        settled = np.searchsorted(time_s, time_s[last] + OSCILLATION_S)  # braking includes the final wobble
        strength = np.sqrt(((acceleration[max(first - 2, 0) : settled] @ directions.T) ** 2).mean(axis=0))
        peak = np.hypot(*velocity[first - 1 : last + 1].T).max()
        duration_s = time_s[last + 1] - time_s[first - 1]
        main_sequence = peak / amplitude_px**MAIN_SEQUENCE_EXPONENT
        rows.append([amplitude_px, duration_s, peak, main_sequence, *strength])
    return np.maximum(rows, LEAST_VALUE)
