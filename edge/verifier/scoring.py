"""Scores probes against one client's templates."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from biostation.core.samples import UnitAnswer
from biostation.edge.fusion.attempts import joint_quality
from biostation.edge.fusion.calibration import Calibration
from biostation.edge.vault import StoredTemplate
from biostation.edge.verifier.adaptation import blended, is_due
from biostation.edge.verifier.decision import Status, TraitResult, require_live, uncalibrated
from biostation.edge.verifier.home import Home
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.probe import Probe
from biostation.edge.verifier.register import Held


@dataclass(frozen=True)
class Heard:
    result: TraitResult
    device_model: str = ""
    digests: tuple[bytes, ...] = ()
    enrolled_score: float | None = None  # before an adapted template had its say


class Scorer:
    def __init__(self, home: Home, models: ModelStore, templates: Sequence[StoredTemplate]) -> None:
        self._unit_rates, self._live = home.config.vein_unit, home.vault.live
        self._models, self._templates = models, templates

    def held(self, sensors: Collection[tuple[str, str]]) -> tuple[Held, ...]:
        """What a station with these sensors may know of the enrolled templates."""
        return tuple(self._held(template, sensors) for template in self._templates if not template.adapted)

    def hear(self, probe: Probe) -> Heard:
        if self._live:
            require_live(probe.origin, probe.label)
        result = enrolled = self._score(probe, adapted=False)
        if enrolled.score is not None and (recent := self._score(probe, adapted=True).score) is not None:
            calibration = self.calibrations(probe.model_id, probe.device_model)[0]
            result = replace(enrolled, score=blended(enrolled.score, recent, calibration))
        return Heard(result, probe.device_model, probe.digests, enrolled.score)

    def calibrations(self, model_id: str, device_model: str) -> list[Calibration]:
        if not self.of_a_unit(model_id):
            return self._models.calibrations(model_id, device_model, live=self._live)
        rates = self._unit_rates
        return [Calibration.from_error_rates(model_id, device_model, rates.fmr, rates.fnmr)] if rates else []

    def of_a_unit(self, model_id: str) -> bool:
        return UnitAnswer in self._models.load(model_id).sample_types

    def _held(self, template: StoredTemplate, sensors: Collection[tuple[str, str]]) -> Held:
        trait, model_id = template.trait, template.model_id
        found = {model: self.calibrations(model_id, model) for gives, model in sensors if gives == trait}
        largest = {model: min(each, key=lambda one: one.lowest_fmr) for model, each in found.items() if each}
        adaptable = is_due(self._models.load(model_id), self._templates)
        return Held(trait, model_id, template.device_model, self.of_a_unit(model_id), largest, adaptable)

    def _score(self, probe: Probe, *, adapted: bool) -> TraitResult:
        result = TraitResult(probe.trait, Status.OTHER_MODEL, probe.origin, model_id=probe.model_id)
        wanted = probe.trait, probe.model_id, adapted
        template = next((each for each in self._templates if (each.trait, each.model_id, each.adapted) == wanted), None)
        if template is None:
            return replace(result, note=f"The client has no template of the model {probe.model_id}.")
        if not self.calibrations(probe.model_id, probe.device_model):
            return replace(result, status=Status.NOT_CALIBRATED, note=uncalibrated(probe.device_model))
        features = probe.features
        score = float(self._models.load(probe.model_id).compare([template.arrays], features)[0])
        if not (math.isfinite(score) and 0 <= features.quality <= 1):
            return replace(result, status=Status.INVALID_SCORE, note="The matcher gave no finite score.")
        quality = float(joint_quality(features.quality, template.quality))
        return replace(result, status=Status.SCORED, score=score, quality=quality, note=features.hint)
