"""Faces and voices as vectors of a fixed length, for feature-level fusion."""

from collections.abc import Sequence

import numpy as np

from biostation.calibration.vectors.face import FaceVector
from biostation.calibration.vectors.voice import VoiceVector
from biostation.core.errors import InputError
from biostation.core.samples import Floats
from biostation.edge.fusion.features import Vectors


def audio_visual(faces: Sequence[FaceVector | None], voices: Sequence[VoiceVector | None]) -> Vectors:
    """A row for each visit. None stands for a sample that is missing or unusable."""
    values, trust = {}, {}
    given: dict[str, Sequence[FaceVector | VoiceVector | None]] = {"face": faces, "voice": voices}
    for trait, vectors in given.items():
        if not (example := next(filter(None, vectors), None)):
            raise InputError(f"There is no usable {trait}", "Give at least one visit that has it.")
        missing: Floats = np.full_like(example.values, np.nan)
        values[trait] = [each.values if each else missing for each in vectors]
        trust[trait] = [np.broadcast_to(each.trust if each else 1, missing.shape) for each in vectors]
    return Vectors.of(values, trust)
