"""Moves a client to newer models, when there is no doubt who they are."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from biostation.core.config import Activity
from biostation.core.errors import SpoofSuspected, TryAgain
from biostation.edge.modalities import TRAITS
from biostation.edge.vault import StoredTemplate
from biostation.edge.verifier.decision import Presentation
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.policy import Claim, Hearing, decide

STRONG_ACCEPTANCE = Activity(target_fmr=1e-5, sources=3)


def renewed_templates(
    models: ModelStore,
    claim: Claim,
    given: Sequence[Presentation],
    hearings: Mapping[str, Hearing],
    held: Sequence[StoredTemplate],
) -> Iterator[StoredTemplate]:
    """After a strong acceptance, one for each flawless sample that spoke for the client and has a newer model."""
    known = {template.model_id for template in held}
    flawless = [each for each in given if hearings[each.trait].result.quality == 1]
    defaults = [(each, models.default(TRAITS[each.trait], each.sample)) for each in flawless]
    newer = [(each, model) for each, model in defaults if model.model_id not in known and model.fewest_samples == 1]
    if not newer or not (strong := decide(replace(claim, activity=STRONG_ACCEPTANCE), list(hearings.values()))):
        return
    in_favour = {result.trait for result in strong.traits if (result.evidence or 0) > 0}
    for presentation, model in newer:
        try:
            features = model.extract(presentation.sample)
        except (TryAgain, SpoofSuspected):
            continue
        models.keep(model)
        # A model that was calibrated on fewer people could leave the client short of a target that they meet now.
        reach, present_reach = (
            min((calibration.lowest_fmr for calibration in calibrations), default=1)
            for calibrations in (
                models.calibrations(model.model_id, presentation.device_model, live=not claim.test),
                hearings[presentation.trait].calibrations,
            )
        )
        if presentation.trait in in_favour and features.quality == 1 and reach <= present_reach:
            yield StoredTemplate(presentation.trait, model.model_id, presentation.device_model, model.enrol([features]))
