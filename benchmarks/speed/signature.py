"""DTW on real signatures' time functions, beside dtaidistance's C code and aeon's Numba code."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
from aeon.distances import adtw_alignment_path, dtw_distance, dtw_pairwise_distance
from dtaidistance import dtw, dtw_ndim

from benchmarks.race import Race
from biostation.core.files.sensor_tables import read_signature
from biostation.edge.kernels import dtw as kernels
from biostation.edge.kernels.dtw import dtw_distances, warping_path
from biostation.edge.modalities.signature.features import trace_features
from biostation.edge.modalities.signature.matchers import WARP_PENALTY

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
        cells=STEPS**2,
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
        cells=REFERENCES * (STEPS * (2 * BAND + 1) - BAND * (BAND + 1)),
    )
    yield _path_race(*(_matched_series(file) for file in files[3:5]))


def _path_race(probe: np.ndarray, reference: np.ndarray) -> Race:
    double = [series.astype(np.float64) for series in (probe, reference)]
    by_channel = [np.ascontiguousarray(series.T) for series in double]

    def ours() -> np.ndarray:
        return warping_path(probe, reference, WARP_PENALTY)

    peers = {
        # It squares its penalty.
        "dtaidistance": lambda: dtw.warping_path_fast(*double, penalty=WARP_PENALTY**0.5),
        # "Amerced" DTW is its name for DTW with a penalty.
        "aeon": lambda: adtw_alignment_path(*by_channel, warp_penalty=WARP_PENALTY),
    }
    path = ours()
    np.testing.assert_array_equal(path.T, peers["dtaidistance"]())
    # aeon fills the same table, but leaves the penalty out when it traces back, so only its cost can agree.
    sideways = np.count_nonzero(np.diff(path[0] - path[1]))
    cost = ((double[0][path[0]] - double[1][path[1]]) ** 2).sum() + WARP_PENALTY * sideways
    np.testing.assert_allclose(cost, peers["aeon"]()[1], rtol=TOLERANCE)
    work = f"DTW path with a penalty, {len(probe)} by {len(reference)} steps x {probe.shape[1]}"
    return Race(
        work,
        ours,
        peers,
        2,
        4,
        "dtaidistance's path and aeon's cost",
        [kernels],
        _operations(len(probe) * len(reference), probe.shape[1]),
    )


def _matched_series(file: Path) -> np.ndarray:
    """All the time functions that the matcher aligns."""
    arrays = trace_features(read_signature(file)).arrays.values()
    return np.hstack([array.reshape(len(array), -1) for array in arrays], dtype=np.float32)


def _series(file: Path) -> np.ndarray:
    """Position, pressure and their slopes, standardised."""
    trace = read_signature(file)
    times = np.linspace(trace.time_s[0], trace.time_s[-1], STEPS)
    values = np.column_stack([np.interp(times, trace.time_s, v) for v in (*trace.position.T, trace.pressure)])
    values = np.column_stack([values, np.gradient(values, axis=0)])
    return (values - values.mean(axis=0)) / values.std(axis=0)


def _race(
    work: str,
    ours: Callable[[], object],
    peers: Mapping[str, Callable[[], object]],
    first_step: float,
    goal: float,
    cells: int,
) -> Race:
    for name, peer in peers.items():
        np.testing.assert_allclose(ours(), np.ravel(peer()), rtol=TOLERANCE, err_msg=name)
    return Race(
        work,
        ours,
        peers,
        first_step,
        goal,
        f"distances within {TOLERANCE:g}, relative",
        [kernels],
        _operations(cells, channels=6),
    )


def _operations(cells: int, channels: int) -> int:
    """A squared difference for each channel, then two minima and a sum."""
    return cells * 3 * (channels + 1)
