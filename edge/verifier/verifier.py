"""Verifies a claim from any subset of traits, and stores the decision before anyone sees it."""

import math
from collections.abc import Sequence
from dataclasses import asdict, replace

from biostation.core.config import Activity, Config
from biostation.core.errors import InputError, SpoofSuspected, TryAgain, VaultError
from biostation.core.samples import UnitAnswer
from biostation.edge.fusion.calibration import Calibration
from biostation.edge.modalities import TRAITS
from biostation.edge.vault import StoredTemplate, Vault
from biostation.edge.verifier.decision import Decision, Origin, Outcome, Presentation, Reason, Status, TraitResult
from biostation.edge.verifier.enrolment import extract
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.policy import Claim, Hearing, decide
from biostation.edge.verifier.replay import replay_digests

STRONG_ACCEPTANCE = Activity(target_fmr=1e-5, sources=3)


class Verifier:
    def __init__(self, vault: Vault, models: ModelStore, config: Config) -> None:
        self._vault = vault
        self._models = models
        self._config = config

    def claim(self, client: str, activity: str | None = None) -> Claim:
        name = activity or self._config.default_activity
        return Claim(client, name, self._config.activity(name), self._config.fusion, test=not self._vault.live)

    def verify(self, claim: Claim, given: Sequence[Presentation], missed: Sequence[TraitResult] = ()) -> Decision:
        """`missed` are the traits that were asked for in vain. An unusable file raises, and nothing is stored."""
        self._check(given)
        templates = self._vault.templates(claim.client)
        hearings = {presentation.trait: self._hear(presentation, templates) for presentation in given}
        hearings |= {result.trait: Hearing(result) for result in missed}
        digests = {digest: p.trait for p in given for digest in replay_digests(p.sample)}
        try:
            with self._vault.transaction():  # so that of two callers with one sample, the second meets a replay
                for digest in self._vault.seen_before(claim.client, digests):
                    note = "This sample repeats an enrolled or earlier one."
                    replayed = replace(hearings[digests[digest]].result, status=Status.REPLAY, note=note)
                    hearings[replayed.trait] = Hearing(replayed)
                decision = decide(claim, list(hearings.values()))
                self._vault.record_decision(claim.client, asdict(decision), digests)
                if decision.accepted:
                    self._move_to_new_models(claim, given, hearings, templates)
        except VaultError as error:
            explanation = f"The decision could not be stored: {error}"
            return replace(decide(claim, []), outcome=Outcome.REFER, reason=Reason.NOT_STORED, explanation=explanation)
        return decision

    def _check(self, given: Sequence[Presentation]) -> None:
        traits = [presentation.trait for presentation in given]
        for presentation in given:
            if traits.count(presentation.trait) > 1:
                raise InputError(
                    f"{presentation.trait} is given more than once", "Verify with one sample of each trait."
                )
            if self._vault.live and presentation.origin is not Origin.LIVE:
                cause = f"{presentation.label}: a live home verifies only from its devices"
                raise InputError(cause, "Use a test home for files and simulators.")

    def _hear(self, presentation: Presentation, templates: Sequence[StoredTemplate]) -> Hearing:
        """Score against the newest template that suits the sample and has a calibration."""
        result = TraitResult(presentation.trait, Status.NOT_ENROLLED, presentation.origin)
        note = "The client has no template for this trait and kind of sensor."
        for template in (template for template in templates if template.trait == presentation.trait):
            matcher = self._models.load(template.model_id)
            if not isinstance(presentation.sample, matcher.sample_types):
                continue
            result = replace(result, status=Status.NOT_CALIBRATED, model_id=template.model_id)
            note = f"There is no calibration or configured error rate for {presentation.device_model!r}."
            if not (calibrations := self._calibrations(template.model_id, presentation)):
                continue
            try:
                features = extract(matcher, presentation)
            except TryAgain as error:
                if presentation.origin is Origin.FILE:
                    raise
                return Hearing(replace(result, status=Status.UNUSABLE, note=error.remedy))
            except SpoofSuspected as error:
                return Hearing(replace(result, status=Status.SPOOF_SUSPECTED, note=f"{error.cause}."))
            score = float(matcher.compare([template.arrays], features)[0])
            if not (math.isfinite(score) and 0 <= features.quality <= 1):
                return Hearing(replace(result, status=Status.INVALID_SCORE, note="The matcher gave no finite score."))
            result = replace(result, score=score, quality=float(features.quality), note=features.hint)
            return Hearing(replace(result, status=Status.SCORED), calibrations)
        return Hearing(replace(result, note=note))

    def _calibrations(self, model_id: str, presentation: Presentation) -> list[Calibration]:
        if not isinstance(presentation.sample, UnitAnswer):
            return self._models.calibrations(model_id, presentation.device_model, live=self._vault.live)
        rates = self._config.vein_unit
        return (
            [Calibration.from_error_rates(model_id, presentation.device_model, rates.fmr, rates.fnmr)] if rates else []
        )

    def _move_to_new_models(
        self,
        claim: Claim,
        given: Sequence[Presentation],
        hearings: dict[str, Hearing],
        templates: Sequence[StoredTemplate],
    ) -> None:
        """After a strong acceptance, a flawless sample that spoke for the client is enrolled under a newer model."""
        known = {template.model_id for template in templates}
        newer = [
            (presentation, matcher)
            for presentation in given
            if hearings[presentation.trait].result.quality == 1
            and (matcher := self._models.default(TRAITS[presentation.trait], presentation.sample)).model_id not in known
            and matcher.fewest_samples == 1
        ]
        if not newer or not (strong := decide(replace(claim, activity=STRONG_ACCEPTANCE), list(hearings.values()))):
            return
        in_favour = {result.trait for result in strong.traits if (result.evidence or 0) > 0}
        for presentation, matcher in newer:
            try:
                features = matcher.extract(presentation.sample)
            except (TryAgain, SpoofSuspected):
                continue
            if presentation.trait in in_favour and features.quality == 1:
                self._models.keep(matcher)
                arrays = matcher.enrol([features])
                template = StoredTemplate(presentation.trait, matcher.model_id, presentation.device_model, arrays)
                self._vault.add_template(claim.client, template, reason="strong acceptance")
