"""The matcher for a closed unit, which keeps its own templates and only says yes or no."""

from collections.abc import Sequence

import numpy as np

from biostation.core.errors import TryAgain
from biostation.core.samples import Arrays, Floats, UnitAnswer
from biostation.edge.modalities.matcher import Features, Matcher


class UnitMatcher(Matcher[UnitAnswer]):
    """Scores 1 for a yes from the very unit and slot that hold the client's template, and 0 for anything else."""

    name = "vein-unit"
    sample_types = (UnitAnswer,)
    fewest_samples = 1

    def extract(self, sample: UnitAnswer) -> Features:
        unit = np.frombuffer(sample.unit.encode(), np.uint8)
        return Features({"unit": unit, "slot": np.array(sample.slot), "matched": np.array(sample.matched)}, quality=1.0)

    def enrol(self, samples: Sequence[Features]) -> Arrays:
        answers = [sample.arrays for sample in samples]
        if not all(answer["matched"] for answer in answers) or len(set(map(slot_of, answers))) != 1:
            raise TryAgain("the vein unit did not confirm one slot for this hand", "Enrol the hand again.")
        return {"unit": answers[0]["unit"], "slot": answers[0]["slot"]}

    def compare(self, templates: Sequence[Arrays], probe: Features) -> Floats:
        matched = slot_of(probe.arrays) if probe.arrays["matched"] else None
        return np.array([slot_of(template) == matched for template in templates], dtype=float)


def slot_of(template: Arrays) -> tuple[str, int]:
    """The unit that holds this client's template, and the slot in it."""
    return template["unit"].tobytes().decode(), int(template["slot"])
