"""Run our kernels beside their peers, all on one thread, and print the fastest peer's time over ours."""

import logging
import os
import tempfile

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.command import chosen_modules
from benchmarks.limits import Limits, measure_limits, vector_instructions
from benchmarks.race import Race, time_in_turns

COLUMNS = ["Work", "Ours, ms", "Peers, ms", "Ratio (quartiles)", "First step", "Goal", "Limit reached"]
COLUMNS += ["Vector instructions, here and aarch64", "Agreement"]


def row(race: Race, limits: Limits) -> list[str]:
    with threadpool_limits(1):
        peers = time_in_turns({"ours": race.ours, **race.peers})
    ours = peers.pop("ours")
    low, ratio, high = np.percentile(min(peers.values(), key=np.median) / ours, [25, 50, 75])
    here, on_arm = vector_instructions(race.kernels)
    return [
        race.work,
        f"{1e3 * np.median(ours):.3g}",
        "; ".join(f"{name} {1e3 * np.median(times):.3g}" for name, times in peers.items()),
        f"{ratio:.1f}x ({low:.1f}-{high:.1f})",
        *(f"{target:g}x {'met' if ratio >= target else 'missed'}" for target in (race.first_step, race.goal)),
        limits.share(race, np.median(ours)),
        f"{here} and {on_arm}" if race.kernels else "BLAS's",
        race.agreement,
    ]


with tempfile.TemporaryDirectory() as cache:
    os.environ["NUMBA_CACHE_DIR"] = cache  # Numba shows only the code that it has compiled in this process
    modules, data = chosen_modules("benchmarks.speed", __doc__)
    cv2.setNumThreads(1)
    logging.disable(logging.INFO)  # one peer turns on what another logs at each call
    # Until it has freed a large block, glibc asks the system for every array, which would slow the NumPy peers.
    np.empty(30_000_000, np.uint8)
    peak = measure_limits()
    print(f"One core's limits: {peak.operations_a_second / 1e9:.0f} GFLOP/s and {peak.bytes_a_second / 1e9:.0f} GB/s\n")
    print("|", " | ".join(COLUMNS), "|\n" + "|-" * len(COLUMNS) + "|")
    for module in modules:
        for each in module.races(data):
            print("|", " | ".join(row(each, peak)), "|", flush=True)
