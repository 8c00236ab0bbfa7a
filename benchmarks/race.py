"""Times our code and its peers in turns, so that a slow moment of the machine falls on all alike."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType

import numpy as np

ROUNDS = 15
ROUND_S = 0.04


@dataclass(frozen=True)
class Race:
    """Make one only after checking that the results agree; `agreement` says how closely they did."""

    work: str
    ours: Callable[[], object]
    peers: Mapping[str, Callable[[], object]]
    first_step: float
    goal: float
    agreement: str
    kernels: Sequence[ModuleType]  # where our compiled code is
    # What our method cannot do without, counted roughly. A multiply-add is two operations, and one on a byte a quarter.
    operations: float = 0
    memory_bytes: float = 0  # of data too large for the caches


def time_in_turns(calls: Mapping[str, Callable[[], object]]) -> dict[str, np.ndarray]:
    """CPU seconds a call, once for each round."""

    def seconds_a_call(call: Callable[[], object], repeats: int) -> float:
        start = time.process_time()
        for _ in range(repeats):
            call()
        return (time.process_time() - start) / repeats

    for call in calls.values():
        call()  # compiles and fills caches
    repeats = {name: max(1, int(ROUND_S / seconds_a_call(call, 1))) for name, call in calls.items()}
    rounds = [[seconds_a_call(call, repeats[name]) for name, call in calls.items()] for _ in range(ROUNDS)]
    return dict(zip(calls, np.transpose(rounds), strict=True))
