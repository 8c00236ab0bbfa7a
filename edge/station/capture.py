"""One sample from an open device."""

import time
from collections.abc import Callable, Iterator

from biostation.core.errors import TryAgain
from biostation.core.samples import Sample
from biostation.drivers import Chunk, Driver
from biostation.drivers.chunk import series_length
from biostation.edge.modalities.trait import Trait

QUIET_S = 2.0  # of a device that says nothing at rest: longer than a pause between two strokes
MOST_LOST_SHARE = 0.05
CHECK_S = 0.01


def capture(
    driver: Driver,
    trait: Trait,
    *,
    on_ready: Callable[[], None] = lambda: None,
    finished: Callable[[], bool] = lambda: False,
) -> Sample:
    """What the person gives from now on. `on_ready` prompts them, and `finished` tells whether they said "done"."""
    endpointer = trait.endpointer()
    driver.drop_stale()
    on_ready()
    lost = 0
    for chunk in _chunks(driver, time.monotonic() + trait.deadline_s, finished):
        lost += chunk.lost
        if len(chunk) and endpointer.feed(chunk.sample):
            break
    sample = endpointer.sample()

    # Measured against the sample, so that a long wait cannot dilute it. A frame is whole, whatever others were lost.
    kept = series_length(sample)
    if kept is not None and lost > MOST_LOST_SHARE * (kept + lost):
        cause = f"{lost / (kept + lost):.0%} of the readings from the {driver.device_model} were lost"
        raise TryAgain(cause, "Keep the device near the station and try again.")
    return sample


def _chunks(driver: Driver, deadline_s: float, finished: Callable[[], bool]) -> Iterator[Chunk]:
    heard_s = None
    while not finished():
        chunk = driver.read(CHECK_S)
        now = time.monotonic()
        if chunk is not None:
            heard_s = now
            yield chunk
        elif driver.longest_silence_s is None and heard_s is not None and now - heard_s > QUIET_S:
            break
        if now > deadline_s:
            return
    yield from _already_sent(driver)


def _already_sent(driver: Driver) -> Iterator[Chunk]:
    driver.catch_up()
    end_s = time.monotonic()
    while (chunk := driver.read(0)) is not None:
        yield chunk
        if len(chunk) and chunk.station_time_s[0] > end_s:
            return
