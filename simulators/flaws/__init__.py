"""Known errors for a simulated sensor, which a calibration should find: the `flaws` of its table in station.toml."""

from collections.abc import Callable, Mapping
from typing import Any

from biostation.core.errors import InputError
from biostation.core.samples import Audio, DepthImage, GazeTrace, Image, Motion, PenTrace, Sample
from biostation.core.validation import validated
from biostation.simulators.flaws.frames import DepthFlaws, PictureFlaws
from biostation.simulators.flaws.series import GazeFlaws, MotionFlaws, PenFlaws, SoundFlaws

__all__ = ["flaw_of"]

_FLAWS: Mapping[type[Sample], Any] = {
    Motion: MotionFlaws,
    Audio: SoundFlaws,
    GazeTrace: GazeFlaws,
    PenTrace: PenFlaws,
    Image: PictureFlaws,
    DepthImage: DepthFlaws,
}


def flaw_of(values: Mapping[str, object], plays: type[Sample], seed: int = 0) -> Callable[[Sample], Sample]:
    """What a sensor of this kind of sample reads, given the truth. The seed places dead pixels."""
    if plays not in _FLAWS:
        raise InputError("This simulator can have no flaws", "Take them out of its table.")
    seeded = {"seed": seed} if plays is Image else {}
    flaw: Callable[[Sample], Sample] = validated(_FLAWS[plays], {**seeded, **values}, "The simulator's flaws")
    return flaw
