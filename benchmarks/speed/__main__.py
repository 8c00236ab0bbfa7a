"""Run our kernels beside their peers, all on one thread, and print the fastest peer's time over ours."""

import logging

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.command import chosen_modules
from benchmarks.race import time_in_turns

modules, data = chosen_modules("benchmarks.speed", __doc__)
cv2.setNumThreads(1)
logging.disable(logging.INFO)  # one peer turns on what another logs at each call
print("| Work | Ours, ms | Peers, ms | Ratio (quartiles) | First step | Goal | Agreement |\n|-|-|-|-|-|-|-|")
for module in modules:
    for race in module.races(data):
        with threadpool_limits(1):
            peers = time_in_turns({"ours": race.ours, **race.peers})
        ours = peers.pop("ours")
        low, ratio, high = np.percentile(min(peers.values(), key=np.median) / ours, [25, 50, 75])
        peer_times = "; ".join(f"{name} {1e3 * np.median(times):.3g}" for name, times in peers.items())
        targets = [f"{target:g}x {'met' if ratio >= target else 'missed'}" for target in (race.first_step, race.goal)]
        cells = [race.work, f"{1e3 * np.median(ours):.3g}", peer_times, f"{ratio:.1f}x ({low:.1f}-{high:.1f})"]
        print("|", " | ".join([*cells, *targets, race.agreement]), "|", flush=True)
