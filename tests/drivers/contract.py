"""What the contract suite needs to know about a device: a `CASE` in cases/<driver's name, with _ for ->.py."""

import time
from collections.abc import Callable
from dataclasses import dataclass, fields, replace

import numpy as np

PATIENCE_S = 30  # only a failing test waits this long


@dataclass(frozen=True)
class Case:
    recording: Callable  # () -> the sample to present
    check: Callable  # (the recording, the samples of all chunks): asserts that it came through in physical units
    shows_person: Callable  # (one chunk's sample) -> whether it holds anything of the recording, as opposed to rest
    packets_to_drop: int | None  # enough for the driver to notice; None if its protocol cannot show a loss


def joined(samples):
    """The pieces of a series as one."""
    names = [field.name for field in fields(samples[0]) if isinstance(getattr(samples[0], field.name), np.ndarray)]
    return replace(samples[0], **{name: np.concatenate([getattr(piece, name) for piece in samples]) for name in names})


def read_until(driver, enough):
    """Chunks, until `enough(chunks)`."""
    chunks, deadline = [], time.monotonic() + PATIENCE_S
    while not enough(chunks):
        assert time.monotonic() < deadline, "the driver never gave what the test waits for"
        if (chunk := driver.read(0.01)) is not None:
            chunks.append(chunk)
    return chunks


def play(simulator, driver, recording):
    """Every chunk from now until the recording is through."""
    driver.drop_stale()
    simulator.present(recording)
    chunks = read_until(driver, lambda _: not simulator.playing)
    driver.catch_up()
    while (chunk := driver.read(0)) is not None:
        chunks.append(chunk)
    return chunks
