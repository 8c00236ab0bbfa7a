"""Moves a client to newer models or adapts their templates, when there is no doubt who they are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from biostation.core.config import Activity
from biostation.edge.vault import StoredTemplate
from biostation.edge.verifier.adaptation import is_due
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.policy import Claim, Hearing, decide
from biostation.edge.verifier.probe import Probe

STRONG_ACCEPTANCE = Activity(target_fmr=1e-5, sources=3)


def renewed_templates(
    models: ModelStore,
    claim: Claim,
    renewals: Sequence[Probe],
    hearings: Sequence[Hearing],
    held: Sequence[StoredTemplate],
) -> Iterator[StoredTemplate]:
    """After a strong acceptance, one for each flawless sample that spoke for the client.

    The hearings must be of the enrolled templates alone, so that no update can make the next one easier.
    """
    if not renewals or not (strong := decide(replace(claim, activity=STRONG_ACCEPTANCE), hearings)):
        return
    known = {template.model_id for template in held}
    in_favour = {result.trait for result in strong.traits if (result.evidence or 0) > 0}
    present = {hearing.result.trait: hearing.calibrations for hearing in hearings}
    for probe in renewals:
        if probe.trait not in in_favour or probe.features.quality < 1 or (model := models.find(probe.model_id)) is None:
            continue
        template = StoredTemplate(probe.trait, model.model_id, probe.device_model, model.enrol([probe.features]))
        if probe.model_id in known:
            if is_due(model, held):
                yield replace(template, adapted=True)
            continue
        if not models.is_current(model):
            continue
        models.keep(model)
        # A model that was calibrated on fewer people could leave the client short of a target that they meet now.
        offered = models.calibrations(model.model_id, probe.device_model, live=not claim.test)
        reach, present_reach = (
            min((calibration.lowest_fmr for calibration in calibrations), default=1)
            for calibrations in (offered, present[probe.trait])
        )
        if reach <= present_reach:
            yield template
