"""DTW on real signatures' time functions, beside dtaidistance's C code and aeon's Numba code."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
from aeon.distances import dtw_distance, dtw_pairwise_distance
from dtaidistance import dtw_ndim

from benchmarks.race import Race
from biostation.core.files.sensor_tables import read_signature
from biostation.edge.kernels.dtw import dtw_distances

STEPS, REFERENCES, BAND = 300, 64, 60
TOLERANCE = 1e-5


def races(data: Path) -> Iterator[Race]:
    files = sorted((data / "signature-svc2004").glob("s*/g0[1-3].csv"))[: 1 + REFERENCES]
    single = np.array([_series(file) for file in files], np.float32)
    # Each peer gets the type and the layout that it works in, so that none is timed converting.
    double = single.astype(np.float64)
    by_channel = np.ascontiguousarray(double.transpose(0, 2, 1))
    first_row = ((0, 1), (1, len(double)))

    yield _race(
        f"DTW, {STEPS} x 6, one pair",
        lambda: dtw_distances(single[0], single[1:2]),
        {
            "dtaidistance": lambda: dtw_ndim.distance_fast(double[0], double[1]),
            "dtaidistance, pruned": lambda: dtw_ndim.distance_fast(double[0], double[1], use_pruning=True),
            "aeon": lambda: np.sqrt(dtw_distance(by_channel[0], by_channel[1])),
        },
        first_step=3,
        goal=6,
    )
    yield _race(
        f"DTW, one probe against {REFERENCES}, band {BAND}",
        lambda: dtw_distances(single[0], single[1:], BAND),
        {
            # Its window counts the diagonal itself.
            "dtaidistance": lambda: dtw_ndim.distance_matrix_fast(
                double, window=BAND + 1, block=first_row, compact=True, parallel=False
            ),
            "dtaidistance, pruned": lambda: [
                dtw_ndim.distance_fast(double[0], other, window=BAND + 1, use_pruning=True) for other in double[1:]
            ],
            "aeon": lambda: np.sqrt(dtw_pairwise_distance(by_channel[:1], by_channel[1:], window=BAND / STEPS)),
        },
        first_step=4,
        goal=10,
    )


def _series(file: Path) -> np.ndarray:
    """Position, pressure and their slopes, standardised."""
    trace = read_signature(file)
    times = np.linspace(trace.time_s[0], trace.time_s[-1], STEPS)
    values = np.column_stack([np.interp(times, trace.time_s, v) for v in (*trace.position.T, trace.pressure)])
    values = np.column_stack([values, np.gradient(values, axis=0)])
    return (values - values.mean(axis=0)) / values.std(axis=0)


def _race(
    work: str, ours: Callable[[], object], peers: Mapping[str, Callable[[], object]], first_step: float, goal: float
) -> Race:
    for name, peer in peers.items():
        np.testing.assert_allclose(ours(), np.ravel(peer()), rtol=TOLERANCE, err_msg=name)
    return Race(work, ours, peers, first_step, goal, f"distances within {TOLERANCE:g}, relative")
