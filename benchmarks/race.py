"""Times our code and its peers in turns, so that a slow moment of the machine falls on all alike."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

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


def time_in_turns(calls: Mapping[str, Callable[[], object]]) -> dict[str, np.ndarray]:
    """Seconds a call, once for each round."""

    def seconds_a_call(call: Callable[[], object], repeats: int) -> float:
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        return (time.perf_counter() - start) / repeats

    for call in calls.values():
        call()  # compiles and fills caches
    repeats = {name: max(1, int(ROUND_S / seconds_a_call(call, 1))) for name, call in calls.items()}
    rounds = [[seconds_a_call(call, repeats[name]) for name, call in calls.items()] for _ in range(ROUNDS)]
    return dict(zip(calls, np.transpose(rounds), strict=True))
