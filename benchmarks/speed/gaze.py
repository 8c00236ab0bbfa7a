"""The saccade kernel, on a real recording."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pymovements.events import Events, microsaccades
from pymovements.transforms.numpy import pos2vel

from benchmarks.race import Race
from biostation.edge.kernels import velocity_runs
from biostation.edge.kernels.velocity_runs import fast_runs, median_deviation
from biostation.edge.modalities.gaze import TRAIT
from biostation.edge.modalities.gaze.events import SHORTEST_SACCADE_S, THRESHOLD_DEVIATIONS

RATE_HZ = 500
OPERATIONS_A_VALUE = 12  # two medians by partition, the deviation and the ellipse


def races(data: Path) -> Iterator[Race]:
    """Both sides go from the same velocities, by way of their noise, to each saccade's first and last sample."""
    trace = TRAIT.read_file(data / "gaze-events" / "s009" / "img-rome.csv")
    velocity = pos2vel(trace.position_px, sampling_rate=RATE_HZ, method="smooth")
    samples = round(SHORTEST_SACCADE_S * RATE_HZ)

    def ours() -> np.ndarray:
        return fast_runs(velocity, THRESHOLD_DEVIATIONS * median_deviation(velocity), samples)

    def peer(threshold: str):
        return lambda: microsaccades(
            velocity, minimum_duration=samples - 1, threshold=threshold, threshold_factor=THRESHOLD_DEVIATIONS
        )

    peers = {f"pymovements, {threshold}": peer(threshold) for threshold in ("engbert2015", "mad")}
    for detect in peers.values():
        np.testing.assert_array_equal(_bounds(detect()), ours())
    work = "Saccade detection (Engbert and Kliegl), 10 s at 500 Hz"
    yield Race(
        work,
        ours,
        peers,
        2,
        10,
        f"the same {len(ours())} runs, to the sample",
        [velocity_runs],
        OPERATIONS_A_VALUE * velocity.size,
    )


def _bounds(events: Events) -> np.ndarray:
    return events.frame.select("onset", "offset").to_numpy()
