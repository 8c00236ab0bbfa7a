"""Which models a station or the centre would enrol with, and where the two differ."""

import time
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

from biostation.central.messages import Report
from biostation.edge.fusion.calibration import Calibration
from biostation.edge.modalities import TRAITS
from biostation.edge.modalities.matcher import Matcher
from biostation.edge.verifier.models import ModelStore


class WorkerModels(ModelStore):
    """It looks for new calibrations once a second, where a verification alone would look a dozen times."""

    def __init__(self, home: Path) -> None:
        super().__init__(home)
        look = super().calibrations
        self._recent = lru_cache(maxsize=256)(lambda _second, *which, live: look(*which, live=live))

    def calibrations(self, model_id: str, device_model: str, *, live: bool) -> list[Calibration]:
        recent = self._recent(int(time.monotonic()), model_id, device_model, live=live)
        return recent or super().calibrations(model_id, device_model, live=live)  # an enrolment may just have made one


def current_models(models: ModelStore, traits: Iterable[str]) -> dict[str, Matcher[Any]]:
    kinds = (kind for trait in sorted(traits) for kind in TRAITS[trait].matchers)
    return {model.model_id: model for kind in kinds if (model := models.current(kind))}


def other_models(models: ModelStore, report: Report) -> tuple[str, ...]:
    """What to tell a station whose current models are not the centre's, for the traits that it has."""
    traits = {model_id.partition("-")[0] for model_id in report.models} & set(TRAITS.names())
    ours = current_models(models, traits)
    lacking = [f"the centre's model {model_id} is missing" for model_id in ours if model_id not in report.models]
    return (*lacking, *(f"the model {each} is not the centre's" for each in report.models if each not in ours))
