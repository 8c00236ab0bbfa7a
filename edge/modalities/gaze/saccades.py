"""The matcher: statistics of how the eyes jump, never of where they look."""

from collections.abc import Sequence

import numpy as np

from biostation.core.errors import TryAgain
from biostation.core.samples import Arrays, Floats, GazeTrace
from biostation.edge.modalities.gaze.challenge import check_following
from biostation.edge.modalities.gaze.events import OSCILLATION_S, Events, detect_events
from biostation.edge.modalities.gaze.quality import LOOK_HINT, check_signal
from biostation.edge.modalities.matcher import Features, Matcher

FEWEST_SACCADES, AMPLE_SACCADES = 4, 8
MOST_SACCADES = 200  # kept of a trace or an enrolment, as a comparison meets every pair
LEAST_VALUE = 1e-6  # keeps the logarithm finite for a saccade that is perfectly straight
LUCK = 1.0  # divided by a probe's saccades and added to its distance, as a few can be close to anyone's by chance
USUAL_DISTANCE = 0.5  # scores are logarithmic beyond it, which keeps their tails light

# Larger saccades last longer, fly faster and accelerate harder, by about these powers. Dividing that out keeps the
# size of a saccade from being counted several times.
DURATION_BY_AMPLITUDE, PEAK_BY_AMPLITUDE, ACCELERATION_BY_PEAK = 0.3, 0.6, 0.7

# Each measure is a logarithm, so the screen's scale cancels in a comparison. Beside it: its standard deviation
# between one person's saccades.
MEASURES = {
    "amplitude": 0.6,
    "duration for the amplitude": 0.2,
    "peak velocity for the amplitude (the main sequence)": 0.35,
    "horizontal acceleration for the peak velocity": 0.45,
    "vertical acceleration for the peak velocity": 0.45,
    "acceleration across the path": 0.6,
    "horizontal acceleration on landing": 0.7,
    "vertical acceleration on landing": 0.7,
}
SPREADS = np.array(list(MEASURES.values()))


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
        quality = min(1.0, count / AMPLE_SACCADES)
        cloud = _cloud(np.log(_dynamics(sample, events)) / SPREADS)
        return Features(cloud, quality, LOOK_HINT if quality < 1 else None)

    def enrol(self, samples: Sequence[Features]) -> Arrays:
        return _cloud(np.vstack([sample.arrays["saccades"] for sample in samples]))

    def compare(self, templates: Sequence[Arrays], probe: Features) -> Floats:
        distances = np.array([_energy_distance(template, probe.arrays) for template in templates])
        scores: Floats = -np.arcsinh((distances + LUCK / len(probe.arrays["saccades"])) / USUAL_DISTANCE)
        return scores


def _cloud(saccades: Floats) -> Arrays:
    """Saccades as points, and the mean distance between two different ones."""
    count = min(len(saccades), MOST_SACCADES)
    kept = saccades[np.arange(count) * len(saccades) // count].astype(np.float32)
    width = _distances(kept, kept).sum() / (count * (count - 1))
    return {"saccades": kept, "width": np.array(width)}


def _energy_distance(template: Arrays, probe: Arrays) -> float:
    """Székely's: on average 0 for clouds from one distribution and more for any others, however many their points."""
    between = _distances(template["saccades"], probe["saccades"]).mean()
    return float(2 * between - template["width"] - probe["width"])


def _distances(these: Floats, those: Floats) -> Floats:
    distances: Floats = np.linalg.norm(these[:, None] - those, axis=2)
    return distances


def _dynamics(trace: GazeTrace, events: Events) -> Floats:
    """A row of MEASURES for each saccade, before the logarithm."""
    time_s = trace.time_s
    velocity = np.diff(trace.position_px, axis=0) / np.diff(time_s)[:, None]
    acceleration = 2 * np.diff(velocity, axis=0) / (time_s[2:] - time_s[:-2])[:, None]
    rows = []
    for first, last in events.saccades:
        shift_px = events.position_px[last + 1] - events.position_px[first - 1]
        amplitude_px = np.hypot(*shift_px)
        peak = max(np.hypot(*velocity[first - 1 : last + 1].T).max(), LEAST_VALUE)
        settled = np.searchsorted(time_s, time_s[last] + OSCILLATION_S)  # braking includes the final wobble
        throughout = acceleration[max(first - 2, 0) : settled]
        landing = acceleration[min(last, len(acceleration) - 1) : settled]
        rows.append(
            [
                amplitude_px,
                (time_s[last + 1] - time_s[first - 1]) / amplitude_px**DURATION_BY_AMPLITUDE,
                peak / amplitude_px**PEAK_BY_AMPLITUDE,
                *_root_mean_square(throughout) / peak**ACCELERATION_BY_PEAK,
                _root_mean_square(throughout @ [-shift_px[1], shift_px[0]]) / amplitude_px,
                *_root_mean_square(landing),
            ]
        )
    return np.maximum(rows, LEAST_VALUE)


def _root_mean_square(values: Floats) -> Floats:
    strength: Floats = np.sqrt((values**2).mean(axis=0))
    return strength
